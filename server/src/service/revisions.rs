//! Reads a workload's earlier templates on request, because the index does not keep them.

use health::model::archive::Archive;
use health::view::revision::{Revision, revisions};
use health::{Key, parse};
use serde_json::Value;

use super::{Authorized, ServiceError};
use crate::cluster::{Lookup, Pick};

/// Returns the revisions, newest first. The list is empty for a kind that keeps no revisions.
pub async fn list(authorized: &Authorized, key: &Key) -> Result<Vec<Revision>, ServiceError> {
    let workload = authorized.with_evidence(key, |evidence| evidence.workload.clone())?;
    let Some(archive) = Archive::of(key.kind) else { return Ok(Vec::new()) };
    // The object's selector only narrows the list, so this still works for a caller who may not get the object.
    let object = authorized.cluster.get(key).await.unwrap_or_default();
    // `workload.uid` belongs to the object that holds the template, which can be a different object.
    let owner = object["metadata"]["uid"].as_str().unwrap_or(&workload.uid);
    let lookup = Lookup {
        api_version: "apps/v1",
        plural: archive.plural(),
        namespace: Some(key.namespace.clone()),
        pick: Pick::Labels(label_selector(&object)),
    };
    let mut kept = Vec::new();
    for json in authorized.cluster.find(&lookup).await? {
        let read = parse::revision(&json, owner);
        kept.extend(read.map_err(|error| ServiceError::invalid(format!("A revision cannot be read: {error}.")))?);
    }
    Ok(revisions(&workload, &kept, authorized.access(key).await))
}

fn label_selector(object: &Value) -> String {
    let labels = object["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
    labels.filter_map(|(name, value)| Some(format!("{name}={}", value.as_str()?))).collect::<Vec<_>>().join(",")
}
