//! The snapshot format: a list of trimmed, redacted Kubernetes objects, with when and of what it was taken.
//!
//! Version 1 must open in every later release. Add optional keys freely, and never change what one means.

mod event;
mod trim;

use health::view::Counters;
use health::{Field, Time};
use serde::{Deserialize, Serialize};

pub use self::event::event;
pub use self::trim::Trimmer;
use crate::index::{Resource, WatchTarget};
use crate::manifest::{Fault, YamlNode};

const VERSION: u64 = 1;
const API_VERSION: &str = "probescope/v1";
const KIND: &str = "Snapshot";
/// The key of a pod under which its readiness changes and counters are kept.
pub const HISTORY: &str = "history";

/// What is written after the items, since only then is it known.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub probescope: String,
    pub cluster: String,
    pub time: Time,
    #[serde(default)]
    pub simulated: bool,
    /// Empty for all of them.
    pub namespaces: Vec<String>,
    /// Such as `lacks=readiness`. With any, it holds only the workloads that matched.
    #[serde(default)]
    pub filters: Vec<String>,
    /// The house policy, by the names of the fields.
    #[serde(default)]
    pub required: Vec<String>,
    /// The lists that were read to their end. Of any other, the absence of items means nothing.
    pub lists: Vec<List>,
    pub unread: Vec<String>,
    #[serde(default)]
    pub counters_read: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List {
    api_version: String,
    kind: String,
    namespace: Option<String>,
}

pub fn is_snapshot(api_version: &str, kind: &str) -> bool {
    kind == KIND && api_version.starts_with("probescope/")
}

/// For text that does not parse. `apiVersion` stays the first key when a tool indents the file or sorts its keys.
pub fn starts_like_one(text: &str) -> bool {
    const START: &str = "apiVersion:probescope/";
    let words = text.chars().filter(|character| !character.is_whitespace() && !"{\"'-".contains(*character));
    words.take(START.len()).eq(START.chars())
}

/// All that comes before the first item.
pub fn opening() -> String {
    format!(r#"{{"apiVersion":"{API_VERSION}","kind":"{KIND}","version":{VERSION},"items":["#)
}

impl Header {
    pub fn read(node: &YamlNode) -> Result<Header, Fault> {
        let fault = |message: String| Fault { line: None, message };
        match node.get("version").and_then(YamlNode::spelt).and_then(|version| version.parse::<u64>().ok()) {
            Some(version) if version > VERSION => {
                Err(fault(format!("This snapshot is of version {version}, which needs a newer probescope.")))
            }
            _ => serde_json::from_str(&node.json())
                .map_err(|_| fault("This snapshot is incomplete: it lacks its cluster, time or scope.".to_owned())),
        }
    }

    /// All that comes after the last item.
    pub fn closing(&self) -> String {
        let object = serde_json::to_string(self).unwrap_or_default();
        format!("\n],{}\n", object.trim_start_matches('{'))
    }

    /// A kind that this version does not know is passed over.
    pub fn watches(&self) -> Vec<WatchTarget> {
        let target = |list: &List| {
            Some(WatchTarget {
                resource: Resource::of_object(&list.api_version, &list.kind)?,
                namespace: list.namespace.clone(),
            })
        };
        self.lists.iter().filter_map(target).collect()
    }

    /// A setting that this version does not know is passed over.
    pub fn required(&self) -> impl Iterator<Item = Field> {
        self.required.iter().filter_map(|key| Field::parse(key))
    }

    /// A workload that did not match must not pass for one that did not exist.
    pub fn filter_note(&self) -> Option<String> {
        let filters = self.filters.join(" and ");
        (!filters.is_empty()).then(|| format!("The snapshot holds only the workloads where {filters}."))
    }

    pub fn counters(&self) -> Counters {
        let note = (!self.counters_read).then(|| "The snapshot holds no counters from the kubelets.".to_owned());
        Counters { read: self.counters_read, note }
    }
}

impl From<WatchTarget> for List {
    fn from(WatchTarget { resource, namespace }: WatchTarget) -> List {
        List { api_version: resource.api().0, kind: resource.kind_name().to_owned(), namespace }
    }
}
