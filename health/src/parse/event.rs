use serde::Deserialize;

use super::meta::Meta;
use super::{ParseError, from_json, or_default};
use crate::model::event::Signal;
use crate::text::words;
use crate::{Event, Time};

/// The maximum length of a name. Event fields are cut to it, because the API server does not limit their length.
const NAME_LIMIT: usize = 253;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireEvent {
    metadata: Meta,
    involved_object: Involved,
    r#type: String,
    reason: String,
    message: String,
    count: Option<u32>,
    first_timestamp: Option<Time>,
    last_timestamp: Option<Time>,
    event_time: Option<Time>,
    #[serde(deserialize_with = "or_default")]
    series: Series,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Involved {
    name: String,
    uid: String,
    field_path: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    count: Option<u32>,
    last_observed_time: Option<Time>,
}

/// Returns the event with its namespace, or `None` for a routine event.
pub fn event(json: &str) -> Result<Option<(String, Event)>, ParseError> {
    let wire: WireEvent = from_json(json)?;
    let warning = wire.r#type == "Warning";
    let Some((signal, text)) = Signal::read(&wire.reason, &wire.message, warning) else { return Ok(None) };
    let path = &wire.involved_object.field_path;
    let container = path.split_once('{').and_then(|(_, rest)| rest.strip_suffix('}'));
    let times =
        [wire.series.last_observed_time, wire.last_timestamp, wire.event_time, wire.metadata.creation_timestamp];
    let last = times.into_iter().flatten().next().unwrap_or_default();
    let short = |text: &str| words::shorten(text, NAME_LIMIT);
    let event = Event {
        name: wire.metadata.name,
        container: container.map(short),
        subject_uid: short(&wire.involved_object.uid),
        subject_name: short(&wire.involved_object.name),
        signal,
        warning,
        reason: short(&wire.reason),
        text,
        count: wire.series.count.or(wire.count).unwrap_or(1),
        first: wire.first_timestamp.or(wire.event_time).unwrap_or(last),
        last,
    };
    Ok(Some((wire.metadata.namespace, event)))
}
