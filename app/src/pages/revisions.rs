//! Shows which rollout changed which health setting, and offers to restore an earlier one.

use health::model::archive::Archive;
use health::view::revision::{Image, Revision};
use health::{Change, Key, Time};
use leptos::prelude::*;
use serde_json::Value;

use super::credentials::Secret;
use super::parts::{Age, ReviewButton, SubpageHeading, capitalised};
use super::{Frame, Page};

#[derive(Clone, Debug, PartialEq)]
pub struct RevisionsPage {
    pub key: Key,
    /// The revisions with the newest first, or the reason why they cannot be read.
    pub revisions: Result<Vec<Revision>, String>,
}

impl Page for RevisionsPage {
    fn title(&self) -> String {
        format!("Revisions of {}", self.key.name)
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let empty = |text: String| view! { <p class="empty">{text}</p> }.into_any();
        let body = match &self.revisions {
            Err(reason) => view! {
                <p class="callout risk" role="alert">
                    {reason.clone()}
                </p>
            }
            .into_any(),
            Ok(_) if Archive::of(self.key.kind).is_none() => {
                empty(format!("There are no revisions to read for a {}.", self.key.kind.name()))
            }
            Ok(revisions) if revisions.is_empty() => empty("Its controller has recorded no revision yet.".to_owned()),
            Ok(revisions) => {
                let restore_note = revisions.iter().any(|revision| revision.restore.is_some()).then_some(
                    " Restore brings back a revision's probes, hooks and grace period, after a review. \
                     Images stay as they are.",
                );
                let sections =
                    revisions.iter().map(|revision| view! { <RevisionSection key=&self.key revision now=frame.now /> });
                view! {
                    <p class="aside">"The revisions that the cluster still keeps, newest first." {restore_note}</p>
                    <div class="revisions">{sections.collect_view()}</div>
                }
                .into_any()
            }
        };
        view! {
            <SubpageHeading key=&self.key title="Revisions" />
            {body}
        }
        .into_any()
    }
}

#[component]
fn RevisionSection<'a>(key: &'a Key, revision: &'a Revision, now: Time) -> impl IntoView + use<> {
    let title = format!("Revision {}", revision.number);
    let when = match revision.created {
        Some(created) => view! {
            <Age at=created now />
            " ago"
        }
        .into_any(),
        None => "back to an earlier template".into_any(),
    };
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
                <span class="aside">{when} {format!(" · {}", revision.name)}</span>
                {restore}
            </header>
            {revision.images.iter().map(|image| view! { <ImageChange image compared /> }).collect_view()}
            {revision.changes.iter().map(|change| view! { <SettingChange change /> }).collect_view()}
            {note.map(|note| view! { <p class="aside">{note}</p> })}
            {gap}
        </section>
    }
    .into_any()
}

#[component]
fn ImageChange<'a>(image: &'a Image, compared: bool) -> impl IntoView + use<> {
    let shown = match compared && image.before != image.image {
        true => view! { <ValueChange from=image.before.clone() to=image.image.clone() /> }.into_any(),
        false => view! { <code class="none">{image.image.clone()}</code> }.into_any(),
    };
    view! {
        <div class="altered">
            <h3>{format!("Image of {}", image.container)}</h3>
            <p>{shown}</p>
        </div>
    }
}

#[component]
fn SettingChange<'a>(change: &'a Change) -> impl IntoView + use<> {
    let verb = match (&change.from, &change.to) {
        (Value::Null, _) => " added",
        (_, Value::Null) => " removed",
        _ => "",
    };
    let masked = change.redacted();
    view! {
        <div class="altered">
            <h3>{capitalised(&change.subject()) + verb}</h3>
            <div>
                <Secret stored=change masked=&masked let:change>
                    <ChangedValues change />
                </Secret>
            </div>
        </div>
    }
}

/// Shows one line for each value that differs, named by its path.
#[component]
fn ChangedValues<'a>(change: &'a Change) -> impl IntoView + use<> {
    let differences = differences(String::new(), &change.from, &change.to);
    if differences.is_empty() {
        return view! { <p class="none">"Only a hidden value changed."</p> }.into_any();
    }
    let lines = differences.into_iter().map(|Difference { path, from, to }| {
        let name = (!path.is_empty()).then(|| {
            view! {
                <code>{path}</code>
                " "
            }
        });
        view! { <p>{name} <ValueChange from to /></p> }
    });
    lines.collect_view().into_any()
}

#[component]
fn ValueChange(from: Option<String>, to: Option<String>) -> impl IntoView {
    let arrow = (from.is_some() && to.is_some()).then_some(" → ");
    let removed = from.map(|text| view! { <del>{text}</del> });
    let added = to.map(|text| view! { <ins>{text}</ins> });
    view! {
        {removed}
        {arrow}
        {added}
    }
}

/// A value within a setting that differs between two revisions.
struct Difference {
    path: String,
    from: Option<String>,
    to: Option<String>,
}

fn differences(path: String, from: &Value, to: &Value) -> Vec<Difference> {
    if from == to {
        return Vec::new();
    }
    if from.is_object() || to.is_object() {
        let keys =
            |value: &Value| value.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect::<Vec<_>>();
        let removed = keys(from).into_iter().filter(|key| to.get(key).is_none());
        let nested = keys(to).into_iter().chain(removed).flat_map(|key| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            differences(path, &from[&key], &to[&key])
        });
        return nested.collect();
    }
    let text =
        |value: &Value| (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    vec![Difference { path, from: text(from), to: text(to) }]
}
