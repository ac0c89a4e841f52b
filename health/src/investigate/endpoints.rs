//! Looks for the best checks of a port that has no probe yet.

use serde_json::{Value, json};

use super::{Obstacle, Prober, Question, Reply, body, paths};
use crate::edit::Endpoints;
use crate::model::amendment::Amendment;
use crate::model::app_protocol::AppProtocol;
use crate::probe_check::prober::NO_SUCH_PATH;
use crate::probe_check::{Answer, CrossCheck, Transport, cross_check};
use crate::text::words;
use crate::{Field, Seconds};

const TIMEOUT: Seconds = Seconds(3);
/// A page of the site is the last choice, because it may be slow or need a database.
const ROOT: &str = "/";

/// Fills in `found`, whose port is set. What was found before an obstacle stays.
pub async fn find_endpoints(found: &mut Endpoints, prober: &mut impl Prober) -> Result<(), Obstacle> {
    let port = found.port;
    let protocol = prober.target().protocol_of(port);
    let mut search = Search { found, prober, on_loopback: false, manner: Vec::new(), passed: Vec::new() };
    let grpc = json!({"grpc": {"port": port}});
    let opening = match protocol {
        AppProtocol::Store(_) | AppProtocol::Other => json!({"tcpSocket": {"port": port}}),
        AppProtocol::Grpc => grpc.clone(),
        AppProtocol::Http | AppProtocol::Unknown => search.get(NO_SUCH_PATH),
    };
    let Some(mut reply) = search.look_at_port(&opening).await? else { return Ok(()) };
    if !search.found.needs_checks || !protocol.may_get_http() {
        return Ok(());
    }
    if protocol != AppProtocol::Grpc {
        reply = search.find_manner(reply).await?;
    }
    if protocol == AppProtocol::Grpc || reply.is_garbled() || reply.status() == Some(415) {
        let reply = search.send(&grpc).await?;
        search.found.readiness = search.accept(grpc, reply).await?;
        search.found.liveness.clone_from(&search.found.readiness);
    } else if reply.status().is_some() {
        search.find_paths(&reply).await?;
    }
    Ok(())
}

struct Search<'a, P> {
    found: &'a mut Endpoints,
    prober: &'a mut P,
    /// This is set if the API server's proxy gets other answers than the kubelet would.
    on_loopback: bool,
    /// The scheme and the headers that the server wants.
    manner: Vec<Amendment>,
    /// The paths that have passed, with their bodies.
    passed: Vec<(&'static str, Vec<u8>)>,
}

