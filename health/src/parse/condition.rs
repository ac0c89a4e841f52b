//! Parses the conditions in an object's status.

use serde::Deserialize;

use crate::model::workload::{Failed, OwnerFailure};
use crate::redact::Unredacted;
use crate::text::words;
use crate::{Template, Time, Workload, redact};

const MESSAGE_LIMIT: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Condition {
    pub(crate) r#type: String,
    pub(crate) status: String,
    pub(crate) reason: Option<String>,
    pub(crate) message: Option<Unredacted>,
    pub(crate) last_transition_time: Option<Time>,
}

impl Condition {
    pub(crate) fn is_true(&self) -> bool {
        self.status == "True"
    }

    /// A condition can also be `Unknown`, which is neither true nor false.
    pub(crate) fn is_false(&self) -> bool {
        self.status == "False"
    }

    pub(crate) fn has_reason(&self, reason: &str) -> bool {
        self.reason.as_deref() == Some(reason)
    }

    /// Records this condition as the failure of `workload`, unless it is about an older spec.
    pub(crate) fn mark(&self, workload: &mut Workload, what: Failed) {
        let shown =
            |said: Option<Unredacted>| message(&said.unwrap_or_default(), &workload.key.name, &workload.template);
        let reason = shown(self.reason.clone().map(Unredacted::new));
        let since = self.last_transition_time;
        let failure = OwnerFailure { what, reason, message: shown(self.message.clone()), since };
        workload.status.failure = workload.status.current.then(|| Box::new(failure));
    }
}

/// Redacts and shortens a message from the status of the object `name`.
pub(super) fn message(said: &Unredacted, name: &str, template: &Template) -> String {
    words::shorten_middle(&redact::status_message(said, name, template), MESSAGE_LIMIT)
}
