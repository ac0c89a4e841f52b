//! Defines the snapshot format: a list of trimmed, redacted Kubernetes objects, with the time and scope of the
//! snapshot.
//!
//! Version 1 must open in every later release. You may add optional keys, but never change the meaning of a key.

mod event;
mod trim;

use health::rules::Policy;
use health::view::Counters;
use health::view::report::{Extent, Scope};
use health::{Field, Time};
use serde::{Deserialize, Serialize};

pub(crate) use self::event::event;
pub use self::trim::Trimmer;
use crate::index::{Resource, WatchTarget};
use crate::manifest::{Fault, YamlNode};

const VERSION: u64 = 1;
const API_VERSION: &str = "probescope/v1";
const KIND: &str = "Snapshot";
/// The key under which a pod's readiness changes and counters are saved.
pub(crate) const HISTORY: &str = "history";
/// The key under which a workload's deleted pods are saved.
pub(crate) const PAST_PODS: &str = "pastPods";
/// The key under which the stops of a workload's deleted pods are saved.
pub(crate) const STOPS: &str = "stops";
/// The key under which a custom resource names those of its workloads that matched the filters.
pub(crate) const ENTRIES: &str = "entries";

/// The metadata of a snapshot. It is written after the items, because it is not known until then.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub(crate) probescope: String,
    pub(crate) cluster: String,
    pub(crate) time: Time,
    #[serde(default)]
    pub(crate) simulated: bool,
    /// An empty list means all namespaces.
    pub(crate) namespaces: Vec<String>,
    /// The filters, such as `lacks=readiness`. If there are any, the snapshot holds only the workloads that matched.
    #[serde(default)]
    pub(crate) filters: Vec<String>,
    /// The field names of the required settings (`--require`).
    #[serde(default)]
    pub(crate) required: Vec<String>,
    /// The rest of the policy, as far as it is about the saved workloads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) policy: Option<Policy>,
    /// The lists that were read completely. In any other list, a missing item may still exist in the cluster.
    pub(crate) lists: Vec<List>,
    pub(crate) unread: Vec<String>,
    #[serde(default)]
    pub(crate) counters_read: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct List {
    api_version: String,
    kind: String,
    namespace: Option<String>,
}

pub(crate) fn is_snapshot(api_version: &str, kind: &str) -> bool {
    kind == KIND && api_version.starts_with("probescope/")
}

/// Returns whether text that cannot be parsed starts like a snapshot. `apiVersion` stays the first key even when a tool
/// indents the file or sorts its keys.
pub(crate) fn starts_like_one(text: &str) -> bool {
    const START: &str = "apiVersion:probescope/";
    let words = text.chars().filter(|character| !character.is_whitespace() && !"{\"'-".contains(*character));
    words.take(START.len()).eq(START.chars())
}

/// Returns the text that comes before the first item.
pub(crate) fn opening() -> String {
    format!(r#"{{"apiVersion":"{API_VERSION}","kind":"{KIND}","version":{VERSION},"items":["#)
}

impl Header {
    pub(crate) fn read(node: &YamlNode) -> Result<Header, Fault> {
        let fault = |message: String| Fault { line: None, message };
        match node.get("version").and_then(YamlNode::spelt).and_then(|version| version.parse::<u64>().ok()) {
            Some(version) if version > VERSION => {
                Err(fault(format!("This snapshot is of version {version}, which needs a newer probescope.")))
            }
            _ => serde_json::from_str(&node.json())
                .map_err(|_| fault("This snapshot is incomplete: it lacks its cluster, time or scope.".to_owned())),
        }
    }

    /// Returns the text that comes after the last item.
    pub(crate) fn closing(&self) -> String {
        let object = serde_json::to_string(self).unwrap_or_default();
        format!("\n],{}\n", object.trim_start_matches('{'))
    }

    /// Returns the complete lists. A kind that this version does not know is skipped.
    pub(crate) fn watches(&self) -> Vec<WatchTarget> {
        let target = |list: &List| {
            Some(WatchTarget {
                resource: Resource::of_object(&list.api_version, &list.kind)?,
                namespace: list.namespace.clone(),
            })
        };
        self.lists.iter().filter_map(target).collect()
    }

    /// Returns the policy. A required setting that this version does not know is skipped.
    pub(crate) fn policy(&self) -> Policy {
        let required = self.required.iter().filter_map(|key| Field::parse(key)).collect();
        Policy { required, ..self.policy.clone().unwrap_or_default() }
    }

    /// Returns a note about the filters, so that nobody thinks that a filtered-out workload did not exist.
    pub(crate) fn filter_note(&self) -> Option<String> {
        let filters = self.filters.join(" and ");
        (!filters.is_empty()).then(|| format!("The snapshot holds only the workloads where {filters}."))
    }

    /// Returns what is read of the snapshot if only the namespaces in `asked` are wanted. An empty list means all.
    pub(crate) fn extent(&self, asked: &[String]) -> Extent {
        let is_held = |name: &&String| self.namespaces.is_empty() || self.namespaces.contains(name);
        let narrowed: Vec<String> = asked.iter().filter(is_held).cloned().collect();
        let namespaces = if narrowed.is_empty() { self.namespaces.clone() } else { narrowed };
        let scope = Scope { namespaces, paths: Vec::new(), filters: self.filters.clone(), simulated: self.simulated };
        Extent { cluster: Some(self.cluster.clone()), time: Some(self.time), scope }
    }

    pub(crate) fn counters(&self) -> Counters {
        let note = (!self.counters_read).then(|| "The snapshot holds no counters from the kubelets.".to_owned());
        Counters { read: self.counters_read, note }
    }
}

impl From<WatchTarget> for List {
    fn from(WatchTarget { resource, namespace }: WatchTarget) -> List {
        List { api_version: resource.api().0, kind: resource.kind_name().to_owned(), namespace }
    }
}
