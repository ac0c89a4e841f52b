//! Proposes the probes that a serving container lacks. A path is proposed only if a live pod has answered on it.

use serde_json::{Value, json};

use super::{Basis, Endpoints, Step, data_store};
use crate::model::app_protocol::AppProtocol;
use crate::rules::serving::{Server, Serving, is_proxy};
use crate::rules::{self, Finding, RuleInput, fix};
use crate::text::words;
use crate::{Container, Field, Handler, Probe, ProbeKind, Seconds};

const MIN_TIMEOUT: Seconds = Seconds(3);
const READINESS_PERIOD: Seconds = Seconds(5);
const READINESS_FAILURES: i64 = 3;
const LIVENESS_PERIOD: Seconds = Seconds(10);
const LIVENESS_FAILURES: i64 = 6;
const START_TIME: Seconds = Seconds(300);
const NO_LIVENESS_PATH: &str = "No path for liveness was found. If this page fails when another service is down, add a \
                                `/livez` path to the app, and use that.";
const SHARED_STATUS: &str = "If the server reports `NOT_SERVING` when another service is down, give liveness a \
                             `service` of its own.";

/// A serving container that gets new probes, and the port that they check.
#[derive(Clone, Debug)]
pub(super) struct ProbeTarget {
    pub(super) container: String,
    pub(super) port: u16,
}

/// Returns the serving containers that need a readiness probe.
///
/// A container with some probes is the team's own work, so it gets one only if a rule asks for it. So does one beside
/// a probed container, unless a Service sends requests to it.
pub(super) fn targets(subject: &RuleInput) -> Vec<ProbeTarget> {
    const RULE: &str = "missing-readiness";
    let found = rules::check(subject);
    let is_about = |finding: &Finding, container: &Container| {
        finding.rule == RULE && finding.container.as_ref() == Some(&container.name)
    };
    let is_any_probed = subject.template.containers.iter().any(|container| !container.sidecar && container.has_probe());
    let is_new = |container: &Container| {
        !container.has_probe()
            && (!is_any_probed || !subject.service_ports.is_empty())
            && !subject.waivers.iter().any(|waiver| waiver.rule == RULE)
            && !found.waived.iter().any(|waived| is_about(&waived.finding, container))
            && !subject.runs_to_completion()
    };
    let is_wanted =
        |container: &Container| is_new(container) || found.findings.iter().any(|finding| is_about(finding, container));
    let target = |Server { container, ports }: Server<'_>| {
        let speaks_http = |port: &&u16| AppProtocol::of_port(container, **port, &subject.service_ports).may_get_http();
        let port = *ports.iter().find(speaks_http).or(ports.first())?;
        is_wanted(container).then(|| ProbeTarget { container: container.name.clone(), port })
    };
    Serving::of(subject).servers.into_iter().filter_map(target).collect()
}

/// Returns one step for each probe that `target` lacks.
pub(super) fn steps(subject: &RuleInput, target: &ProbeTarget, measured: &[Endpoints]) -> Vec<Step> {
    let port = target.port;
    let container = subject.template.container(&target.container);
    let Some(container) = container.filter(|container| container.probe(ProbeKind::Readiness).is_none()) else {
        return Vec::new();
    };
    let unknown = Endpoints { port, ..Endpoints::default() };
    let found =
        measured.iter().find(|found| found.container == container.name && found.port == port).unwrap_or(&unknown);
    if found.is_closed {
        return Vec::new();
    }
    // The image of a proxy in front of a data store does not have the store's client.
    if let AppProtocol::Store(store) = AppProtocol::of_port(container, port, &subject.service_ports)
        && !is_proxy(container)
    {
        return vec![data_store::readiness(container, store, port)];
    }
    let has_liveness = container.probe(ProbeKind::Liveness).is_some();
    // The rule's own fix takes the liveness check, which the team chose.
    if has_liveness && found.readiness.is_none() {
        return Vec::new();
    }
    let timeout = Seconds(3 * i64::from(found.slowest_ms) / 1_000 + 1).max(MIN_TIMEOUT);
    let new = NewProbe { container, found, timeout };
    let period = READINESS_PERIOD.max(timeout);
    let readiness = new.step(
        ProbeKind::Readiness,
        (period, READINESS_FAILURES),
        &format!(
            "By default it checks every {period}, and takes the pod out of service after {READINESS_FAILURES} failures."
        ),
    );
    if has_liveness || container.probe(ProbeKind::Startup).is_some() {
        return vec![readiness];
    }
    let starts = fix::failures_to_bear(START_TIME, period);
    let startup = new.step(
        ProbeKind::Startup,
        (period, starts),
        &format!(
            "No start was measured, because the container has no probe yet. By default, {starts} checks {period} apart allow {}.",
            words::seconds(START_TIME)
        ),
    );
    let slower = LIVENESS_PERIOD.max(period * 2);
    let liveness = new.step(
        ProbeKind::Liveness,
        (slower, LIVENESS_FAILURES),
        &format!(
            "By default it checks every {slower}, and restarts the container after {LIVENESS_FAILURES} failures. \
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
    timeout: Seconds,
}

impl NewProbe<'_> {
    fn describe(&self, kind: ProbeKind, answered: Option<&Value>) -> String {
        let Endpoints { pod, port, doubt, .. } = self.found;
        let pod = words::code(pod);
        let (passed, caveat) = match answered.map(|handler| Probe::read(handler).0.handler) {
            Some(Handler::Http(http)) => {
                let caveat = match (http.path.as_str(), kind) {
                    ("/", ProbeKind::Liveness) => NO_LIVENESS_PATH,
                    ("/", _) => "No health path was found, so this shows only that the server handles requests.",
                    _ => "",
                };
                (format!("`GET {}` on port {port} passed on {pod}.", http.path), caveat)
            }
            Some(_) => {
                let caveat = if kind == ProbeKind::Liveness { SHARED_STATUS } else { "" };
                (format!("The gRPC health check on port {port} passed on {pod}."), caveat)
            }
            None if self.found.is_open => {
                return format!("Port {port} is open on {pod}. No better check was found, so this is a TCP check.");
            }
            None => return format!("This is a TCP check of port {port}. It is not verified on a live pod."),
        };
        words::sentences(&[&passed, doubt.as_deref().unwrap_or_default(), caveat])
    }

    fn step(&self, kind: ProbeKind, (period, failures): (Seconds, i64), timing: &str) -> Step {
        let Endpoints { port, slowest_ms, .. } = self.found;
        let answered = if kind.kills() { &self.found.liveness } else { &self.found.readiness };
        let check = self.describe(kind, answered.as_ref());
        let timeout = match answered {
            Some(_) if self.timeout > MIN_TIMEOUT => {
                format!("An answer took up to {slowest_ms} ms, so the timeout is {}.", self.timeout)
            }
            Some(_) => {
                format!("An answer took at most {slowest_ms} ms, so the default timeout of {} is enough.", self.timeout)
            }
            None => format!("The timeout of {} is a default.", self.timeout),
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
