//! Finds the workload that a Service is plainly meant for, if it selects none. In a doubt there is no answer.

use std::collections::HashMap;
use std::sync::Arc;

use super::ports::Backend;
use super::{MissedPods, Service};
use crate::model::app_protocol;
use crate::{Template, Workload};

/// A program or a controller sets a label with one of these words on the pods, so the template does not tell.
const CHANGING_WORDS: [&str; 13] = [
    "role", "leader", "active", "primary", "master", "standby", "state", "status", "ready", "mode", "hash", "pod",
    "index",
];
/// These labels tell two releases of one application apart. The other release may be away on purpose.
const RELEASE_WORDS: [&str; 9] =
    ["version", "track", "color", "colour", "slot", "canary", "variant", "revision", "stage"];
/// Only a template gives these labels. The pods may get any other one later.
const FIXED_KEYS: [&str; 13] = [
    "app",
    "name",
    "run",
    "k8s-app",
    "component",
    "tier",
    "release",
    "service",
    "version",
    "app.kubernetes.io/name",
    "app.kubernetes.io/instance",
    "app.kubernetes.io/component",
    "app.kubernetes.io/version",
];
const KIND_SUFFIXES: [&str; 4] = ["-service", "-svc", "-deployment", "-deploy"];
/// The search among workloads of another name stops after this many comparisons in one survey.
const MAX_COMPARISONS: usize = 20_000;

/// Each workload comes with its position in the survey.
#[derive(Default)]
pub(super) struct Candidates<'a> {
    by_name: HashMap<(&'a str, &'a str), Vec<(usize, &'a Workload)>>,
    without_service: HashMap<&'a str, Vec<(usize, &'a Workload)>>,
    comparisons: usize,
}

impl<'a> Candidates<'a> {
    pub(super) fn add(&mut self, position: usize, workload: &'a Workload, has_service: bool) {
        if workload.labels.is_empty() || workload.key.kind.facts().runs_to_completion {
            return;
        }
        let namespace = workload.key.namespace.as_str();
        self.by_name.entry((namespace, stem(workload.key.own_name()))).or_default().push((position, workload));
        if !has_service {
            self.without_service.entry(namespace).or_default().push((position, workload));
        }
    }

    pub(super) fn meant_by(
        &mut self,
        service: &'a Service,
        is_near: impl Fn(usize) -> bool,
        pod_templates: &mut dyn FnMut(&Workload) -> Vec<Arc<Template>>,
    ) -> Option<MissedPods> {
        let near = |listed: Option<&Vec<(usize, &'a Workload)>>| -> Vec<&'a Workload> {
            listed.into_iter().flatten().filter(|(position, _)| is_near(*position)).map(|(_, it)| *it).collect()
        };
        let mut meant = near(self.by_name.get(&(&service.namespace, stem(&service.name))));
        if meant.is_empty() {
            let others = self.without_service.get(service.namespace.as_str());
            self.comparisons += others.map_or(0, Vec::len);
            meant = near(others.filter(|_| self.comparisons <= MAX_COMPARISONS));
            meant.retain(|workload| differs_in_one_label(service, workload, pod_templates));
        }
        let [workload] = meant[..] else { return None };
        let differences = Vec::from_iter(differences(service, workload));
        let Difference { key, wanted, found } = differences.first()?;
        differences.iter().all(|difference| difference.is_lasting(workload)).then(|| MissedPods {
            meant_for: workload.key.clone(),
            key: (*key).to_owned(),
            wanted: (*wanted).to_owned(),
            found: found.map(str::to_owned),
        })
    }
}

/// A label of the selector that the pod template does not have.
struct Difference<'a> {
    key: &'a str,
    wanted: &'a str,
    found: Option<&'a str>,
}

fn differences<'a>(service: &'a Service, workload: &'a Workload) -> impl Iterator<Item = Difference<'a>> {
    let all = service.selector.pairs().map(|(key, wanted)| Difference { key, wanted, found: workload.labels.get(key) });
    all.filter(|label| label.found != Some(label.wanted))
}

impl Difference<'_> {
    fn has_word(&self, words: &[&str]) -> bool {
        app_protocol::words(&self.key.to_ascii_lowercase()).any(|word| words.contains(&word))
    }

    /// Returns whether the running pods are sure to differ too.
    fn is_lasting(&self, workload: &Workload) -> bool {
        let has_variable = [self.wanted, self.found.unwrap_or_default()].iter().any(|value| value.contains(['$', '{']));
        let is_misspelt = || workload.labels.pairs().any(|(key, value)| value == self.wanted && is_typo(key, self.key));
        !has_variable
            && !self.has_word(&CHANGING_WORDS)
            && (self.found.is_some() || FIXED_KEYS.contains(&self.key) || is_misspelt())
    }
}

/// Any two applications differ in the label `app`. So the ports must fit too, and the names or values must be alike.
fn differs_in_one_label(
    service: &Service,
    workload: &Workload,
    pod_templates: &mut dyn FnMut(&Workload) -> Vec<Arc<Template>>,
) -> bool {
    let mut differences = differences(service, workload);
    let (Some(difference), None) = (differences.next(), differences.next()) else { return false };
    let backend = Backend { workload, pods: Vec::new() };
    if service.ports.is_empty() || !service.ports.iter().all(|port| backend.is_known_to_serve(port)) {
        return false;
    }
    let (own, its) = (stem(&service.name), stem(workload.key.own_name()));
    if difference.has_word(&RELEASE_WORDS) {
        // Files may hold only one of the releases, so the pods must be seen.
        return extends(its, own) && !pod_templates(workload).is_empty();
    }
    let has_shared_label = service.selector.pairs().count() > 1;
    difference.found.is_some_and(|found| is_typo(found, difference.wanted))
        || (has_shared_label && (extends(own, its) || extends(its, own)) && !names_other_part(own, &difference))
}

/// Returns whether the Service is named for a part of the application that is absent, as `shop-cache` is.
fn names_other_part(service: &str, difference: &Difference<'_>) -> bool {
    service.contains('-') && service.ends_with(difference.wanted.rsplit('-').next().unwrap_or_default())
}

fn stem(name: &str) -> &str {
    KIND_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

fn extends(longer: &str, shorter: &str) -> bool {
    longer.strip_prefix(shorter).is_some_and(|rest| rest.starts_with('-'))
}

/// Names that differ in a number or in a last lone letter, as `shard-1` and `zone-a` do, are of siblings.
fn is_typo(one: &str, other: &str) -> bool {
    const MAX_LENGTH: usize = 63;
    let letters =
        |text: &str| app_protocol::words(&text.to_ascii_lowercase()).filter(|word| word.len() > 1).collect::<String>();
    let numbers = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    if one.len().max(other.len()) > MAX_LENGTH || numbers(one) != numbers(other) {
        return false;
    }
    match strsim::osa_distance(&letters(one), &letters(other)) {
        0 => one.replace(['-', '_', '.'], "").eq_ignore_ascii_case(&other.replace(['-', '_', '.'], "")),
        1 => one.len().max(other.len()) > 3,
        _ => false,
    }
}
