//! Keeps the checks of an investigation with its workload, until the template changes or the failure ends.

use std::collections::BTreeMap;

use health::investigate::Step;
use health::record::checks::{Origin, ProbeInvestigation};
use health::{Key, Workload};

/// Each is of another pod, because pods can fail in different ways.
const PER_WORKLOAD: usize = 4;
/// Past this size of all workloads' checks together, the oldest investigation is dropped.
const MAX_BYTES: usize = 4 << 20;
/// An estimate of what a check needs besides its body.
const BYTES_PER_STEP: usize = 512;

#[derive(Default)]
pub(crate) struct Investigations(BTreeMap<Key, Vec<KeptInvestigation>>);

#[derive(Clone)]
pub(crate) struct KeptInvestigation {
    pub(crate) template: TemplateVersion,
    pub(crate) origin: Origin,
    pub(crate) steps: Vec<Step>,
    pub(crate) probes: Vec<ProbeInvestigation>,
}

#[derive(Clone, Eq, PartialEq)]
pub(crate) struct TemplateVersion {
    uid: String,
    hash: u64,
}

impl TemplateVersion {
    pub(crate) fn of(workload: &Workload) -> Self {
        Self { uid: workload.uid.clone(), hash: workload.template_hash }
    }

    fn is_of(&self, workload: &Workload) -> bool {
        self.hash == workload.template_hash && self.uid == workload.uid
    }
}

impl KeptInvestigation {
    fn bytes(&self) -> usize {
        self.steps.iter().map(|step| BYTES_PER_STEP + step.body.len()).sum()
    }
}

impl Investigations {
    /// It replaces an earlier investigation of the same pod. Returns the rows whose evidence has changed.
    pub(super) fn keep(&mut self, key: &Key, investigation: KeptInvestigation) -> Vec<Key> {
        let kept = self.0.entry(key.clone()).or_default();
        kept.retain(|known| known.origin.pod != investigation.origin.pod);
        kept.push(investigation);
        kept.drain(..kept.len().saturating_sub(PER_WORKLOAD));
        let mut changed = vec![key.clone()];
        while self.0.values().flatten().map(KeptInvestigation::bytes).sum::<usize>() > MAX_BYTES {
            let oldest = self.0.iter().filter_map(|(key, kept)| Some((kept.first()?.origin.at, key.clone()))).min();
            let Some((at, key)) = oldest else { break };
            self.retain(&key, |known| known.origin.at > at);
            changed.push(key);
        }
        changed
    }

    /// Returns the investigations of the workload's present template, oldest first.
    pub(crate) fn of<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = &'a KeptInvestigation> {
        self.0.get(&workload.key).into_iter().flatten().filter(|kept| kept.template.is_of(workload))
    }

    /// `failing` is the workload, if it exists and its failure goes on.
    pub(super) fn drop_outdated(&mut self, key: &Key, failing: Option<&Workload>) {
        self.retain(key, |kept| failing.is_some_and(|workload| kept.template.is_of(workload)));
    }

    fn retain(&mut self, key: &Key, keeps: impl Fn(&KeptInvestigation) -> bool) {
        let Some(kept) = self.0.get_mut(key) else { return };
        kept.retain(keeps);
        if kept.is_empty() {
            self.0.remove(key);
        }
    }
}
