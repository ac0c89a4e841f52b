use serde_json::Value;

use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::text::words::seconds;
use crate::timing::kill_window;
use crate::{Field, ProbeKind, Seconds, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "delay-instead-of-startup",
    severity: Severity::Note,
    summary: "A liveness probe has an initial delay of 30 s or more, and there is no startup probe.",
    explanation: "\
After a quick start, a hang is not noticed until the delay ends. After a slow start, the delay may be too short. With
a startup probe, liveness checks begin as soon as the container answers.",
    fix: Some(
        "Adds a startup probe that makes the liveness check and allows at least the same time. Removes the initial \
         delay.",
    ),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
    initialDelaySeconds: 120
",
    good: "
containers:
- name: app
  startupProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 16
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    check,
};

const LONG_DELAY: Seconds = Seconds(30);

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject
        .liveness_probes()
        .filter(|(container, probe)| probe.delay >= LONG_DELAY && container.probe(ProbeKind::Startup).is_none())
        .filter(|(container, _)| subject.can_hold(container, Field::StartupProbe))
        .map(|(container, probe)| {
            let message = format!(
                "The liveness probe waits {} after every start, even a quick one. A startup probe waits only as \
                 long as needed.",
                seconds(probe.delay)
            );
            let mut changes = fix::add_startup(subject, container, probe, kill_window(probe).most);
            changes.push(fix::set(container, Field::LivenessProbe, "", Timing::Delay.key(), Value::Null));
            Hit::new(container, Field::LivenessProbe, message).fixed_by(changes)
        })
        .collect()
}
