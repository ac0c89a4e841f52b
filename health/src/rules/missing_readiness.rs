use serde_json::json;

use super::serving::{Server, Serving, is_proxy};
use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::model::handler::TCP_CAVEAT;
use crate::timing::{detection, working_probe};
use crate::{Change, Container, Field, Probe, ProbeKind};

pub(crate) const RULE: Rule = Rule {
    name: "missing-readiness",
    severity: Severity::Warning,
    summary: "A Service sends requests to a container that has no readiness probe.",
    explanation: "\
A pod gets traffic as soon as its containers start. It still gets traffic when it stops answering. The rule ignores
Jobs, Services that set `publishNotReadyAddresses`, and a container that only serves metrics beside the app. It also
ignores a proxy, if another container has a readiness probe.",
    fix: Some(
        "Adds a readiness probe that makes the liveness check and fails sooner. If there is no liveness probe, it \
         adds a TCP check of the declared port that gets the requests. That check passes even if the process hangs. A \
         recommendation asks a live pod for a better one.",
    ),
    needs: Needs::Services,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
",
    good: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /readyz, port: http}
",
    check,
};

const FAILURES: i64 = 2;
const NO_PROBE: &str = "A Service selects these pods, but no container has a readiness probe.";

fn check(subject: &RuleInput) -> Vec<Hit> {
    if !subject.gets_traffic() {
        return Vec::new();
    }
    let serving = Serving::of(subject);
    let has_any = subject.probes().any(|(_, field, _)| field == Field::ReadinessProbe);
    let of_unowned = serving.unowned.first().filter(|_| !has_any).map(|unowned| {
        let message = format!("{NO_PROBE} A pod gets traffic before it can answer. {}", unowned.describe());
        Hit::at(None, Field::ReadinessProbe, message)
    });
    // The probe of the app behind a proxy stands for both.
    let is_checked = |server: &Server<'_>| is_probed(subject, server) || (has_any && is_proxy(server.container));
    let bare = serving.servers.iter().filter(|server| !is_checked(server));
    bare.map(|server| inspect(server, has_any)).chain(of_unowned).collect()
}

/// Returns whether the container has a readiness probe, or that of another container checks its port.
fn is_probed(subject: &RuleInput, server: &Server<'_>) -> bool {
    subject.probes().filter(|(_, field, _)| *field == Field::ReadinessProbe).any(|(container, _, probe)| {
        let port = probe.handler.port().and_then(|port| container.resolve(port));
        container.name == server.container.name || port.is_some_and(|port| server.ports.contains(&port))
    })
}

fn inspect(server: &Server<'_>, others_have_probes: bool) -> Hit {
    let container = server.container;
    let problem = match others_have_probes {
        true => format!("A Service sends requests to container `{}`, which has no readiness probe.", container.name),
        false => NO_PROBE.to_owned(),
    };
    let effect = match container.probe(ProbeKind::Startup) {
        Some(_) => "still gets traffic when it stops answering",
        None => "gets traffic before it can answer",
    };
    let addition = from_liveness(container).or_else(|| from_only_port(server));
    let is_tcp = addition.as_ref().is_some_and(|change| change.to["tcpSocket"].is_object());
    let caveat = if is_tcp { format!(" The fix adds a TCP check. {TCP_CAVEAT}") } else { String::new() };
    Hit::new(container, Field::ReadinessProbe, format!("{problem} A pod {effect}.{caveat}")).fixed_by(addition)
}

fn from_liveness(container: &Container) -> Option<Change> {
    let liveness = working_probe(container, ProbeKind::Liveness)?;
    let period = fix::brisk_period(liveness);
    let sooner = detection(&Probe { period, failures: FAILURES, ..liveness.clone() }).most < detection(liveness).most;
    sooner.then(|| fix::like_liveness(container, liveness, Field::ReadinessProbe, period, FAILURES))
}

fn from_only_port(Server { container, ports }: &Server<'_>) -> Option<Change> {
    let [port] = ports[..] else { return None };
    let fits = container.declares(port) && container.probe(ProbeKind::Liveness).is_none();
    fits.then(|| fix::replace(container, Field::ReadinessProbe, json!({"tcpSocket": {"port": port}})))
}
