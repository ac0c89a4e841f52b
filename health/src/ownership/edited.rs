//! Holds a workload's probes, hooks and grace period as they are stored, as an edit leaves them, and as they were last
//! deployed.

use serde_json::Value;

use super::outlook::ChangedField;
use crate::edit::place;
use crate::gitops::Applied;
use crate::model::handler::handler_keys;
use crate::{Change, Field, Seconds, Workload};

pub(super) struct Edited<'a> {
    /// The object as it is stored before the edit.
    pub(crate) object: &'a Value,
    pub(crate) is_custom: bool,
    /// The JSON pointers that the patch writes to.
    pub(crate) written: Vec<&'a str>,
    pub(crate) fields: Vec<ChangedField<'a>>,
    /// Every probe and hook of every container, whether it is set or not.
    pub(crate) handlers: Vec<EditedSetting<'a>>,
    /// The grace period. This is `None` for a custom kind, because the API server does not check its hooks against it.
    pub(crate) grace: Option<EditedSetting<'a>>,
}

pub(super) struct EditedSetting<'a> {
    pub(crate) field: Field,
    /// The name of the setting for messages, such as `liveness probe of app`.
    pub(crate) subject: String,
    pub(crate) pointer: String,
    pub(crate) before: &'a Value,
    pub(crate) after: &'a Value,
    /// The earlier edit that gave the setting the value `before`.
    pub(crate) earlier: Option<&'a Applied>,
}

impl<'a> Edited<'a> {
    pub(crate) fn new(
        object: &'a Value,
        workload: &Workload,
        changes: &'a [Change],
        patch: &'a [Value],
        earlier: &'a [Applied],
    ) -> Self {
        let setting = |container: Option<&String>, field: Field| {
            let unset = Change { container: container.cloned(), field, from: Value::Null, to: Value::Null };
            let pointer = place(workload, &unset).ok()?.setting;
            let before = object.pointer(&pointer).unwrap_or(&Value::Null);
            let change = changes.iter().find(|change| change.is_same_setting(&unset));
            Some(EditedSetting {
                field,
                subject: unset.subject(),
                pointer,
                before,
                after: change.map_or(before, |change| &change.to),
                earlier: earlier.iter().find(|edit| edit.change.is_same_setting(&unset) && edit.change.to == *before),
            })
        };
        let handlers = workload.template.containers.iter().flat_map(|container| {
            let fields = Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler());
            fields.filter_map(|field| setting(Some(&container.name), field))
        });
        let writes = patch.iter().filter(|operation| operation["op"] != "test");
        let is_custom = workload.source().kind.is_custom();
        Edited {
            object,
            is_custom,
            written: writes.filter_map(|operation| operation["path"].as_str()).collect(),
            fields: ChangedField::all(workload, changes),
            handlers: handlers.collect(),
            grace: setting(None, Field::Grace).filter(|_| !is_custom),
        }
    }

    pub(crate) fn hooks(&self) -> impl Iterator<Item = &EditedSetting<'a>> {
        self.handlers.iter().filter(|setting| setting.field.is_hook())
    }

    /// Returns the hooks that the API server would reject with a grace period of `seconds`.
    pub(crate) fn hooks_sleeping_over(&self, seconds: Seconds) -> impl Iterator<Item = &EditedSetting<'a>> {
        self.hooks().filter(move |hook| sleep_seconds(hook.after) > Some(seconds))
    }
}

impl EditedSetting<'_> {
    pub(crate) fn is_changed(&self) -> bool {
        self.before != self.after
    }

    /// Returns the value from before all known edits, which is the best evidence of what the manifest has.
    pub(crate) fn original(&self) -> &Value {
        self.earlier.map_or(self.before, |edit| &edit.change.from)
    }

    /// Returns the key of the setting's handler after the edit.
    pub(crate) fn handler(&self) -> Option<&str> {
        handler_keys(self.after).first().copied()
    }

    pub(crate) fn removed_by_deploy(&self) -> String {
        format!(
            "The next deploy removes the {}, unless the repository has it by then. \
             That deploy may restore a grace period that is shorter than the sleep.",
            self.subject
        )
    }
}

pub(super) fn sleep_seconds(hook: &Value) -> Option<Seconds> {
    hook["sleep"]["seconds"].as_i64().map(Seconds)
}
