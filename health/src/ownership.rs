//! Keeps an edit from blocking the next deploy.
//!
//! A deployer merges its manifest into the live object, and removes only what its own record says that it set.
//! An edit that leaves this record untrue gets the next deploy refused:
//!
//! | Deployer | Its record | What is done about it |
//! |---|---|---|
//! | Server-side apply | Its entry in `managedFields` | It gets its fields back, and all that it must remove |
//! | Client-side apply | The `last-applied-configuration` annotation | All that it must remove is written there |
//! | Helm 3 | A Secret, which is out of reach | The edit is refused unless it is acknowledged |
//!
//! A setting that the manifest lacks is left with no owner. It conflicts with nobody, and it outlasts a deploy.

mod client_side;
mod defaults;
mod edited;
pub(crate) mod hand_back;
mod helm3;
mod managed_fields;
mod outlook;
mod server_side;

use serde_json::Value;

use self::client_side::LastApplied;
pub use self::defaults::Defaults;
use self::edited::Edited;
pub use self::hand_back::HandBack;
pub use self::outlook::helm_outlook;
use crate::gitops::Applied;
use crate::{Change, Workload};

/// The field manager name that probescope uses for its writes.
pub const FIELD_MANAGER: &str = "probescope";

/// The updates to the deployer's records that go with one edit. The type has no `Debug`, because the annotation holds
/// env values.
#[derive(Default)]
pub struct Bookkeeping {
    /// The operations on the annotation, which are sent in the same write as the edit. They must never be shown or
    /// logged.
    pub annotation_patch: Vec<Value>,
    /// The same change, as operations on the manifest inside the annotation. They hold only the edited settings.
    pub(crate) manifest_patch: Vec<Value>,
    /// The change to `managedFields`, which must be a separate write.
    pub release: HandBack,
    /// The reason why the next deploy would still fail, and how to avoid that.
    pub blocks_deploy: Option<String>,
    pub warnings: Vec<String>,
}

impl Bookkeeping {
    /// Plans the bookkeeping for `patch`, which makes `changes` to `object`. `earlier` holds the edits of `workload`
    /// that are known to be still in place.
    pub fn plan(object: &Value, workload: &Workload, changes: &[Change], patch: &[Value], earlier: &[Applied]) -> Self {
        let edited = Edited::new(object, workload, changes, patch, earlier);
        let mut bookkeeping = Bookkeeping { release: HandBack::new(object), ..Bookkeeping::default() };
        server_side::plan(&edited, &mut bookkeeping);
        // Client-side apply and Helm 3 replace a whole list in a custom resource, so they cannot mix two versions of a
        // container.
        if !edited.is_custom {
            client_side::plan(&edited, &mut bookkeeping);
            helm3::plan(&edited, &mut bookkeeping);
        }
        bookkeeping.warnings.sort();
        bookkeeping.warnings.dedup();
        bookkeeping
    }
}

/// Returns whether the deployer's manifest sets the field at `pointer`, or `None` if its record does not say.
pub(crate) fn manifest_sets(object: &Value, pointer: &str) -> Option<bool> {
    let entries = managed_fields::entries(object).filter(|entry| entry.is_apply()).chain(helm3::entry(object));
    let by_entries = entries.filter_map(|entry| entry.sets(object, pointer)).max();
    let by_annotation = LastApplied::of(object).and_then(|manifest| manifest.sets(object, pointer));
    by_entries.max(by_annotation)
}
