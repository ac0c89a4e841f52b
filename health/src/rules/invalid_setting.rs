use super::{Hit, Needs, Rule, RuleInput, Severity, Spot};
use crate::model::spelling;
use crate::{Container, Field, Problem, Seconds, Setting};

pub(crate) const RULE: Rule = Rule {
    name: "invalid-setting",
    severity: Severity::Error,
    summary: "The API server would refuse the setting.",
    explanation: "\
A probe needs exactly one handler and a valid port. Its numbers must be whole and not negative. Liveness and startup
probes need a `successThreshold` of 1. A readiness probe cannot have a grace period. A stored Deployment has passed
this validation, but a draft or a file has not. In a file, the rule also reports a key that is misspelt or at the
wrong level, and says what was probably meant.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
    successThreshold: 2
",
    good: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let grace = subject.template.grace_seconds();
    let mut hits = Vec::new();
    let mut inspect = |container: Option<&Container>, field: Field, setting: Option<&Setting>| {
        let Some(value) = setting.map(Setting::value) else { return };
        let name = container.map(|container| container.name.as_str());
        let refused = subject.limits.problems(name, field, &value, grace);
        for Problem { path, message } in spelling::problems(field, &value).into_iter().chain(refused) {
            let at = if path.is_empty() { String::new() } else { format!(" at `{path}`") };
            let message = format!("The {} is invalid{at}. {message}", field.label());
            let spot = if path.is_empty() { Spot::Setting } else { Spot::Path(path.into()) };
            hits.push(Hit { spot, ..Hit::at(name, field, message) });
        }
    };
    for container in &subject.template.containers {
        for field in Field::OF_CONTAINER {
            inspect(Some(container), field, container.setting(field));
        }
    }
    // The API server only warns of a negative grace period.
    inspect(None, Field::Grace, subject.template.grace.as_ref().filter(|_| grace >= Seconds::ZERO));
    inspect(None, Field::ProgressDeadline, subject.progress_deadline.as_ref());
    hits.extend(subject.remarks.strays.iter().enumerate().map(|(index, stray)| Hit {
        spot: Spot::Stray(index),
        severity: None,
        ..Hit::at(stray.container.as_deref(), stray.field, stray.message.clone())
    }));
    hits
}
