use super::{Hit, Needs, Rule, Severity, Subject, fix};
use crate::model::operator;
use crate::text::words::seconds;
use crate::timing::kill_window;
use crate::{Field, ProbeKind};

pub(crate) const RULE: Rule = Rule {
    name: "operator-without-startup",
    severity: Severity::Note,
    summary: "An operator's manager has no startup probe.",
    explanation: "\
The scaffolds of operator-sdk and Kubebuilder have none, so liveness alone decides how long a start may take, and a
manager that is slow to reach the API server is restarted again and again. controller-runtime serves no `/startz`, so
the startup probe asks `/healthz`. A manager is known by a liveness probe on `/healthz`, together with either the flag
`--health-probe-bind-address` or the scaffold's container name, port and `/readyz`.",
    fix: Some("Adds a startup probe with the liveness check that allows at least 5 minutes."),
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

const BUDGET: i64 = 300;

fn check(subject: &Subject) -> Vec<Hit> {
    subject
        .liveness_probes()
        .filter(|(container, _)| container.probe(ProbeKind::Startup).is_none() && operator::is_manager(container))
        .filter(|(container, _)| subject.can_hold(container, Field::StartupProbe))
        .map(|(container, liveness)| {
            let window = kill_window(liveness);
            let message = format!(
                "This operator's manager has no startup probe, so liveness can restart it if it takes over {} to start.",
                seconds(window.least)
            );
            let changes = fix::add_startup(subject, container, liveness, BUDGET.max(window.most));
            Hit::new(container, Field::StartupProbe, message).fixed_by(changes)
        })
        .collect()
}
