use serde_json::Value;

use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::{Field, Handler};

pub(crate) const RULE: Rule = Rule {
    name: "tcp-hook",
    severity: Severity::Error,
    summary: "A hook uses `tcpSocket`.",
    explanation: "\
The API server accepts such a hook, but the kubelet does not support it. The hook fails every time. When a postStart
hook fails, the kubelet kills the container.",
    fix: Some("Removes the hook."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  lifecycle:
    preStop:
      tcpSocket: {port: 8080}
",
    good: "
containers:
- name: app
  lifecycle:
    preStop:
      httpGet: {path: /drain, port: 8080}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hooks =
        subject.handlers().filter(|(_, field, handler)| field.is_hook() && matches!(handler, Handler::Tcp { .. }));
    // Istio turns such a hook into an HTTP call to its agent, which makes the connection.
    hooks
        .filter(|(container, field, _)| container.relay(*field).is_none())
        .map(|(container, field, _)| {
            let effect = if field == Field::PostStart {
                "The container is killed at every start."
            } else {
                "The hook does nothing."
            };
            let message = format!("The {} uses `tcpSocket`, which always fails. {effect}", field.label());
            Hit::new(container, field, message).fixed_by([fix::replace(container, field, Value::Null)])
        })
        .collect()
}
