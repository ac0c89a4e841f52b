//! Interprets the error that the API server returns when it refuses a patch.

use health::edit::{Refusal, place};
use health::{Change, Workload};

use super::ServiceError;
use crate::cluster::ClusterError;

/// Returns whether the object changed during the patch. A failed `test` gives a 422 with no cause, and a 409 is a
/// conflict inside the API server.
pub(super) fn is_failed_guard(error: &ClusterError) -> bool {
    match error {
        ClusterError::Refused { code: 422, causes, message } => {
            causes.is_empty() && message.contains("the server rejected our request")
        }
        other => other.code() == Some(409),
    }
}

/// Converts a refusal. If its cause is in one of the caller's changes, the error names the field as the caller knows
/// it.
pub(super) fn rejection(mut error: ClusterError, workload: &Workload, changes: &[Change]) -> ServiceError {
    // Env values are masked, because an admission webhook may quote any part of the object.
    if let ClusterError::Refused { message, causes, .. } = &mut error {
        for text in causes.iter_mut().map(|cause| &mut cause.message).chain([message]) {
            *text = workload.template.env.mask(text, |value| workload.key.name.contains(value));
        }
    }
    if let ClusterError::Refused { code: 422, causes, .. } = &error {
        for cause in causes {
            // The cause has a path such as `spec.template.spec.containers[1].livenessProbe.periodSeconds`.
            let pointer = format!("/{}", cause.field.replace(['.', '['], "/").replace(']', ""));
            let is_at_fault =
                |change: &&Change| place(workload, change).is_ok_and(|own| pointer.starts_with(&own.setting));
            let mut suspects = changes.iter().filter(is_at_fault).chain(changes);
            if let Some((change, start)) =
                suspects.find_map(|change| Some((change, cause.field.find(change.field.key())?)))
            {
                let field = cause.field[start..].to_owned();
                return Refusal::Invalid {
                    container: change.container.clone(),
                    message: format!("The cluster refused {field}: {}", cause.message),
                    field: Some(field),
                }
                .into();
            }
        }
    }
    error.into()
}
