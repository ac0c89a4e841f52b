//! Reads a workload's earlier templates on request, because the index does not keep them.

use std::time::Duration;

use health::model::archive::Archive;
use health::view::Access;
use health::view::revision::{Revision, credit, revisions};
use health::{Key, Workload, parse};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Authorized, ServiceError};
use crate::cluster::{Lookup, Pick};
use crate::index::Resource;

/// An open page asks the cluster no more often than this.
const MIN_INTERVAL: Duration = Duration::from_secs(2);
/// Nothing announces a change of rights, or the deletion of a ControllerRevision.
const MAX_AGE: Duration = Duration::from_secs(30);

/// The revisions on one open page. They are read again when they may have changed, or could not be read.
#[derive(Default)]
pub(crate) struct Followed(Mutex<Option<Reading>>);

struct Reading {
    at: Instant,
    basis: Basis,
    result: Result<Vec<Revision>, ServiceError>,
}

/// What the index knows that bears on the revisions: the workload, its number of ReplicaSets, and the caller's access.
type Basis = (Workload, usize, Access);

impl Followed {
    pub(crate) async fn list(&self, authorized: &Authorized, key: &Key) -> Result<Vec<Revision>, ServiceError> {
        let access = authorized.access(key).await;
        let basis = authorized.with_evidence(key, |evidence| {
            (evidence.workload.clone(), evidence.pod_owners.len() + evidence.retired.len(), access)
        })?;
        let mut last = self.0.lock().await;
        let is_current = |last: &&Reading| {
            let is_settled = last.basis == basis && !matches!(last.result, Err(ServiceError::Unavailable(_)));
            last.basis.2 == access && last.at.elapsed() < if is_settled { MAX_AGE } else { MIN_INTERVAL }
        };
        if let Some(current) = last.as_ref().filter(is_current) {
            return current.result.clone();
        }
        let result = list(authorized, key).await;
        last.insert(Reading { at: Instant::now(), basis, result }).result.clone()
    }
}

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
    let mut found = revisions(&workload, &kept, authorized.access(key).await);
    let sees_events = authorized.may_list(Resource::Event, &key.namespace);
    credit(&mut found, &authorized.backend.store.read(|index| index.activity.changes_of(key, sees_events)));
    Ok(found)
}

fn label_selector(object: &Value) -> String {
    let labels = object["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
    labels.filter_map(|(name, value)| Some(format!("{name}={}", value.as_str()?))).collect::<Vec<_>>().join(",")
}
