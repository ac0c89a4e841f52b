use serde_json::Value;

use super::{Hit, Needs, Rule, Severity, Subject, fix};
use crate::{Container, Field, Handler, Port};

pub(crate) const RULE: Rule = Rule {
    name: "unknown-port-name",
    severity: Severity::Error,
    summary: "A probe or hook names a port that its container does not declare.",
    explanation: "\
The kubelet looks a name up among that container's own ports, and the API server does not check it. Such a probe
never runs: liveness restarts nothing, readiness never passes, and startup holds both back for ever. A port
number needs no declaration, and reaches any container of the pod.",
    fix: Some(
        "Uses the container's only port, or the number that another container gives the name, if just one \
         of the two exists. A mended liveness probe starts to restart the container, so try it first.",
    ),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /readyz, port: web}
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

fn check(subject: &Subject) -> Vec<Hit> {
    subject.handlers().filter_map(|(container, field, handler)| inspect(subject, container, field, handler)).collect()
}

fn inspect(subject: &Subject, container: &Container, field: Field, handler: &Handler) -> Option<Hit> {
    let port = handler.port().filter(|port| matches!(port, Port::Name(_)) && container.resolve(port).is_none())?;
    if container.has_unknown_ports {
        return None;
    }
    let elsewhere = subject.template.containers.iter().find_map(|other| Some((other, other.resolve(port)?)));
    let effect = match field {
        Field::LivenessProbe => "It never runs, so mending it turns restarts on.",
        Field::StartupProbe | Field::ReadinessProbe => "It never runs, so the pod is never ready.",
        _ => "It fails every time.",
    };
    let owner = elsewhere.map(|(other, _)| format!(" (only {} does)", other.name)).unwrap_or_default();
    let label = field.label();
    let name = &container.name;
    let message = format!("The {label} asks for port {port}, which {name} does not declare{owner}. {effect}");
    let meant = match (container.ports.as_slice(), elsewhere) {
        ([only], None) => Some(only.name.clone().map_or(only.number.into(), Value::from)),
        ([], Some((_, number))) => Some(number.into()),
        _ => None,
    };
    let within = format!("/{}", handler.key()?);
    Some(Hit::new(container, field, message).fixed_by(meant.map(|to| fix::set(container, field, &within, "port", to))))
}
