//! Implements the parts of an API server that the demo needs: patches and defaults.

use health::model::template::DEFAULT_GRACE;
use health::{Field, Kind, ProbeKind, Time, Timing};
use json_patch::PatchOperation;
use serde_json::{Value, json};

use crate::cluster::ClusterError;

pub(crate) fn patched(kind: Kind, object: &Value, patch: &[Value]) -> Result<Value, ClusterError> {
    let rejected = || ClusterError::refused(422, "the server rejected our request due to an error in our request");
    let mut object = object.clone();
    for operation in patch {
        match serde_json::from_value(operation.clone()).map_err(|_| rejected())? {
            // Kubernetes treats a missing key as null.
            PatchOperation::Test(test) if test.value.is_null() && object.pointer(test.path.as_str()).is_none() => {}
            operation => json_patch::patch(&mut object, &[operation]).map_err(|_| rejected())?,
        }
    }
    admit(kind, &mut object);
    Ok(object)
}

/// Notes who wrote the object. The entry owns no field, so there is nothing to release.
pub(crate) fn note_writer(object: &mut Value, manager: &str, time: Time) {
    let entry = json!({"manager": manager, "operation": "Update", "time": time, "fieldsV1": {"f:spec": {}}});
    object["metadata"]["managedFields"] = json!([entry]);
}

/// Fills in defaults, and increments the generation.
pub(crate) fn admit(kind: Kind, object: &mut Value) {
    object["metadata"]["generation"] = (object["metadata"]["generation"].as_i64().unwrap_or(0) + 1).into();
    if kind.is_custom() {
        return;
    }
    if kind.facts().has_progress_deadline {
        fill(&mut object["spec"], Field::ProgressDeadline.key(), 600);
    }
    let Some(spec) = object.pointer_mut(&format!("{}/spec", kind.facts().template)) else { return };
    fill(spec, Field::Grace.key(), DEFAULT_GRACE);
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            for kind in ProbeKind::ALL {
                let Some(probe) = container.get_mut(kind.field().key()) else { continue };
                for timing in Timing::ALL.into_iter().filter(|timing| timing.default() != 0) {
                    fill(probe, timing.key(), timing.default());
                }
                if let Some(http) = probe.get_mut("httpGet") {
                    fill(http, "scheme", "HTTP");
                }
            }
        }
    }
}

fn fill(object: &mut Value, key: &str, default: impl Into<Value>) {
    if let Some(entries) = object.as_object_mut() {
        entries.entry(key).or_insert(default.into());
    }
}
