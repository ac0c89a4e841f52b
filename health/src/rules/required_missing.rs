use super::{Hit, Needs, Rule, Severity, Subject};

pub(crate) const RULE: Rule = Rule {
    name: "required-missing",
    severity: Severity::Error,
    summary: "A container lacks a probe or hook that `--require` asks for.",
    explanation: "\
`--require startup,liveness,readiness,prestop` sets a house policy, so no annotation waives it. Jobs, CronJobs and
native sidecars are left alone, and so is a setting that the workload's owner injects or cannot hold.",
    fix: None,
    needs: Needs::Policy,
    bad: "
containers:
- name: app
",
    good: "
containers:
- name: app
  readinessProbe:
    httpGet: {path: /readyz, port: 8080}
",
    check,
};

fn check(subject: &Subject) -> Vec<Hit> {
    let serves = !subject.runs_to_completion();
    let ordinary = subject.template.containers.iter().filter(|container| serves && !container.sidecar);
    let wanted = ordinary.flat_map(|container| subject.required.iter().map(move |&field| (container, field)));
    wanted
        .filter(|(container, field)| container.in_force(*field).is_none() && subject.can_hold(container, *field))
        .map(|(container, field)| {
            Hit::new(container, field, format!("A {} is required, and {} has none.", field.label(), container.name))
        })
        .collect()
}
