//! Lists pods by name, because Prometheus identifies them that way.

use std::collections::HashSet;

use health::prometheus_history::ChartedWorkload;
use health::{Evidence, Key};

use super::Index;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct PodName {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

pub(crate) fn probed_pods_in(index: &Index, namespace: &str) -> Vec<PodName> {
    named(namespace, index.objects.namespace(namespace).into_iter().flat_map(|space| space.pods().probed()))
}

pub(crate) fn probed_pods_of(index: &Index, key: &Key) -> Vec<PodName> {
    named(&key.namespace, index.rows.probed_pods(key))
}

/// Returns the subject of a history query: the workload of `evidence`, and the neighbours whose pods must be left out.
pub(crate) fn trend_subject(index: &Index, evidence: &Evidence<'_>) -> ChartedWorkload {
    let key = &evidence.workload.key;
    let neighbours = index.rows.in_namespace(&key.namespace).map(|(key, _)| key).filter(|other| *other != key);
    let own: HashSet<&str> = evidence.pods().iter().map(|observed| observed.pod.name.as_str()).collect();
    let pods = index.objects.namespace(&key.namespace).into_iter().flat_map(|space| space.pods().names());
    ChartedWorkload::new(evidence, neighbours, pods.filter(|name| !own.contains(name)))
}

fn named<'a>(namespace: &str, pods: impl Iterator<Item = &'a str>) -> Vec<PodName> {
    pods.map(|name| PodName { namespace: namespace.to_owned(), name: name.to_owned() }).collect()
}
