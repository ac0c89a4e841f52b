use serde::Deserialize;

use super::meta::Meta;
use super::template::PodSpec;
use super::{ParseError, from_json};
use crate::model::archive::Archived;

/// A ReplicaSet has its template under `spec`, and a ControllerRevision under `data.spec`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Meta,
    revision: Option<i64>,
    spec: Spec,
    data: Option<Box<Object>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    template: PodTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodTemplate {
    spec: PodSpec,
}

/// Reads a ReplicaSet or a ControllerRevision. `None` if its controller is not the object with the uid `owner`.
pub fn revision(json: &str, owner: &str) -> Result<Option<Archived>, ParseError> {
    let Object { metadata: meta, revision, spec, data } = from_json(json)?;
    Ok(meta.is_controlled_by(owner).then(|| Archived {
        created: meta.creation_timestamp.unwrap_or_default(),
        numbers: revision.map_or_else(|| meta.annotations.revision_numbers(), |number| vec![number]),
        template: data.map_or(spec, |data| data.spec).template.spec.into(),
        name: meta.name,
    }))
}
