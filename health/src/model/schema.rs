//! Works out what the API server would prune from a custom resource, from the OpenAPI schema that it publishes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::limits::{Bar, Why};
use crate::{Field, Kind, Probe};

const PROBE_HANDLERS: [&str; 4] = ["httpGet", "tcpSocket", "grpc", "exec"];
const HOOK_HANDLERS: [&str; 3] = ["exec", "httpGet", "sleep"];

/// A setting and a key within it. A key of `None` means the whole setting.
pub(crate) type Part = (Field, Option<&'static str>);

#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Schema {
    pub(crate) dropped: Vec<Part>,
}

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    components: Components<'a>,
}

#[derive(Deserialize)]
struct Components<'a> {
    #[serde(borrow)]
    schemas: BTreeMap<String, &'a RawValue>,
}

impl Schema {
    /// Reads the OpenAPI v3 document of the kind's group and version. Returns `None` if it does not describe the kind.
    pub fn read(kind: Kind, document: &str) -> Option<Schema> {
        let facts = kind.facts();
        let group: Vec<&str> = facts.group.rsplit('.').collect();
        let name = format!("{}.{}.{}", group.join("."), facts.version, facts.name);
        let document: Document<'_> = serde_json::from_str(document).ok()?;
        Schema::of(kind, &serde_json::from_str(document.components.schemas.get(&name)?.get()).ok()?)
    }

    /// Finds the dropped settings in `root`, which is the schema of the whole object.
    pub fn of(kind: Kind, root: &Value) -> Option<Schema> {
        let custom = kind.facts().custom?;
        let keeps = |path: &str| keeps(root, path);
        let mut dropped = Vec::new();
        for field in Field::OF_CONTAINER {
            let lifecycle = if field.is_under_lifecycle() { "/lifecycle" } else { "" };
            let path = format!("{}{lifecycle}/{}", custom.container_path, field.key());
            let parts: Vec<&str> = match field {
                _ if field.is_hook() => HOOK_HANDLERS.into(),
                _ if field.has_handler() => PROBE_HANDLERS.into_iter().chain(Probe::number_keys()).collect(),
                _ => Vec::new(),
            };
            if keeps(&path) {
                let lacking = parts.into_iter().filter(|part| !keeps(&format!("{path}/{part}")));
                dropped.extend(lacking.map(|part| (field, Some(part))));
            } else {
                dropped.push((field, None));
            }
        }
        if !keeps(&format!("{}/{}", custom.pod_path, Field::Grace.key())) {
            dropped.push((Field::Grace, None));
        }
        Some(Schema { dropped })
    }

    /// Returns a bar for each dropped setting. With no `schema`, as for a file, the kind's released CRDs are assumed.
    pub(crate) fn bars(kind: Kind, schema: Option<&Schema>) -> Vec<Bar> {
        let Some(custom) = kind.facts().custom else { return Vec::new() };
        let whose = if schema.is_some() { "This cluster's" } else { "The released" };
        let bar = |&(field, part): &Part| {
            let name = part.map_or(field.key().to_owned(), |part| format!("{}.{part}", field.key()));
            let reason = format!(
                "{whose} {} CRD has no {name}, so the API server would drop it: a save looks fine and does nothing.",
                kind.title()
            );
            Bar { part: part.map(str::to_owned), ..Bar::new(field, Why::Dropped, reason) }
        };
        schema.map_or(custom.released_drops, |schema| &schema.dropped).iter().map(bar).collect()
    }
}

/// Returns whether the schema keeps the field at `path`. `*` in `path` stands for the items of a list.
fn keeps(root: &Value, path: &str) -> bool {
    let mut node = root;
    for step in path.split('/').skip(1) {
        let next = if step == "*" { &node["items"] } else { &node["properties"][step] };
        if next.is_null() {
            // An aggregated API, such as OpenShift's, refers to Kubernetes' own pod template.
            let is_reference = node["$ref"].is_string() || node["allOf"][0]["$ref"].is_string();
            return is_reference || node["x-kubernetes-preserve-unknown-fields"] == true;
        }
        node = next;
    }
    true
}
