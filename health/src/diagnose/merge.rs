//! Makes one diagnosis of a trouble that many pods have.

use std::collections::{BTreeMap, BTreeSet};

use super::troubles::Trouble;
use super::{Cause, Diagnosis, choose, with_output, wording};
use crate::{Evidence, ObservedPod};

/// The cause, the container and the symptom. Diagnoses that differ in none of them are one.
type Identity = (Cause, Option<String>, Option<String>);

#[derive(Default)]
pub(super) struct Merged<'a>(BTreeMap<Identity, Entry<'a>>);

struct Entry<'a> {
    diagnosis: Diagnosis,
    is_outdated: bool,
    pods: BTreeSet<&'a str>,
}

impl<'a> Merged<'a> {
    /// Probes that fail alike are explained together, because the number of their pods is a fact too.
    pub(super) fn of_troubles(
        evidence: &'a Evidence<'a>,
        troubles: impl Iterator<Item = (&'a ObservedPod<'a>, Trouble<'a>)>,
    ) -> Self {
        let mut groups: Vec<(Trouble<'a>, Vec<&ObservedPod<'a>>)> = Vec::new();
        let mut places = BTreeMap::new();
        for (observed, trouble) in troubles {
            let place = trouble.probe().map(|facts| *places.entry(facts.likeness()).or_insert(groups.len()));
            match (place.and_then(|place| groups.get_mut(place)), &trouble) {
                (Some((Trouble::Probe(first), pods)), Trouble::Probe(alike)) => {
                    first.count_in(alike);
                    pods.push(observed);
                }
                _ => groups.push((trouble, vec![observed])),
            }
        }
        let mut merged = Merged::default();
        for (trouble, pods) in groups {
            let (diagnosis, has_output) = match trouble {
                Trouble::Probe(facts) => (choose::explain(*facts), true),
                Trouble::Other(diagnosis) => (*diagnosis, false),
            };
            let is_new = !merged.0.contains_key(&identity(&diagnosis));
            match pods.first().filter(|_| is_new) {
                Some(first) => {
                    let diagnosis = if has_output { diagnosis } else { with_output::add(diagnosis, evidence, first) };
                    merged.add(&pods, wording::with_release(diagnosis, evidence, first));
                }
                None => merged.add(&pods, diagnosis),
            }
        }
        merged
    }

    /// The first diagnosis of its kind stays, and the later ones add their pods.
    pub(super) fn add(&mut self, pods: &[&'a ObservedPod<'a>], diagnosis: Diagnosis) {
        let Some(first) = pods.first() else { return };
        let since = diagnosis.since;
        let entry = self.0.entry(identity(&diagnosis)).or_insert_with(|| Entry {
            diagnosis: Diagnosis { pod: Some(first.pod.name.clone()), ..diagnosis },
            is_outdated: first.outdated,
            pods: BTreeSet::new(),
        });
        entry.pods.extend(pods.iter().map(|observed| observed.pod.name.as_str()));
        entry.diagnosis.pods = u32::try_from(entry.pods.len()).unwrap_or(u32::MAX);
        entry.diagnosis.since = entry.diagnosis.since.into_iter().chain(since).min();
    }

    /// Adds diagnoses that name no pod, because it may not exist.
    pub(super) fn add_for_workload(&mut self, diagnoses: impl IntoIterator<Item = Diagnosis>) {
        for diagnosis in diagnoses {
            let pods = diagnosis.pods;
            (self.0.entry(identity(&diagnosis)))
                .and_modify(|known| known.diagnosis.pods = known.diagnosis.pods.saturating_add(pods))
                .or_insert(Entry { diagnosis, is_outdated: false, pods: BTreeSet::new() });
        }
    }

    /// Problems of the current template come first, because outdated pods will be replaced. Root causes come next.
    pub(super) fn in_order(self) -> Vec<Diagnosis> {
        let mut entries: Vec<Entry<'_>> = self.0.into_values().collect();
        entries.sort_by_key(|entry| entry.is_outdated);
        entries.into_iter().map(|entry| entry.diagnosis).collect()
    }
}

fn identity(diagnosis: &Diagnosis) -> Identity {
    (diagnosis.cause, diagnosis.container.clone(), diagnosis.symptom.clone())
}

/// A hook that outlasts the grace period fails, and gets its container killed. Two diagnoses of a stop with one fix are
/// one fault, and the later one says more.
pub(super) fn without_repeated_fixes(diagnoses: Vec<Diagnosis>) -> Vec<Diagnosis> {
    let mut kept: Vec<Diagnosis> = Vec::new();
    for diagnosis in diagnoses {
        let is_repeated = |earlier: &Diagnosis| {
            let is_of_same_stop = earlier.cause.traits().is_about_past_stop && earlier.container == diagnosis.container;
            is_of_same_stop && earlier.fix.is_some() && earlier.fix == diagnosis.fix
        };
        kept.retain(|earlier| !is_repeated(earlier));
        kept.push(diagnosis);
    }
    kept
}
