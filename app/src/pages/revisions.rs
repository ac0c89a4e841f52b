//! Which rollout changed which health setting, and the way back.

use health::model::archive::Archive;
use health::view::revision::{Image, Revision};
use health::{Change, Key, Time};
use leptos::prelude::*;
use serde_json::Value;

use super::parts::{age, capitalised, review_button, secret, subpage_heading};
use super::{Frame, Page};

#[derive(Clone, Debug, PartialEq)]
pub struct RevisionsPage {
    pub key: Key,
    /// Newest first, or why they cannot be read.
    pub revisions: Result<Vec<Revision>, String>,
}

impl Page for RevisionsPage {
    fn title(&self) -> String {
        format!("Revisions of {}", self.key.name)
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let empty = |text: String| view! { <p class="empty">{text}</p> }.into_any();
        let body = match &self.revisions {
            Err(reason) => view! { <p class="callout risk" role="alert">{reason.clone()}</p> }.into_any(),
            Ok(_) if Archive::of(self.key.kind).is_none() => {
                empty(format!("There are no revisions to read for a {}.", self.key.kind.name()))
            }
            Ok(revisions) if revisions.is_empty() => empty("Its controller has recorded no revision yet.".to_owned()),
            Ok(revisions) => {
                let restore_note = revisions.iter().any(|it| it.restore.is_some()).then_some(
                    " Restore brings back a revision's probes, hooks and grace period, after a review. Images stay as they are.",
                );
                view! {
                    <p class="aside">"The revisions that the cluster still keeps, newest first." {restore_note}</p>
                    <div class="revisions">{revisions.iter().map(|it| entry(&self.key, it, frame.now)).collect_view()}</div>
                }
                .into_any()
            }
        };
        view! { {subpage_heading(&self.key, "Revisions".to_owned())} {body} }.into_any()
    }
}

fn entry(key: &Key, revision: &Revision, now: Time) -> AnyView {
    let title = format!("Revision {}", revision.number);
    let when = match revision.created {
        Some(created) => view! { {age(created, now)} " ago" }.into_any(),
        None => "back to an earlier template".into_any(),
    };
    let restore = revision.restore.as_ref().map(|restore| {
        let label = format!("Restore the health settings of revision {}", revision.number);
        review_button(key, &restore.changes, "Restore", label, "")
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
    view! {
        <section aria-label=title.clone()>
            <header>
                <h2>{title.clone()}</h2>
                {revision.current.then(|| view! { <span class="tag">"current"</span> })}
                <span class="aside">{when} {format!(" · {}", revision.name)}</span>
                {restore}
            </header>
            {revision.images.iter().map(|it| image(it, revision.previous.is_some())).collect_view()}
            {revision.changes.iter().map(change).collect_view()}
            {note.map(|note| view! { <p class="aside">{note}</p> })}
            {gap}
        </section>
    }
    .into_any()
}

fn image(image: &Image, compared: bool) -> AnyView {
    let shown = match compared && image.before != image.image {
        true => transition(image.before.clone(), image.image.clone()),
        false => view! { <code class="none">{image.image.clone()}</code> }.into_any(),
    };
    view! { <div class="altered"><h3>{format!("Image of {}", image.container)}</h3><p>{shown}</p></div> }.into_any()
}

fn change(change: &Change) -> AnyView {
    let verb = match (&change.from, &change.to) {
        (Value::Null, _) => " added",
        (_, Value::Null) => " removed",
        _ => "",
    };
    let draw = |change: &Change| {
        let mut lines = Vec::new();
        leaves(String::new(), &change.from, &change.to, &mut lines);
        if lines.is_empty() {
            return view! { <p class="none">"Only a hidden value changed."</p> }.into_any();
        }
        lines.into_any()
    };
    view! {
        <div class="altered">
            <h3>{capitalised(&change.subject()) + verb}</h3>
            <div>{secret(change, &change.redacted(), draw)}</div>
        </div>
    }
    .into_any()
}

/// One line for each value that differs, named by its path.
fn leaves(path: String, from: &Value, to: &Value, lines: &mut Vec<AnyView>) {
    if from == to {
        return;
    }
    if from.is_object() || to.is_object() {
        let keys = |value: &Value| value.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect::<Vec<_>>();
        for key in keys(to).into_iter().chain(keys(from).into_iter().filter(|key| to.get(key).is_none())) {
            leaves(if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, &from[&key], &to[&key], lines);
        }
        return;
    }
    let text =
        |value: &Value| (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let name = (!path.is_empty()).then(|| view! { <code>{path}</code> " " });
    lines.push(view! { <p>{name} {transition(text(from), text(to))}</p> }.into_any());
}

fn transition(from: Option<String>, to: Option<String>) -> AnyView {
    let arrow = (from.is_some() && to.is_some()).then_some(" → ");
    view! { {from.map(|it| view! { <del>{it}</del> })} {arrow} {to.map(|it| view! { <ins>{it}</ins> })} }.into_any()
}
