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

#[cfg(test)]
mod tests {
    use health::probe_check::Obstacle;
    use health::{Kind, Time};

    use super::*;

    fn key(name: &str) -> Key {
        Key { namespace: "shop".to_owned(), kind: Kind::Deployment, name: name.to_owned() }
    }

    fn investigation(pod: &str, at: i64, body_bytes: usize) -> KeptInvestigation {
        let step = Step { body: "x".repeat(body_bytes), ..Step::not_sent(pod, "app", &Obstacle(String::new())) };
        KeptInvestigation {
            template: TemplateVersion { uid: String::new(), hash: 0 },
            origin: Origin { pod: pod.to_owned(), at: Time(at), user: None },
            steps: vec![step],
            probes: Vec::new(),
        }
    }

    fn times(kept: &Investigations) -> Vec<i64> {
        kept.0.values().flatten().map(|kept| kept.origin.at.0).collect()
    }

    #[test]
    fn a_workload_keeps_the_last_investigation_of_each_of_its_last_pods() {
        let mut kept = Investigations::default();
        for (at, pod) in (1..).zip(["a", "b", "c", "d", "e", "c"]) {
            kept.keep(&key("cart"), investigation(pod, at, 0));
        }
        assert_eq!(times(&kept), [2, 4, 5, 6]);
    }

    #[test]
    fn past_the_limit_of_bytes_the_oldest_goes_and_its_row_is_assessed_again() {
        let mut kept = Investigations::default();
        let mut add = |name: &str, at: i64| kept.keep(&key(name), investigation("pod", at, MAX_BYTES / 3));
        assert_eq!([add("b", 1), add("a", 2)], [[key("b")], [key("a")]]);
        assert_eq!(add("c", 3), [key("c"), key("b")]);
        assert_eq!(times(&kept), [2, 3]);
    }
}
