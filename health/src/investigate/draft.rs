//! A saved probe, with the changes that are being tried on it.

use serde_json::Value;

use crate::model::amendment::Amendment;
use crate::{Field, Handler, Seconds, Setting};

#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub(super) field: Field,
    pub(super) saved: Setting,
    /// The number of the saved probe's port.
    pub(super) saved_port: u16,
    pub(super) amendments: Vec<Amendment>,
}

impl Draft {
    pub(super) fn with(&self, amendment: Amendment) -> Draft {
        let mut draft = self.clone();
        draft.amendments.push(amendment);
        draft
    }

    /// Returns the probe to send. Its headers and query may hold credentials, so they go only to the saved URL.
    pub(super) fn setting(&self) -> Setting {
        let mut probe = self.saved.value();
        if self.withholds_parts()
            && let Some(http) = probe.get_mut("httpGet").and_then(Value::as_object_mut)
        {
            http.shift_remove("httpHeaders");
            http.insert("path".to_owned(), self.saved_path().into());
        }
        self.amendments.iter().for_each(|amendment| amendment.apply(&mut probe));
        Setting::from_value(&probe).unwrap_or_else(|| self.saved.clone())
    }

    /// Returns whether [`Draft::setting`] leaves out a part that the kubelet would send.
    pub(super) fn withholds_parts(&self) -> bool {
        let has_parts =
            matches!(self.saved.handler(), Handler::Http(http) if !http.headers.is_empty() || http.path.contains('?'));
        has_parts && self.amendments.iter().any(Amendment::changes_target)
    }

    pub(super) fn saved_path(&self) -> &str {
        match self.saved.handler() {
            Handler::Http(http) => http.path.split('?').next().unwrap_or_default(),
            _ => "",
        }
    }

    pub(super) fn new_path(&self) -> Option<&str> {
        self.amendments.iter().rev().find_map(|amendment| match amendment {
            Amendment::Path(path) | Amendment::ToHttp { path, .. } => Some(path.as_str()),
            _ => None,
        })
    }

    pub(super) fn port(&self) -> u16 {
        let moved = self.amendments.iter().rev().find_map(|amendment| match amendment {
            Amendment::Port(port) => Some(*port),
            _ => None,
        });
        moved.unwrap_or(self.saved_port)
    }

    pub(super) fn timeout(&self) -> Seconds {
        self.setting().probe().timeout
    }

    /// Returns this probe with the changes of `other`, if it can share that mistake. A path is never shared, because
    /// servers often have one for liveness and another for readiness.
    pub(super) fn amended_like(&self, other: &Draft) -> Option<Draft> {
        let is_alike = self.saved_port == other.saved_port && other.new_path().is_none();
        is_alike.then(|| Draft { amendments: other.amendments.clone(), ..self.clone() })
    }
}
