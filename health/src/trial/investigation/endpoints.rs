//! Looks for the health endpoints of a container that has no probe for them yet.

use serde_json::{Value, json};

use super::paths::{self, NO_SUCH_PATH};
use super::{Obstacle, Prober, Question, Reply, body};
use crate::edit::Endpoints;
use crate::text::words;
use crate::trial::{Answer, Fault};
use crate::{Field, Setting};

const TIMEOUT_SECONDS: i64 = 3;

/// Fills in `found`, whose port is set. What was found before an obstacle stays.
///
/// A mesh proxy answers on the pod's address in place of the app. If `is_in_mesh`, the loopback address is asked.
pub async fn find_endpoints(found: &mut Endpoints, is_in_mesh: bool, prober: &mut impl Prober) -> Result<(), Obstacle> {
    let port = found.port;
    let mut search = Search { found, is_in_mesh, https: false, prober };
    let mut first = search.get(NO_SUCH_PATH).await?.1;
    search.found.is_closed = first.answer == Answer::Fault(Fault::Refused);
    search.found.is_open = first.status().is_some() || first.is_garbled();
    if first.is_garbled() || first.status() == Some(400) {
        search.https = true;
        let secure = search.get(NO_SUCH_PATH).await?.1;
        search.https = secure.status().is_some();
        first = if search.https { secure } else { first };
    }
    if first.is_garbled() || first.status() == Some(415) {
        let grpc = json!({"grpc": {"port": port}});
        let reply = search.send(&grpc).await?;
        search.found.readiness = search.accept(grpc, &reply);
    } else if first.status().is_some() && !first.passes() {
        // A server that passes any path says nothing about its health.
        search.found.readiness = search.first_passing(&paths::usual(Field::ReadinessProbe)).await?;
        let ready_path = search.found.readiness.as_ref().map(|handler| handler["httpGet"]["path"].clone());
        // The only health path of a server may need other services, and a restart cannot bring those back.
        let own: Vec<&str> = paths::LIVENESS.into_iter().filter(|path| ready_path != Some(json!(path))).collect();
        search.found.liveness = search.first_passing(&own).await?;
    }
    Ok(())
}

struct Search<'a, P> {
    found: &'a mut Endpoints,
    is_in_mesh: bool,
    https: bool,
    prober: &'a mut P,
}

impl<P: Prober> Search<'_, P> {
    async fn send(&mut self, handler: &Value) -> Result<Reply, Obstacle> {
        let mut probe = handler.clone();
        probe["timeoutSeconds"] = TIMEOUT_SECONDS.into();
        let probe = Setting::from_value(&probe).ok_or_else(|| Obstacle("There is no probe to send.".to_owned()))?;
        self.prober.send(&Question { probe, on_loopback: self.is_in_mesh, purpose: "A usual health path" }).await
    }

    async fn get(&mut self, path: &str) -> Result<(Value, Reply), Obstacle> {
        let mut handler = json!({"httpGet": {"path": path, "port": self.found.port}});
        if self.https {
            handler["httpGet"]["scheme"] = "HTTPS".into();
        }
        let reply = self.send(&handler).await?;
        Ok((handler, reply))
    }

    async fn first_passing(&mut self, paths: &[&str]) -> Result<Option<Value>, Obstacle> {
        for path in paths {
            let (handler, reply) = self.get(path).await?;
            let Answer::Http { status, body, .. } = &reply.answer else { break };
            // A later path may pass, but a probe there would hide the fault that this one reports.
            if reply.is_sick() || body::says_down(body) {
                let pod = words::code(&self.found.pod);
                self.found.remark = Some(format!("`GET {path}` reports a fault on {pod}, so it is not proposed."));
                break;
            }
            let is_page = body::is_page(body) && !(*path == paths::RAILS && body::is_tiny(body));
            if *status < 300 && reply.redirects.is_empty() && !is_page {
                return Ok(self.accept(handler, &reply));
            }
        }
        Ok(None)
    }

    fn accept(&mut self, handler: Value, reply: &Reply) -> Option<Value> {
        let took = u32::try_from(reply.took.as_millis()).unwrap_or(u32::MAX);
        reply.passes().then(|| {
            self.found.slowest_ms = self.found.slowest_ms.max(took);
            handler
        })
    }
}
