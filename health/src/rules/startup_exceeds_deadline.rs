use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::text::words::seconds;
use crate::timing::{start_budget, time_to_ready};
use crate::{Field, ProbeKind, Seconds};

pub(crate) const RULE: Rule = Rule {
    name: "startup-exceeds-deadline",
    severity: Severity::Warning,
    summary: "The probes allow a start that is longer than the Deployment's progress deadline.",
    explanation: "\
The rollout is reported as failed while its pods are still allowed to start. Tools that watch the rollout then stop
or roll back. `progressDeadlineSeconds` is 600 by default. The rule also reports an initial delay that keeps a pod
unready for longer than the deadline.",
    fix: Some("Raises the progress deadline to 2 minutes more than the slowest start that the probes allow."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  startupProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 90
",
    good: "
containers:
- name: app
  startupProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 30
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.template.containers.iter().filter_map(|container| {
        let deadline = subject.deadline()?;
        let budget = start_budget(container).filter(|budget| budget.probe == ProbeKind::Startup);
        let budget = budget.map(|budget| budget.kill).unwrap_or_default();
        let ready = time_to_ready(container, Seconds::ZERO)?;
        let (field, cause) = if budget.least > deadline {
            (Field::StartupProbe, format!("The startup probe allows {budget} for a start"))
        } else if ready.least > deadline {
            (Field::ReadinessProbe, format!("The initial delay keeps the pod unready for {ready}"))
        } else {
            return None;
        };
        let message = format!("{cause}. The rollout is reported as failed after only {}.", seconds(deadline));
        Some(Hit::new(container, field, message).fixed_by(fix::fit_deadline(subject, budget.most.max(ready.most))))
    });
    hits.collect()
}
