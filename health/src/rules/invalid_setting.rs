use super::{Hit, Needs, Rule, Severity, Subject};
use crate::{Container, Field, Problem, Setting};

pub const RULE: Rule = Rule {
    name: "invalid-setting",
    severity: Severity::Error,
    summary: "The API server would refuse the setting.",
    explanation: "\
A probe needs exactly one handler, a valid port and whole numbers that are not negative. Liveness and startup
need a success threshold of 1, and readiness can have no grace period. A stored Deployment has passed these
checks; a draft or a file has not.",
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

fn check(subject: &Subject) -> Vec<Hit> {
    let grace = subject.template.grace_seconds();
    let mut hits = Vec::new();
    let mut inspect = |container: Option<&Container>, field: Field, setting: Option<&Setting>| {
        for Problem { path, message } in
            subject.limits.problems(container.map(|it| it.name.as_str()), field, &Setting::value_of(setting), grace)
        {
            let at = if path.is_empty() { path } else { format!(" at {path}") };
            let message = format!("The {} is invalid{at}. {message}", field.label());
            hits.push(Hit { container: container.map(|it| it.name.clone()), field, message, fix: Vec::new() });
        }
    };
    for container in &subject.template.containers {
        for field in Field::OF_CONTAINER {
            inspect(Some(container), field, container.setting(field));
        }
    }
    // The API server only warns of a negative grace period.
    inspect(None, Field::Grace, subject.template.grace.as_ref().filter(|_| grace >= 0));
    inspect(None, Field::ProgressDeadline, subject.progress_deadline.as_ref());
    hits
}
