use std::net::IpAddr;

use serde_json::Value;

use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::{Handler, Template};

pub(crate) const RULE: Rule = Rule {
    name: "loopback-host",
    severity: Severity::Error,
    summary: "A probe or hook connects to a loopback address, and the pod is not on the host network.",
    explanation: "\
The kubelet connects from the node, so `localhost` is the node and not the pod. If the server listens only on the
pod's loopback address, use an exec probe. Or make the server listen on the pod's address.",
    fix: Some("Removes `host`, so that the kubelet connects to the pod's address."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    httpGet: {host: 127.0.0.1, path: /healthz, port: 8080}
",
    good: "
containers:
- name: app
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.handlers().filter_map(|(container, field, handler)| {
        let host = host_that_is_the_node(&subject.template, handler)?;
        let message = format!(
            "The {} connects to `{host}`. For the kubelet, that address is the node and not the pod.",
            field.label()
        );
        let removal = fix::set(container, field, &format!("/{}", handler.key()?), "host", Value::Null);
        Some(Hit::new(container, field, message).fixed_by([removal]))
    });
    hits.collect()
}

/// The kubelet connects from the node, so a loopback host is the pod only if the pod is on the host network.
pub(crate) fn host_that_is_the_node<'a>(template: &Template, handler: &'a Handler) -> Option<&'a str> {
    handler.host().filter(|host| !template.host_network && is_loopback(host))
}

/// Returns whether `host` is a loopback address. A connection to the unspecified address also reaches the loopback.
pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}
