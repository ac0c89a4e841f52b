use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::model::operator;
use crate::text::words::seconds;
use crate::timing::kill_window;
use crate::{Field, ProbeKind, Seconds};

pub(crate) const RULE: Rule = Rule {
    name: "operator-without-startup",
    severity: Severity::Note,
    summary: "An operator's manager has no startup probe.",
    explanation: "\
The scaffolds of operator-sdk and Kubebuilder have no startup probe. So the liveness probe decides how long a start
may take. A manager that is slow to reach the API server is restarted again and again. controller-runtime does not
serve `/startz`, so the startup probe checks `/healthz`. A container counts as a manager if its liveness probe checks
`/healthz` and it has one more sign. That sign is the flag `--health-probe-bind-address`, or the scaffold's container
name, port and `/readyz`.",
    fix: Some("Adds a startup probe that makes the liveness check and allows at least 5 minutes."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: manager
  args: [--leader-elect, '--health-probe-bind-address=:8081']
  livenessProbe:
    httpGet: {path: /healthz, port: 8081}
    initialDelaySeconds: 15
    periodSeconds: 20
",
    good: "
containers:
- name: manager
  args: [--leader-elect, '--health-probe-bind-address=:8081']
  startupProbe:
    httpGet: {path: /healthz, port: 8081}
    periodSeconds: 5
    failureThreshold: 61
  livenessProbe:
    httpGet: {path: /healthz, port: 8081}
    initialDelaySeconds: 15
    periodSeconds: 20
",
    check,
};

const BUDGET: Seconds = Seconds(300);

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject
        .liveness_probes()
        .filter(|(container, _)| container.probe(ProbeKind::Startup).is_none() && operator::is_manager(container))
        .filter(|(container, _)| subject.can_hold(container, Field::StartupProbe))
        .map(|(container, liveness)| {
            let window = kill_window(liveness);
            let message = format!(
                "This operator's manager has no startup probe. The liveness probe can restart it if it takes more \
                 than {} to start.",
                seconds(window.least)
            );
            let changes = fix::add_startup(subject, container, liveness, BUDGET.max(window.most));
            Hit::new(container, Field::StartupProbe, message).fixed_by(changes)
        })
        .collect()
}
