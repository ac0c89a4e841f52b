use super::loopback_host::is_loopback;
use super::{Hit, Needs, Rule, RuleInput, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "probe-host",
    severity: Severity::Warning,
    summary: "A probe or hook sets `host`.",
    explanation: "\
From Kubernetes 1.34, the baseline and restricted Pod Security levels refuse such a pod. The API server still accepts
the template, so the rollout gets stuck. To choose a virtual host, set a `Host` header. The rule ignores pods on the
host network, because those levels refuse them anyway.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    httpGet: {host: shop.example.com, path: /healthz, port: 8080}
",
    good: "
containers:
- name: app
  readinessProbe:
    httpGet:
      path: /healthz
      port: 8080
      httpHeaders: [{name: Host, value: shop.example.com}]
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let dials_elsewhere = |host: &str| !subject.template.host_network && !is_loopback(host);
    subject
        .handlers()
        .filter(|(_, _, handler)| handler.host().is_some_and(dials_elsewhere))
        .map(|(container, field, _)| {
            // The message does not quote the host, because a URL that was pasted there may contain a login.
            let message = format!(
                "The {} sets `host`. From Kubernetes 1.34, the baseline Pod Security level refuses such a pod.",
                field.label()
            );
            Hit::new(container, field, message)
        })
        .collect()
}
