use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::model::limits::Why;
use crate::{Field, Setting};

pub(crate) const RULE: Rule = Rule {
    name: "unsupported-field",
    severity: Severity::Error,
    summary: "The workload's owner drops or ignores the setting.",
    explanation: "\
The API server drops from a custom resource every field that its CRD does not list. It still reports success.
Knative's released CRDs drop a probe's grace period, and Clowder's drop a startup probe. Knative also allows no
hooks. Clowder ignores the hooks and the grace period of a job. On a cluster, the rule uses that cluster's own CRDs.
For a file, it uses the released CRDs.",
    fix: None,
    needs: Needs::CustomOwner,
    bad: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz}
    terminationGracePeriodSeconds: 10
",
    good: "
timeoutSeconds: 60
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    if subject.limits.bars.is_empty() {
        return Vec::new();
    }
    let of_containers = subject.template.containers.iter().flat_map(|container| {
        Field::OF_CONTAINER.map(|field| (Some(container.name.as_str()), field, container.setting(field)))
    });
    let settings = of_containers.chain([(None, Field::Grace, subject.template.grace.as_ref())]);
    let hits = settings.filter_map(|(container, field, setting): (_, _, Option<&Setting>)| {
        let bar = subject.limits.bar(container, field, &setting?.value()).filter(|bar| bar.why != Why::Elsewhere)?;
        let what = if bar.part.is_some() { "A part of the" } else { "The" };
        let message = format!("{what} {} has no effect. {}", field.label(), bar.reason);
        Some(Hit::at(container, field, message))
    });
    hits.collect()
}
