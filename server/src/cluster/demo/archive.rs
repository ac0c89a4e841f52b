//! Keeps the ReplicaSets or ControllerRevisions of one simulated workload.

use anyhow::Result;
use health::model::archive::Archive;
use health::{Kind, Seconds, Time, Workload, parse};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api_server;
use super::controller::letters;
use crate::index::{Index, Resource, SlimObject};

/// The number of revisions that are kept: the default `revisionHistoryLimit`, plus the current revision.
const KEPT: usize = 11;
const NUMBER: &str = "deployment.kubernetes.io/revision";
const EARLIER_NUMBERS: &str = "deployment.kubernetes.io/revision-history";

/// An entry of a manifest's `earlier` list. It describes a revision from before the demo started.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Earlier {
    hours_ago: Seconds,
    /// The JSON patch that turns the manifest into this revision.
    patch: Vec<Value>,
}

#[derive(Default)]
pub(crate) struct Revisions {
    /// The revisions, oldest first.
    objects: Vec<Value>,
    count: i64,
}

impl Revisions {
    /// Removes `earlier` from the manifest, and records its entries as revisions.
    pub(crate) fn seeded(kind: Kind, manifest: &mut Value, now: Time) -> Result<Self> {
        let mut revisions = Self::default();
        for earlier in serde_json::from_value::<Option<Vec<Earlier>>>(manifest["earlier"].take())?.unwrap_or_default() {
            let object = api_server::patched(kind, manifest, &earlier.patch)?;
            revisions.record(&object, &parse::workload(kind, &object.to_string())?, now - earlier.hours_ago * 3_600);
        }
        Ok(revisions)
    }

    pub(crate) fn record(&mut self, object: &Value, workload: &Workload, now: Time) {
        let key = &workload.key;
        let name = format!("{}-{}", key.name, letters(workload.template_hash, 8));
        let is_this = |kept: &Value| kept["metadata"]["name"] == name;
        let Some(archive) = Archive::of(key.kind).filter(|_| !self.objects.last().is_some_and(is_this)) else { return };
        self.count += 1;
        let owner = json!({
            "apiVersion": key.kind.api_version(), "kind": key.kind.name(), "name": key.name, "uid": workload.uid, "controller": true,
        });
        let metadata = json!({"name": name, "namespace": key.namespace, "uid": name, "creationTimestamp": now, "ownerReferences": [owner]});
        let spec = json!({"template": object.pointer(key.kind.facts().template)});
        let mut kept = match self.objects.iter().position(is_this) {
            Some(place) => self.objects.remove(place),
            None if archive == Archive::ReplicaSets => json!({"metadata": metadata, "spec": spec}),
            None => json!({"metadata": metadata, "data": {"spec": spec}}),
        };
        if archive == Archive::ReplicaSets {
            let notes = &mut kept["metadata"]["annotations"];
            let earlier: Vec<&str> =
                [EARLIER_NUMBERS, NUMBER].iter().filter_map(|annotation| notes[annotation].as_str()).collect();
            *notes = json!({EARLIER_NUMBERS: earlier.join(","), NUMBER: self.count.to_string()});
        } else {
            kept["revision"] = self.count.into();
        }
        self.objects.push(kept);
    }

    /// Adds the ReplicaSets to the index, because the index of a real cluster watches them too.
    pub(crate) fn publish(&mut self, now: Time, index: &mut Index) {
        let resource = Resource::Workload(Kind::ReplicaSet);
        for old in self.objects.drain(..self.objects.len().saturating_sub(KEPT)) {
            let text = |field: &str| old["metadata"][field].as_str().unwrap_or_default();
            index.objects.remove(resource, text("namespace"), text("name"), now);
        }
        for kept in self.objects.iter().filter(|kept| kept.get("spec").is_some()) {
            index.apply(SlimObject::read(resource, &kept.to_string()), now);
        }
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = String> {
        self.objects.iter().map(Value::to_string)
    }
}
