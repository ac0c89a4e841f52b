use serde_json::Value;

use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::{Container, Field, Handler, Port};

pub(crate) const RULE: Rule = Rule {
    name: "unknown-port-name",
    severity: Severity::Error,
    summary: "A probe or hook names a port that its container does not declare.",
    explanation: "\
The kubelet looks for the name only among that container's own ports, of any protocol. The API server does not
validate it. Such a probe makes no checks. A liveness probe then never restarts the container, and a readiness probe
never passes. A startup probe blocks both forever. A port number needs no declaration, and can reach any container of
the pod.",
    fix: Some(
        "Uses the container's only port, or the number that another container gives to the name. There is no fix if \
         both exist. After the fix a liveness probe can restart the container, so try it first.",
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

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject.handlers().filter_map(|(container, field, handler)| inspect(subject, container, field, handler)).collect()
}

fn inspect(subject: &RuleInput, container: &Container, field: Field, handler: &Handler) -> Option<Hit> {
    let port = handler.port().filter(|port| matches!(port, Port::Name(_)) && container.resolve(port).is_none())?;
    if container.has_unknown_ports {
        return None;
    }
    let elsewhere = subject.template.containers.iter().find_map(|other| Some((other, other.resolve(port)?)));
    let effect = match field {
        Field::LivenessProbe => "The probe makes no checks. After a fix, it can restart the container.",
        Field::StartupProbe | Field::ReadinessProbe => "The probe makes no checks, so the pod is never ready.",
        _ => "The hook fails every time.",
    };
    let owner = elsewhere.map(|(other, _)| format!(" Only container `{}` does.", other.name)).unwrap_or_default();
    let label = field.label();
    let name = &container.name;
    let message = format!("The {label} uses port `{port}`, which container `{name}` does not declare.{owner} {effect}");
    let meant = match (container.ports.as_slice(), elsewhere) {
        ([only], None) => Some(only.name.clone().map_or(only.number.into(), Value::from)),
        ([], Some((_, number))) => Some(number.into()),
        _ => None,
    };
    let within = format!("/{}", handler.key()?);
    Some(Hit::new(container, field, message).fixed_by(meant.map(|to| fix::set(container, field, &within, "port", to))))
}
