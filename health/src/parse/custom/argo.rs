//! Parses Argo Rollouts. A Rollout has its own template, or a `workloadRef` to the object that holds one.

use serde::Deserialize;

use crate::model::limits::{Bar, Why};
use crate::model::owner::{Layout, Origin, Reference};
use crate::model::workload::{Failed, Strategy};
use crate::parse::{self, ParseError, or_default};
use crate::{Field, Kind, Workload};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rollout {
    spec: Spec,
    #[serde(deserialize_with = "or_default")]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    workload_ref: Option<WorkloadRef>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WorkloadRef {
    api_version: String,
    kind: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    current_pod_hash: Option<String>,
}

pub(super) fn read(json: &str) -> Result<Vec<Workload>, ParseError> {
    let Rollout { spec, status } = parse::from_json(json)?;
    let mut workload = parse::workload(Kind::Rollout, json)?;
    let mut origin = Origin::new(&workload.key.name, Layout::Template("/spec".to_owned()));
    if let Some(WorkloadRef { api_version, kind: kind_name, name }) = spec.workload_ref {
        // These bars apply until the referenced template has been found.
        let unread = format!("The template is in the {kind_name} {name}, which cannot be read here. Edit it there.");
        let settings = Field::OF_CONTAINER.into_iter().chain([Field::Grace]);
        origin.limits.bars = settings.map(|field| Bar::new(field, Why::Elsewhere, &unread)).collect();
        let apart = format!("The progress deadline is in the Rollout, and edits go to the {kind_name} {name}.");
        origin.limits.bars.push(Bar::new(Field::ProgressDeadline, Why::Elsewhere, apart));
        let kind = Kind::of_object(&api_version, &kind_name)
            .filter(|kind| matches!(kind, Kind::Deployment | Kind::ReplicaSet));
        origin.reference = Some(Reference { kind, kind_name, name });
    }
    if workload.strategy != Strategy::Paused {
        workload.strategy = Strategy::Stepped;
    }
    workload.status.revision = status.current_pod_hash;
    for condition in parse::workload::conditions(json)? {
        match condition.r#type.as_str() {
            "Progressing" if condition.has_reason("RolloutPaused") => {
                origin.hold = Some("The Rollout is paused.".to_owned());
            }
            "Progressing" if condition.has_reason("RolloutAborted") => condition.mark(&mut workload, Failed::Rollout),
            "InvalidSpec" if condition.is_true() => condition.mark(&mut workload, Failed::Spec),
            _ => {}
        }
    }
    Ok(vec![Workload { origin: Some(Box::new(origin)), ..workload }])
}