impl<P: Prober> Search<'_, P> {
    /// Notes whether the port is open. Returns the reply, if a server gave it.
    async fn look_at_port(&mut self, handler: &Value) -> Result<Option<Reply>, Obstacle> {
        let first = self.send(handler).await?;
        let target = self.prober.target();
        let has_answered = first.transport == Transport::Proxy && !first.is_silent() && target.mesh().is_none();
        self.found.is_open = has_answered || target.reached.contains(&self.found.port);
        let may_be_sandbox = target.sandbox_remark().is_some();
        let checked = self.cross_check(handler, first).await?;
        let reply = checked.reply().clone();
        self.on_loopback = reply.transport == Transport::PortForward;
        match checked {
            CrossCheck::Agrees(_) => {
                self.found.is_open |= reply.passes();
                self.found.is_closed = reply.is_refused();
            }
            CrossCheck::LoopbackOnly(_) => {
                self.found.is_closed = true;
                self.found.remark = Some("The server listens only on the loopback address.".to_owned());
            }
            CrossCheck::Doubtful(..) => self.found.is_closed = reply.is_refused() && !may_be_sandbox,
        }
        self.found.is_closed &= !self.found.is_open;
        Ok(Some(reply).filter(|reply| !reply.is_silent()))
    }

    /// Finds the scheme and the headers with which the server handles a request. Returns its reply to an unknown path.
    async fn find_manner(&mut self, mut reply: Reply) -> Result<Reply, Obstacle> {
        let is_redirect = |reply: &Reply| !reply.redirects.is_empty() || matches!(reply.status(), Some(300..400));
        let is_turned_away = |reply: &Reply| reply.status().is_none() || reply.may_reject_host() || is_redirect(reply);
        // A plain server with one worker can hang on a TLS handshake, so the host name is tried first.
        let tries_host_first = reply.status() == Some(400) && !body::asks_for_tls(&reply.excerpt);
        if tries_host_first {
            reply = self.try_manner(Amendment::localhost(), reply, |other| !other.may_reject_host()).await?;
        }
        if reply.is_garbled() || reply.status() == Some(400) {
            reply = self.try_manner(Amendment::Scheme { https: true }, reply, |other| other.status().is_some()).await?;
        }
        if reply.may_reject_host() && !(tries_host_first && self.manner.is_empty()) {
            reply = self.try_manner(Amendment::localhost(), reply, |other| !other.may_reject_host()).await?;
        }
        if is_redirect(&reply) {
            reply = self.try_manner(Amendment::forwarded_proto(), reply, |other| !is_turned_away(other)).await?;
        }
        Ok(reply)
    }

    async fn try_manner(
        &mut self,
        change: Amendment,
        before: Reply,
        helps: impl Fn(&Reply) -> bool,
    ) -> Result<Reply, Obstacle> {
        self.manner.push(change);
        let reply = self.send(&self.get(NO_SUCH_PATH)).await?;
        if helps(&reply) {
            return Ok(reply);
        }
        self.manner.pop();
        Ok(before)
    }

    /// `unknown` is the server's reply to a path that does not exist.
    async fn find_paths(&mut self, unknown: &Reply) -> Result<(), Obstacle> {
        let catch_all = match &unknown.answer {
            Answer::Http { status: 200..300, .. } if unknown.redirects.is_empty() => {
                Some(unknown.excerpt.text.as_bytes())
            }
            _ => None,
        };
        let ready = self.first_passing(&paths::usual(Field::ReadinessProbe), catch_all).await?;
        // A server's only health path may need other services, and a restart cannot bring those back.
        let own: Vec<&str> = paths::LIVENESS.into_iter().filter(|path| Some(*path) != ready).collect();
        let is_for_liveness =
            |(path, body): &&(&str, Vec<u8>)| paths::LIVENESS.contains(path) && !body::lists_parts(body);
        let shared = self.passed.iter().find(is_for_liveness).map(|(path, _)| *path);
        let mut live = self.first_passing(&own, catch_all).await?.or(shared);
        if live.is_none() {
            live = self.first_passing(&paths::PLAIN, catch_all).await?;
        }
        self.found.readiness = ready.or(live).map(|path| self.get(path));
        self.found.liveness = live.map(|path| self.get(path));
        Ok(())
    }

    /// `catch_all` is the body with which the server passes a path that does not exist, if it does.
    async fn first_passing(
        &mut self,
        paths: &[&'static str],
        catch_all: Option<&[u8]>,
    ) -> Result<Option<&'static str>, Obstacle> {
        for &path in paths {
            let reply = self.send(&self.get(path)).await?;
            let Some(status) = reply.status() else { break };
            let body = reply.excerpt.text.clone().into_bytes();
            // A later path may pass, but a probe there would hide the fault that this one reports.
            if reply.reports_fault() || body::says_down(&body) {
                let pod = words::code(&self.found.pod);
                self.found
                    .remark
                    .get_or_insert(format!("`GET {path}` reports a fault on {pod}, so it is not proposed."));
                break;
            }
            let is_own = catch_all.is_none_or(|other| body != other && body::speaks_of_health(&body));
            let fits = path == ROOT || (reply.redirects.is_empty() && !body::is_page(path, &body) && is_own);
            if status < 300 && fits && self.accept(self.get(path), reply).await?.is_some() {
                self.passed.push((path, body));
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Returns the handler if it passes, unless the kubelet is known to get another answer.
    async fn accept(&mut self, handler: Value, reply: Reply) -> Result<Option<Value>, Obstacle> {
        if !reply.passes() {
            return Ok(None);
        }
        let checked = self.cross_check(&handler, reply).await?;
        let reply = checked.reply();
        if !reply.passes() {
            return Ok(None);
        }
        self.found.slowest_ms = self.found.slowest_ms.max(reply.took_ms());
        if let CrossCheck::Doubtful(_, why) = checked {
            self.found.doubt = Some(why);
        }
        Ok(Some(handler))
    }

    fn get(&self, path: &str) -> Value {
        let mut handler = json!({"httpGet": {"path": path, "port": self.found.port}});
        self.manner.iter().for_each(|change| change.apply(&mut handler));
        handler
    }

    fn question(&self, handler: &Value) -> Result<Question, Obstacle> {
        let mut probe = handler.clone();
        Amendment::Timeout(TIMEOUT).apply(&mut probe);
        Question::new(&probe, self.on_loopback, "A usual health path")
    }

    async fn send(&mut self, handler: &Value) -> Result<Reply, Obstacle> {
        let question = self.question(handler)?;
        self.prober.send(&question).await
    }

    async fn cross_check(&mut self, handler: &Value, reply: Reply) -> Result<CrossCheck, Obstacle> {
        let probe = self.question(handler)?.probe;
        Ok(cross_check(self.prober, Field::LivenessProbe, &probe, reply).await)
    }
}
