//! Shows which rollout changed which health setting, from the revisions that a controller keeps.

use serde::Serialize;

use crate::model::archive::Archived;
use crate::model::edit_record::{ChangeRecord, ChangedSetting};
use crate::model::writer::Writer;
use crate::record::rollouts::{self, Numbered};
use crate::view::Access;
use crate::{Change, Changes, Field, Seconds, Template, Time, Workload};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub number: i64,
    /// The name of the ReplicaSet or ControllerRevision.
    pub name: String,
    /// The time at which the revision was created. It is `null` for a rollback, whose time Kubernetes does not record.
    pub created: Option<Time>,
    /// The time at which its health settings were changed, if probescope remembers that change.
    pub changed_at: Option<Time>,
    /// The user who made the edit in probescope, or `null` if no person is known.
    pub user: Option<String>,
    /// The field manager whose write made this revision, or `null` if that is not known.
    pub manager: Option<String>,
    /// Whether this is the newest revision.
    pub current: bool,
    /// The nearest older revision that is still kept. `images` and `changes` are compared with it.
    pub previous: Option<i64>,
    pub images: Vec<Image>,
    /// The changes to health settings. Credentials are redacted unless the caller may edit the workload.
    pub changes: Vec<Change>,
    /// The body of an edit that restores this revision's health settings and nothing else. It is `null` if they are
    /// already in place, or if the caller may not edit.
    pub restore: Option<Changes>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Image {
    pub container: String,
    /// The image in this revision, or `null` if this revision removed the container.
    pub image: Option<String>,
    /// The image in the previous revision. It is `null` if there is no previous revision, or it had no such container.
    pub before: Option<String>,
}

/// Returns the workload's revisions, newest first.
pub fn revisions(workload: &Workload, archive: &[Archived], access: Access) -> Vec<Revision> {
    let numbered = rollouts::of_archive(archive);
    let shown = |change: Change| if access.sees_credentials() { change } else { change.redacted() };
    let mut revisions = Vec::new();
    for (place, &Numbered { number, kept, began }) in numbered.iter().enumerate() {
        let previous = place.checked_sub(1).and_then(|place| numbered.get(place));
        let before = previous.map(|older| &older.kept.template);
        let changes = before.map(|before| before.changes_to(&kept.template)).unwrap_or_default();
        let mut restore = workload.template.changes_to(&kept.template);
        restore.retain(|change| {
            change.container.as_deref().is_none_or(|name| workload.template.container(name).is_some())
        });
        revisions.push(Revision {
            number,
            name: kept.name.clone(),
            created: began,
            changed_at: None,
            user: None,
            manager: began.and_then(|at| Writer::at(&workload.writers, at)).map(str::to_owned),
            current: place + 1 == numbered.len(),
            previous: previous.map(|older| older.number),
            images: images(before, &kept.template),
            changes: changes.into_iter().map(shown).collect(),
            restore: (access == Access::Edit && !restore.is_empty()).then_some(Changes { changes: restore }),
        });
    }
    revisions.reverse();
    revisions
}

/// Gives each revision the author of the change that made it. `records` are the workload's own, oldest first.
pub fn credit(revisions: &mut [Revision], records: &[ChangeRecord]) {
    /// A controller makes a revision within this many seconds of the write.
    const MAX_DELAY: Seconds = Seconds(10);
    let mut records = records;
    for revision in revisions.iter_mut().filter(|revision| !revision.changes.is_empty()) {
        let settings = ChangedSetting::of_all(&revision.changes);
        let made_it = |record: &ChangeRecord| {
            let of_template = || record.settings.iter().filter(|setting| !Field::OF_ROLLOUT.contains(&setting.field));
            let is_in_revision = |own: &ChangedSetting| settings.iter().any(|setting| setting.is_like(own));
            of_template().count() == settings.len()
                && of_template().all(is_in_revision)
                && revision.created.is_none_or(|created| (created - record.time).abs() <= MAX_DELAY)
        };
        if let Some(place) = records.iter().rposition(made_it) {
            let record = &records[place];
            (revision.changed_at, revision.user) = (Some(record.time), record.user.clone());
            revision.manager.clone_from(&record.manager);
            records = &records[..place];
        }
    }
}

fn images(before: Option<&Template>, after: &Template) -> Vec<Image> {
    let image_in = |template: &Template, name: &str| template.container(name).map(|container| container.image.clone());
    let removed = before
        .iter()
        .flat_map(|container| &container.containers)
        .filter(|container| after.container(&container.name).is_none());
    (after.containers.iter().chain(removed))
        .map(|container| Image {
            container: container.name.clone(),
            image: image_in(after, &container.name),
            before: before.and_then(|before| image_in(before, &container.name)),
        })
        .collect()
}
