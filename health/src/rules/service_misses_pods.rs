use super::{Hit, Needs, Rule, RuleInput, ServiceSpot, Severity};
use crate::model::service::{Miss, MissedPods};
use crate::text::words::code;

pub(crate) const RULE: Rule = Rule {
    name: "service-misses-pods",
    severity: Severity::Warning,
    summary: "A Service selects no workload, and is plainly meant for this one.",
    explanation: "\
Such a Service has no endpoints, so every request to it fails while the pods are ready. A Service is meant for the
workload that has its name. It is also meant for a workload with no other Service, if one label differs, the ports fit,
and the names or the values are alike. The rule ignores labels that a controller or an operator may give to the pods,
such as `role` or `statefulset.kubernetes.io/pod-name`. It also ignores the idle Service of a canary or blue-green
release, and a Service with `publishNotReadyAddresses`.",
    fix: None,
    needs: Needs::Survey,
    bad: "
selector: {app: carts}
ports: [{port: 80, targetPort: http}]
",
    good: "
selector: {app: cart}
ports: [{port: 80, targetPort: http}]
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.service_misses.iter().filter_map(|(service, miss)| {
        let Miss::Pods(MissedPods { key, wanted, found, .. }) = miss else { return None };
        let label = |value: &str| code(&format!("{key}: {value}"));
        let has = found.as_deref().map_or_else(|| format!("no label {}", code(key)), label);
        let message = format!(
            "Service {} selects no workload, so its requests fail. Its selector has {}. These pods have {has}.",
            code(service),
            label(wanted)
        );
        let path = ["spec", "selector", key].map(str::to_owned).into();
        Some(Hit::in_service(ServiceSpot { name: service.clone(), path, can_be_tested: false }, message))
    });
    hits.collect()
}
