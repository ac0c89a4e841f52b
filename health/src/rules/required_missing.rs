use super::{Hit, Needs, Rule, RuleInput, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "required-missing",
    severity: Severity::Error,
    summary: "A container lacks a probe or hook that `--require` asks for.",
    explanation: "\
`--require startup,liveness,readiness,prestop` sets a policy for all workloads. No annotation can waive it. The rule
ignores Jobs, CronJobs and native sidecars. It also ignores a setting that the workload's owner injects or does not
support.",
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

fn check(subject: &RuleInput) -> Vec<Hit> {
    let serves = !subject.runs_to_completion();
    let ordinary = subject.template.containers.iter().filter(|container| serves && !container.sidecar);
    let wanted = ordinary.flat_map(|container| subject.policy.required.iter().map(move |&field| (container, field)));
    wanted
        .filter(|(container, field)| container.in_force(*field).is_none() && subject.can_hold(container, *field))
        .map(|(container, field)| {
            let message = format!(
                "Container `{}` has no {}. The `--require` policy asks for one.",
                container.name,
                field.label()
            );
            Hit::new(container, field, message)
        })
        .collect()
}
