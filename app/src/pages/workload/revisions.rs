//! Shows which rollout changed which health setting, and offers to restore an earlier one.

use health::model::archive::Archive;
use health::model::writer::author;
use health::view::revision::{Image, Revision};
use health::{Key, Time};
use leptos::prelude::*;

use crate::pages::erased::Erase;
use crate::pages::parts::{Age, ReviewButton, Timestamp, UnavailableAlert};
use crate::pages::values::{SettingChange, ValueChange};

#[component]
pub(super) fn RevisionList<'a>(
    key: &'a Key,
    revisions: &'a Result<Vec<Revision>, String>,
    now: Time,
) -> impl IntoView + use<> {
    let empty = |text: String| view! { <p class="empty">{text}</p> }.erased();
    match revisions {
        Err(reason) => view! { <UnavailableAlert reason=reason.clone() /> }.erased(),
        Ok(_) if Archive::of(key.kind).is_none() => {
            empty(format!("There are no revisions to read for a {}.", key.kind.name()))
        }
        Ok(revisions) if revisions.is_empty() => empty("Its controller has recorded no revision yet.".to_owned()),
        Ok(revisions) => {
            let restore_note = revisions.iter().any(|revision| revision.restore.is_some()).then_some(
                " Restore brings back a revision's probes, hooks and grace period, after a review. \
                 Images stay as they are.",
            );
            let sections = revisions.iter().map(|revision| view! { <RevisionSection key revision now /> });
            view! {
                <p class="aside">"The revisions that the cluster still keeps, newest first." {restore_note}</p>
                <div class="revisions">{sections.collect_view()}</div>
            }
            .erased()
        }
    }
}

#[component]
fn RevisionSection<'a>(key: &'a Key, revision: &'a Revision, now: Time) -> impl IntoView + use<> {
    let title = format!("Revision {}", revision.number);
    let when = revision.created.or(revision.changed_at).map(|at| {
        view! {
            <Age at now />
            " ago, at "
            <Timestamp at />
            " · "
        }
    });
    let rollback = revision.created.is_none().then_some("back to an earlier template · ");
    let is_known = revision.user.is_some() || revision.manager.is_some();
    let author = (is_known || !revision.changes.is_empty())
        .then(|| view! { <span class="author">"by " <b>{author(revision.user.as_deref(), revision.manager.as_deref())}</b></span> });
    let restore = revision.restore.as_ref().map(|restore| {
        let label = format!("Restore the health settings of revision {}", revision.number);
        view! { <ReviewButton key changes=&restore.changes text="Restore" label /> }
    });
    let note = match revision.previous {
        None if revision.number == 1 => Some("The first revision.".to_owned()),
        None => Some("The oldest that is kept, so what it changed is unknown.".to_owned()),
        Some(_) if revision.changes.is_empty() => Some("No health setting changed.".to_owned()),
        Some(_) => None,
    };
    let gap = revision.previous.filter(|previous| previous.saturating_add(1) < revision.number).map(|previous| {
        view! { <p class="aside">{format!("Compared with revision {previous}: those between are no longer kept.")}</p> }
    });
    let compared = revision.previous.is_some();
    view! {
        <section aria-label=title.clone()>
            <header>
                <h2>{title.clone()}</h2>
                {revision.current.then(|| view! { <span class="tag">"current"</span> })}
                {author}
                <span class="aside">{when} {rollback} {revision.name.clone()}</span>
                {restore}
            </header>
            {revision.images.iter().map(|image| view! { <ImageChange image compared /> }).collect_view()}
            {revision.changes.iter().map(|change| view! { <SettingChange change /> }).collect_view()}
            {note.map(|note| view! { <p class="aside">{note}</p> })}
            {gap}
        </section>
    }
    .erased()
}

#[component]
fn ImageChange<'a>(image: &'a Image, compared: bool) -> impl IntoView + use<> {
    let shown = match compared && image.before != image.image {
        true => view! { <ValueChange from=image.before.clone() to=image.image.clone() /> }.erased(),
        false => view! { <code class="none">{image.image.clone()}</code> }.erased(),
    };
    view! {
        <div class="altered">
            <h3>{format!("Image of {}", image.container)}</h3>
            <p>{shown}</p>
        </div>
    }
}
