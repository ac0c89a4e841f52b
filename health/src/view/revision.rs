//! Shows which rollout changed which health setting, from the revisions that a controller keeps.

use serde::Serialize;

use crate::model::archive::Archived;
use crate::view::Access;
use crate::{Change, Changes, Field, Setting, Template, Time, Workload};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub number: i64,
    /// The name of the ReplicaSet or ControllerRevision.
    pub name: String,
    /// The time at which the revision was created. It is `null` for a rollback, whose time Kubernetes does not record.
    pub created: Option<Time>,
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
    let mut numbered: Vec<(i64, &Archived)> =
        archive.iter().flat_map(|kept| kept.numbers.iter().map(move |number| (*number, kept))).collect();
    numbered.sort_by_key(|(number, kept)| (*number, kept.created));
    let shown = |change: Change| if access.sees_credentials() { change } else { change.redacted() };
    let mut latest_made = Time(i64::MIN);
    let mut revisions = Vec::new();
    for (place, &(number, kept)) in numbered.iter().enumerate() {
        let previous = place.checked_sub(1).and_then(|place| numbered.get(place));
        let before = previous.map(|(_, older)| &older.template);
        // A reused ControllerRevision does not keep its earlier numbers, but it is older than the revision before it.
        let is_first_use = kept.numbers.first() == Some(&number) && kept.created >= latest_made;
        latest_made = latest_made.max(kept.created);
        let changes = before.map(|before| differences(before, &kept.template)).unwrap_or_default();
        let mut restore = differences(&workload.template, &kept.template);
        restore.retain(|change| {
            change.container.as_deref().is_none_or(|name| workload.template.container(name).is_some())
        });
        revisions.push(Revision {
            number,
            name: kept.name.clone(),
            created: is_first_use.then_some(kept.created),
            current: place + 1 == numbered.len(),
            previous: previous.map(|(number, _)| *number),
            images: images(before, &kept.template),
            changes: changes.into_iter().map(shown).collect(),
            restore: (access == Access::Edit && !restore.is_empty()).then_some(Changes { changes: restore }),
        });
    }
    revisions.reverse();
    revisions
}

/// Returns the settings that differ. A container that `after` lacks is left out, because its settings were removed with
/// it.
fn differences(before: &Template, after: &Template) -> Vec<Change> {
    let change = |container: Option<&String>, field, from, to| Change {
        container: container.cloned(),
        field,
        from: Setting::value_of(from),
        to: Setting::value_of(to),
    };
    let of_containers = after.containers.iter().flat_map(|container| {
        let older = before.container(&container.name);
        Field::OF_CONTAINER.map(|field| {
            change(
                Some(&container.name),
                field,
                older.and_then(|container| container.setting(field)),
                container.setting(field),
            )
        })
    });
    let grace = change(None, Field::Grace, before.grace.as_ref(), after.grace.as_ref());
    // The settings are compared as values and not as text, because a ControllerRevision sorts its keys.
    of_containers.chain([grace]).filter(|change| change.from != change.to).collect()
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
