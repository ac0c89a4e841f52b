//! Says which ports a recommendation asks a live pod about, and holds the answers.

use serde_json::{Value, json};

use super::new_probes;
use crate::rules::RuleInput;
use crate::rules::serving::Serving;
use crate::text::words;
use crate::{Handler, Probe};

/// The caller waits for a page, and each port takes some requests.
const MAX_PORTS: usize = 8;

/// What one live pod answered on a port that gets requests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Endpoints {
    pub container: String,
    pub pod: String,
    pub port: u16,
    /// Whether new probes will check this port. If not, the pod is only asked whether the port is open.
    pub needs_checks: bool,
    /// Whether the port is open on the pod's own address.
    pub is_open: bool,
    /// Whether the pod refused a connection. If neither this nor `is_open` is set, nothing is known.
    pub is_closed: bool,
    /// The handlers that passed, as JSON.
    pub readiness: Option<Value>,
    /// This is never a general health path, which may need other services.
    pub liveness: Option<Value>,
    /// The reason why those handlers may fail for the kubelet all the same.
    pub doubt: Option<String>,
    pub slowest_ms: u32,
    /// The reason why the search did not finish, or what it left alone.
    pub remark: Option<String>,
}

impl Endpoints {
    /// Returns the ports to ask about: those that get new probes, and then those of a Service that no probe checks.
    pub fn wanted(subject: &RuleInput) -> Vec<Endpoints> {
        let about = |container: &str, port, needs_checks| Endpoints {
            container: container.to_owned(),
            port,
            needs_checks,
            ..Endpoints::default()
        };
        let targets = new_probes::targets(subject);
        let mut wanted: Vec<Endpoints> =
            targets.iter().map(|target| about(&target.container, target.port, true)).collect();
        let probed: Vec<u16> =
            subject.template.containers.iter().flat_map(|container| container.probed_ports()).collect();
        let has_traffic = !subject.service_ports.is_empty() && !subject.runs_to_completion();
        for server in Serving::of(subject).servers.iter().filter(|_| has_traffic) {
            let is_unchecked =
                |port: &&u16| !probed.contains(port) && targets.iter().all(|target| target.port != **port);
            wanted.extend(
                server.ports.iter().filter(is_unchecked).map(|port| about(&server.container.name, *port, false)),
            );
        }
        for unasked in wanted.iter_mut().skip(MAX_PORTS) {
            unasked.remark = Some(format!("Port {} was not checked, because at most {MAX_PORTS} are.", unasked.port));
        }
        wanted
    }

    pub(super) fn passed(&self) -> impl Iterator<Item = Handler> {
        let tcp = self.is_open.then(|| json!({"tcpSocket": {"port": self.port}}));
        let certain = [&self.readiness, &self.liveness].map(|handler| handler.clone().filter(|_| self.doubt.is_none()));
        certain.into_iter().chain([tcp]).flatten().map(|to| Probe::read(&to).0.handler)
    }

    pub(super) fn note(&self) -> Option<String> {
        let Endpoints { port, pod, remark, .. } = self;
        if !self.is_closed {
            return remark.clone();
        }
        let pod = words::code(pod);
        let closed = match self.needs_checks {
            true => format!("Port {port} is closed on {pod}, so no probe is proposed for it."),
            false => {
                format!("A Service sends requests to port {port}, which is closed on {pod}. No probe checks that port.")
            }
        };
        Some(words::sentences(&[&closed, remark.as_deref().unwrap_or_default()]))
    }
}
