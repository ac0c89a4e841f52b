//! Takes the values that a cluster fills in out of a setting, so that it can be compared with a manifest's.

use serde_json::{Value, json};

use crate::model::handler::HANDLER_KEYS;
use crate::model::template::DEFAULT_GRACE;
use crate::rules::DEFAULT_DEADLINE;
use crate::{Field, Kind, Timing, Workload};

const HANDLER_PARTS: [&str; 8] = ["path", "port", "host", "scheme", "httpHeaders", "command", "service", "seconds"];

#[derive(Clone, Copy, Debug)]
pub struct Defaults {
    field: Field,
    kind: Kind,
    /// Whether Knative polls this probe itself unless it has a period. The usual timings are then no defaults.
    is_polled: bool,
}

impl Defaults {
    pub fn of(workload: &Workload, field: Field) -> Defaults {
        let is_polled = field == Field::ReadinessProbe && workload.limits().aggressive_readiness;
        Defaults { field, kind: workload.key.kind, is_polled }
    }

    /// Returns whether a probe or a hook can have this key, at any level.
    pub fn is_known_key(key: &str) -> bool {
        let timings = Timing::ALL.map(Timing::key);
        key == Field::Grace.key()
            || timings.contains(&key)
            || HANDLER_KEYS.contains(&key)
            || HANDLER_PARTS.contains(&key)
    }

    /// Returns the number or text that the cluster stores for a key that is left out.
    pub fn of_key(self, key: &str) -> Option<Value> {
        match self.field {
            Field::Grace => Some(DEFAULT_GRACE.into()),
            Field::ProgressDeadline => Some(DEFAULT_DEADLINE.into()),
            Field::MaxUnavailable if self.kind == Kind::Deployment => Some("25%".into()),
            Field::MaxUnavailable => Some(1.into()),
            _ if key == "scheme" => Some("HTTP".into()),
            _ => {
                let timing = Timing::ALL.into_iter().find(|timing| timing.key() == key)?;
                let has_none = self.is_polled && timing == Timing::Period;
                Some(if has_none { 0 } else { timing.default() }.into())
            }
        }
    }

    pub fn without(self, setting: &Value) -> Value {
        let mut rest = self.strip(self.field.key(), setting);
        if let Some(http) = rest.get_mut("httpGet").and_then(Value::as_object_mut) {
            http.entry("path").or_insert("/".into());
        }
        // Knative's webhook adds this probe to a container that has none.
        if self.is_polled && rest == json!({"tcpSocket": {}}) { Value::Null } else { rest }
    }

    fn strip(self, key: &str, value: &Value) -> Value {
        let is_timing = Timing::ALL.iter().any(|timing| timing.key() == key);
        match value {
            Value::Object(entries) => {
                let stripped = entries.iter().map(|(key, entry)| (key.clone(), self.strip(key, entry)));
                Value::Object(stripped.filter(|(_, entry)| !entry.is_null()).collect())
            }
            _ if self.of_key(key).as_ref() == Some(value) || *value == "" || *value == json!([]) => Value::Null,
            _ if *value == 0 && (is_timing || key == "port") => Value::Null,
            _ => value.clone(),
        }
    }
}
