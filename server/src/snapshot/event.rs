//! Events are saved from the index, which keeps them after the cluster has let them go.

use health::event::Signal;
use health::{Event, Template, redact};
use serde_json::{Value, json};

/// `template` is that of the pod which it is about, whose credentials a probe may have echoed.
pub fn event(namespace: &str, event: &Event, template: Option<&Template>) -> Value {
    let containers = template.into_iter().flat_map(|template| &template.containers);
    let text = containers.fold(redact::text(&event.text), |text, container| redact::output(&text, container));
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
