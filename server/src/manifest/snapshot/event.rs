//! Saves events from the index, which keeps them after they have expired in the cluster.

use health::model::event::Signal;
use health::{Event, Template, redact};
use serde_json::{Value, json};

/// Returns a redacted Event. `template` belongs to the event's subject, whose credentials and env values the message
/// may quote.
pub(crate) fn event(namespace: &str, event: &Event, template: &Template) -> Value {
    let text = redact::event(event, template);
    let message = match event.signal {
        Signal::ProbeFailed(kind) => format!("{} probe failed: {text}", kind.title()),
        Signal::ProbeErrored(kind) => format!("{} probe errored: {text}", kind.title()),
        _ => text,
    };
    let field_path = event.container.as_ref().map(|name| format!("spec.containers{{{name}}}"));
    json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"namespace": namespace, "name": event.name},
        "involvedObject": {"name": event.subject_name, "uid": event.subject_uid, "fieldPath": field_path},
        "type": if event.warning { "Warning" } else { "Normal" },
        "reason": event.reason,
        "message": message,
        "count": event.count,
        "firstTimestamp": event.first,
        "lastTimestamp": event.last,
    })
}
