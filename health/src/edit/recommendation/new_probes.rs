//! Proposes the probes that a serving container lacks. A path is proposed only if a live pod has answered on it.

use serde_json::{Value, json};

use super::{Basis, Step};
use crate::model::template::Relay;
use crate::rules::{self, Subject, drain, fix};
use crate::text::words;
use crate::{Container, Field, Handler, Probe, ProbeKind};

const MIN_TIMEOUT: i64 = 3;
const READINESS_PERIOD: i64 = 5;
const READINESS_FAILURES: i64 = 3;
const LIVENESS_PERIOD: i64 = 10;
const LIVENESS_FAILURES: i64 = 6;
const START_SECONDS: i64 = 300;

/// What one live pod answered on the serving port of a container.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Endpoints {
    pub container: String,
    pub pod: String,
    pub port: u16,
    /// Whether a connection to the port was made.
    pub is_open: bool,
    /// Whether the pod refused a connection. If neither this nor `is_open` is set, nothing is known.
    pub is_closed: bool,
    /// The handlers that passed, as JSON.
    pub readiness: Option<Value>,
    /// This is set only for a path that is meant for liveness. A general health path may need other services.
    pub liveness: Option<Value>,
    pub slowest_ms: u32,
    /// The reason why the search did not finish, or what it left alone.
    pub remark: Option<String>,
}

impl Endpoints {
    pub(super) fn passed(&self) -> impl Iterator<Item = Handler> {
        let tcp = self.is_open.then(|| json!({"tcpSocket": {"port": self.port}}));
        [self.readiness.clone(), self.liveness.clone(), tcp].into_iter().flatten().map(|to| Probe::read(&to).0.handler)
    }

    pub(super) fn note(&self) -> Option<String> {
        let Endpoints { port, pod, .. } = self;
        let closed = || format!("Port {port} is closed on {}, so no probe is proposed for it.", words::code(pod));
        self.is_closed.then(closed).or(self.remark.clone())
    }
}

/// Returns the container that needs a new readiness probe, and its serving port.
///
/// A container with some probes is the team's own work, so it gets one only if a rule asks for it.
pub fn probe_target(subject: &Subject) -> Option<(&Container, u16)> {
    const RULE: &str = "missing-readiness";
    let containers = || subject.template.containers.iter();
    let found = rules::check(subject);
    let is_asked_for = found.findings.iter().any(|finding| finding.rule == RULE);
    let has_probe = |container: &Container| ProbeKind::ALL.iter().any(|kind| container.probe(*kind).is_some());
    let is_new = !containers().any(|container| !container.sidecar && has_probe(container))
        && !subject.waivers.iter().any(|waiver| waiver.rule == RULE)
        && !found.waived.iter().any(|waived| waived.finding.rule == RULE)
        && !subject.runs_to_completion();
    let serving = drain::serving(subject).into_iter().filter(|_| is_asked_for || is_new);
    let serving: Vec<&Container> = serving.filter(|container| container.name != Relay::Istio.container()).collect();
    let routed = |container: &Container| {
        let mut ports = subject.service_ports.iter().filter_map(|port| port.number_in(container));
        ports.find(|port| container.ports.is_empty() || container.declares(*port))
    };
    let by_service = serving.iter().find_map(|container| Some((*container, routed(container)?)));
    let by_declaration = || {
        let container = *serving.first()?;
        let targeted = subject.service_ports.iter().find_map(|port| port.number_in(container));
        Some((container, targeted.or(container.ports.first().map(|port| port.number))?))
    };
    by_service.or_else(by_declaration)
}

/// Returns one step for each probe that is missing.
pub(super) fn steps(subject: &Subject, found: Option<&Endpoints>) -> Vec<Step> {
    let Some((container, port)) = probe_target(subject) else { return Vec::new() };
    let unknown = Endpoints { port, ..Endpoints::default() };
    let found = found.filter(|found| found.container == container.name && found.port == port).unwrap_or(&unknown);
    let has_liveness = container.probe(ProbeKind::Liveness).is_some();
    // The rule's own fix takes the liveness check, which the team chose.
    if found.is_closed || (has_liveness && found.readiness.is_none()) {
        return Vec::new();
    }
    let timeout = (3 * i64::from(found.slowest_ms)).div_euclid(1_000).saturating_add(1).max(MIN_TIMEOUT);
    let new = NewProbe { container, found, timeout };
    let period = READINESS_PERIOD.max(timeout);
    let readiness = new.step(
        ProbeKind::Readiness,
        (period, READINESS_FAILURES),
        &format!("By default it checks every {period} s, and takes the pod out of service after {READINESS_FAILURES} failures."),
    );
    if has_liveness || container.probe(ProbeKind::Startup).is_some() {
        return vec![readiness];
    }
    let starts = fix::failures_to_bear(START_SECONDS, period);
    let startup = new.step(
        ProbeKind::Startup,
        (period, starts),
        &format!(
            "No start was measured, because the container has no probe yet. By default, {starts} checks {period} s apart allow {}.",
            words::seconds(START_SECONDS)
        ),
    );
    let slower = LIVENESS_PERIOD.max(2 * period);
    let liveness = new.step(
        ProbeKind::Liveness,
        (slower, LIVENESS_FAILURES),
        &format!(
            "By default it checks every {slower} s, and restarts the container after {LIVENESS_FAILURES} failures. \
             That is much later than readiness fails, so a busy pod can recover."
        ),
    );
    // A liveness probe is safe only behind a startup probe.
    match subject.can_hold(container, Field::StartupProbe) {
        true => vec![startup, liveness, readiness],
        false => vec![readiness],
    }
}

struct NewProbe<'a> {
    container: &'a Container,
    found: &'a Endpoints,
    timeout: i64,
}

impl NewProbe<'_> {
    fn step(&self, kind: ProbeKind, (period, failures): (i64, i64), timing: &str) -> Step {
        let Endpoints { pod, port, slowest_ms, .. } = self.found;
        let pod = words::code(pod);
        let answered = if kind.kills() { &self.found.liveness } else { &self.found.readiness };
        let check = match answered.as_ref().map(|handler| Probe::read(handler).0.handler) {
            Some(Handler::Http(http)) => format!("`GET {}` on port {port} passed on {pod}.", http.path),
            Some(_) => format!("The gRPC health check on port {port} passed on {pod}."),
            None if self.found.is_open => format!(
                "Port {port} is open on {pod}. No health path for {} was found, so this is a TCP check.",
                if kind.kills() { "liveness" } else { "readiness" }
            ),
            None => format!("This is a TCP check of port {port}. It is not verified on a live pod."),
        };
        let timeout = match answered {
            Some(_) if self.timeout > MIN_TIMEOUT => {
                format!("An answer took up to {slowest_ms} ms, so the timeout is {} s.", self.timeout)
            }
            Some(_) => format!(
                "An answer took at most {slowest_ms} ms, so the default timeout of {} s is enough.",
                self.timeout
            ),
            None => format!("The timeout of {} s is a default.", self.timeout),
        };
        let mut probe = answered.clone().unwrap_or_else(|| json!({"tcpSocket": {"port": port}}));
        (probe["periodSeconds"], probe["timeoutSeconds"]) = (period.into(), self.timeout.into());
        probe["failureThreshold"] = failures.into();
        Step {
            changes: vec![fix::replace(self.container, kind.field(), probe)],
            text: words::sentences(&[&check, &timeout, timing]),
            basis: if answered.is_some() && self.timeout > MIN_TIMEOUT { Basis::Measured } else { Basis::Default },
        }
    }
}
