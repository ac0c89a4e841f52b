use super::{Finding, Hit, Needs, Rule, Severity, Subject};
use crate::model::spelling;
use crate::{Container, Field, Problem, Setting};

pub(crate) const RULE: Rule = Rule {
    name: "invalid-setting",
    severity: Severity::Error,
    summary: "The API server would refuse the setting.",
    explanation: "\
A probe needs exactly one handler, a valid port and whole numbers that are not negative. Liveness and startup
need a success threshold of 1, and readiness can have no grace period. A stored Deployment has passed these
checks; a draft or a file has not. In a file, a key that is misspelt or at the wrong level is named with its likely
intent.",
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
        let Some(value) = setting.map(Setting::value) else { return };
        let refused = subject.limits.problems(container.map(|container| container.name.as_str()), field, &value, grace);
        for Problem { path, message } in spelling::problems(field, &value).into_iter().chain(refused) {
            let at = if path.is_empty() { path } else { format!(" at {path}") };
            let message = format!("The {} is invalid{at}. {message}", field.label());
            hits.push(Hit {
                container: container.map(|container| container.name.clone()),
                field,
                message,
                fix: Vec::new(),
            });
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
    let strays = subject.remarks.strays.iter().cloned();
    hits.extend(strays.map(|stray| Hit {
        container: stray.container,
        field: stray.field,
        message: stray.message,
        fix: Vec::new(),
    }));
    hits
}

/// Returns the path within the setting that a finding of this rule names, such as `httpGet.port`.
pub fn invalid_path(finding: &Finding) -> Option<&str> {
    let (_, rest) = finding.message.split_once(" is invalid at ").filter(|_| finding.rule == RULE.name)?;
    rest.split_once(". ").map(|(path, _)| path)
}
