//! Reads the object that holds a workload's template from the cluster. It holds env values, so it is never shown.

use health::ownership::Bookkeeping;
use health::{Change, Key, Kind, Workload, parse};
use serde_json::Value;

use super::{Authorized, ServiceError};

pub(super) fn bookkeeping(
    authorized: &Authorized,
    object: &Value,
    workload: &Workload,
    changes: &[Change],
    patch: &[Value],
) -> Bookkeeping {
    let mut earlier = authorized.backend.journal.net_edits(&workload.key);
    earlier.retain(|edit| edit.uid == workload.uid);
    Bookkeeping::plan(object, workload, changes, patch, &earlier)
}

/// Reads a row's source object from the cluster. Returns the object and the workload that it holds now.
pub(super) async fn fetch(authorized: &Authorized, key: &Key) -> Result<(Value, Workload), ServiceError> {
    // Only a row can be edited. That excludes a Deployment's ReplicaSet, and anything outside the watched namespaces.
    let row = authorized.with_evidence(key, |evidence| evidence.workload.clone())?;
    if let Some(reason) = key.kind.facts().immutable.filter(|_| key.kind == Kind::Controller) {
        return Err(ServiceError::invalid(reason));
    }
    let object = authorized.cluster.get(&row.source()).await?;
    let workload = slim(&row, &object)?;
    Ok((object, workload))
}

pub(super) fn slim(row: &Workload, source: &Value) -> Result<Workload, ServiceError> {
    let read = parse::workloads(row.source().kind, &source.to_string())
        .map_err(|error| ServiceError::invalid(format!("The workload cannot be read: {error}.")))?;
    let fresh = match row.reference() {
        Some(_) => read.first().map(|holder| row.with_template_of(holder)),
        None => read.into_iter().find(|workload| workload.key == row.key && workload.reference().is_none()),
    };
    let gone = || ServiceError::NotFound(format!("{} no longer holds {}.", row.source().name, row.key.name));
    Ok(fresh.ok_or_else(gone)?.with_schema(row.origin.as_ref().and_then(|origin| origin.schema.clone())))
}
