//! Reads who changed an object. Few objects need this, so it is a pass of its own.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::from_json;
use crate::model::edit_record::{ChangeRecord, RECORD_ANNOTATION};
use crate::model::writer::Writer;
use crate::{Key, Time};

const MAX_WRITERS: usize = 16;

/// Returns the field managers that own a part of the spec. Of `managedFields`, it keeps only their names and times.
pub fn writers(json: &str) -> Box<[Writer]> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Managed,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Managed {
        managed_fields: Vec<Entry>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        manager: Option<Box<str>>,
        time: Option<Time>,
        subresource: Option<IgnoredAny>,
        fields_v1: Option<Fields>,
    }
    #[derive(Deserialize)]
    struct Fields {
        #[serde(rename = "f:spec")]
        spec: Option<IgnoredAny>,
    }
    let entries = from_json::<Object>(json).map(|object| object.metadata.managed_fields).unwrap_or_default();
    let writer = |entry: Entry| {
        entry.fields_v1?.spec.filter(|_| entry.subresource.is_none())?;
        Some(Writer { manager: entry.manager?, time: entry.time? })
    };
    let writers: Box<[Writer]> = entries.into_iter().filter_map(writer).collect();
    // A part of the list could credit the wrong manager.
    if writers.len() > MAX_WRITERS { Box::default() } else { writers }
}

/// Returns the change that one of probescope's own Events tells of. It can only be about the Event's own namespace.
pub fn change_record(json: &str) -> Option<ChangeRecord> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Annotated,
    }
    #[derive(Deserialize)]
    struct Annotated {
        namespace: String,
        annotations: BTreeMap<String, String>,
    }
    let Annotated { namespace, annotations } =
        from_json::<Object>(Some(json).filter(|json| json.contains(RECORD_ANNOTATION))?).ok()?.metadata;
    let record: ChangeRecord = from_json(annotations.get(RECORD_ANNOTATION)?).ok()?;
    Some(ChangeRecord { key: Key { namespace, ..record.key }, is_rebuilt: true, ..record }.sanitised())
}
