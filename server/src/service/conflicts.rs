//! Finds every conflict of an edit, and settles those that need no choice from the user.

use health::Change;
use health::edit::{Conflict, rebase};
use health::gitops::Applied;
use health::ownership::Defaults;

use super::{Permit, ServiceError, source};

pub(crate) struct Sorted {
    /// The changes. Each that needs no choice now starts from the stored value.
    pub(crate) changes: Vec<Change>,
    pub(crate) conflicts: Vec<Conflict>,
    /// What the user should know about the changes that were settled.
    pub(crate) remark: Option<String>,
}

/// `own_edits` are those that the same browser has applied. Their credentials are hidden.
pub(crate) async fn sort_out(
    permit: &Permit,
    mut changes: Vec<Change>,
    own_edits: &[Applied],
) -> Result<Sorted, ServiceError> {
    let (_, workload) = source::fetch(permit.authorized(), permit.key()).await?;
    let mut conflicts = Vec::new();
    let mut edited_before = Vec::new();
    for (place, change) in changes.iter_mut().enumerate() {
        let stored = Change::of(&workload, change.container.as_deref(), change.field, change.to.clone()).from;
        if stored == change.from {
            continue;
        }
        let defaults = Defaults::of(&workload, change.field);
        let since_opened = Change { to: stored.clone(), ..change.clone() };
        if is_made_by(own_edits, &since_opened.redacted()) {
            edited_before.push(format!("the {}", change.subject()));
        } else if defaults.without(&stored) != defaults.without(&change.to) {
            conflicts.push(Conflict { place, change: change.clone(), stored });
            continue;
        }
        *change = rebase(change, &stored);
    }
    let remark = (!edited_before.is_empty()).then(|| {
        format!(
            "You have applied an edit of {} since this form was opened. This review starts from that edit. To take \
             it back, use Undo on its receipt.",
            edited_before.join(", ")
        )
    });
    Ok(Sorted { changes, conflicts, remark })
}

/// Returns whether a run of `edits`, with no other write between them, makes `change`.
fn is_made_by(edits: &[Applied], change: &Change) -> bool {
    (0..edits.len()).any(|first| Applied::net(&edits[first..]).iter().any(|edit| edit.change == *change))
}
