//! Records an applied edit in Activity and in the log, and also in a Kubernetes Event if RBAC allows that.

use health::model::edit_record::{ChangeRecord, RECORD_ANNOTATION};
use health::text::words;
use health::{Change, Workload};
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::Authorized;

const REASON: &str = "HealthSettingsEdited";
/// This limit keeps an Event's message within the 1 kB that tools expect.
const EVENT_VALUE_LIMIT: usize = 400;
const LOG_VALUE_LIMIT: usize = 4_000;

pub(crate) async fn record(authorized: &Authorized, workload: &Workload, changes: &[Change], edit: ChangeRecord) {
    let key = &workload.key;
    let cluster_name = authorized.name();
    let user = edit.user.clone().unwrap_or_else(|| "an unknown user".to_owned());
    // The first Event carries the whole record to other replicas, and to this one after a restart.
    let mut carried = serde_json::to_string(&edit).ok().map(|json| [(RECORD_ANNOTATION.to_owned(), json)].into());
    authorized.backend.store.update(|index| {
        index.activity.add_change(workload.source().kind, edit);
        index.rows.mark_changed(key.clone());
    });
    for change in changes.iter().map(Change::redacted) {
        tracing::info!(
            user,
            cluster = cluster_name,
            namespace = key.namespace,
            kind = key.kind.slug(),
            name = key.name,
            container = change.container,
            field = change.field.key(),
            before = %words::shorten(&change.from.to_string(), LOG_VALUE_LIMIT),
            after = %words::shorten(&change.to.to_string(), LOG_VALUE_LIMIT),
            "edit applied"
        );
        let mut event = event(&user, workload, &change);
        event.metadata.annotations = carried.take();
        if let Err(error) = authorized.cluster.record(&key.namespace, &event).await {
            tracing::info!(%error, "no Event was left for the edit");
        }
    }
}

fn event(user: &str, workload: &Workload, change: &Change) -> Event {
    let key = workload.source();
    let shown = |value: &Value| {
        if value.is_null() { "none".to_owned() } else { words::shorten(&value.to_string(), EVENT_VALUE_LIMIT) }
    };
    let place = change.container.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
    let now = Some(Time(Timestamp::now()));
    Event {
        metadata: ObjectMeta { generate_name: Some("probescope-".to_owned()), ..Default::default() },
        involved_object: ObjectReference {
            api_version: Some(key.kind.api_version()),
            kind: Some(key.kind.name().to_owned()),
            namespace: Some(key.namespace.clone()),
            name: Some(key.name.clone()),
            uid: Some(workload.uid.clone()),
            ..Default::default()
        },
        type_: Some("Normal".to_owned()),
        reason: Some(REASON.to_owned()),
        message: Some(format!(
            "{user} changed {}{place} from {} to {}",
            change.field.key(),
            shown(&change.from),
            shown(&change.to)
        )),
        source: Some(EventSource { component: Some("probescope".to_owned()), host: None }),
        count: Some(1),
        first_timestamp: now.clone(),
        last_timestamp: now,
        ..Default::default()
    }
}
