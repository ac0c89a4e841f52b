//! Small components that several pages use.

use health::text::words;
use health::view::review::Remedy;
use health::{Change, Key, Kind, Time};
use leptos::prelude::*;

use super::credentials::RevealSwitch;
use super::erased::Erase;
use crate::links;

/// Shows the time since `at`. The browser keeps it ticking.
#[component]
pub(super) fn Age(at: Time, now: Time) -> impl IntoView {
    view! {
        <time datetime=at.to_string() title=at.in_utc() data-at=at.0>
            {words::age(now - at)}
        </time>
    }
}

/// Shows a time in UTC. The browser adds the time in the viewer's zone, if that is another.
#[component]
pub(super) fn Timestamp(at: Time) -> impl IntoView {
    view! {
        <time datetime=at.to_string()>{at.in_utc()}</time>
        <span data-local=at.0></span>
    }
}

/// `link` is a URL of this dashboard without its origin. The browser puts it at the end of the text.
#[component]
pub(super) fn CopyMarkdown(text: String, link: String) -> impl IntoView {
    view! {
        <button type="button" class="quiet needs-script copy-markdown" data-copy=text data-link=link>
            "Copy as Markdown"
        </button>
    }
}

/// Says why a request was refused. The form that sent it is shown again below.
#[component]
pub(super) fn RefusalAlert(message: Option<String>) -> impl IntoView {
    message.map(|message| {
        view! {
            <p class="callout bad" role="alert">
                {message}
            </p>
        }
    })
}

/// Stands in the place of something that could not be read or tried.
#[component]
pub(super) fn UnavailableAlert(reason: String) -> impl IntoView {
    view! {
        <p class="callout risk" role="alert">
            {reason}
        </p>
    }
}

#[component]
pub(super) fn EmptyCell(label: &'static str) -> impl IntoView {
    view! {
        <td class="none" data-label=label>
            <span aria-hidden="true">"–"</span>
            <span class="unseen">"none"</span>
        </td>
    }
}

pub(super) fn ready_count(ready: Option<u32>, wanted: u32) -> String {
    format!("{}/{wanted}", ready.map_or("?".to_owned(), |ready| ready.to_string()))
}

pub(super) fn capitalised(text: &str) -> String {
    // The hooks keep their Kubernetes spelling.
    let mut characters = text.chars();
    match characters.next() {
        Some(first) if !text.starts_with("preStop") && !text.starts_with("postStart") => {
            first.to_uppercase().chain(characters).collect()
        }
        _ => text.to_owned(),
    }
}

/// The heading of a page below a workload's own.
#[component]
pub(super) fn SubpageHeading<'a>(key: &'a Key, #[prop(into)] title: String) -> impl IntoView + use<> {
    view! {
        <div class="heading">
            <div>
                <p class="crumbs">
                    <a href=links::namespace(&key.namespace)>{key.namespace.clone()}</a>
                    " / "
                    <a href=links::workload(key)>{key.name.clone()}</a>
                    {format!(" · {}", key.kind.title())}
                </p>
                <h1>{title}</h1>
            </div>
            <RevealSwitch />
        </div>
    }
    .erased()
}

#[component]
pub(super) fn ChangesInput<'a>(changes: &'a [Change]) -> impl IntoView + use<> {
    view! { <input type="hidden" name="changes" value=serde_json::to_string(changes).unwrap_or_default() /> }
}

/// Opens the review of `changes`. `label` names the setting for users of screen readers.
#[component]
pub(super) fn ReviewButton<'a>(
    key: &'a Key,
    changes: &'a [Change],
    text: &'static str,
    #[prop(into)] label: String,
    #[prop(optional)] class: &'static str,
) -> impl IntoView + use<> {
    view! {
        <form method="post" action=links::workload(key) class="inline">
            <ChangesInput changes />
            <button class=class name="action" value="review" aria-label=label>
                {text}
            </button>
        </form>
    }
    .erased()
}

/// Links to a cure or a fix as a patch. `name` tells such links apart for users of screen readers.
#[component]
pub(super) fn PatchLink<'a>(key: &'a Key, remedy: Remedy, name: &'a str) -> impl IntoView + use<> {
    // Nothing is known of where an unknown controller stores its settings.
    (key.kind != Kind::Controller).then(|| {
        view! {
            <a href=links::patch(key, &remedy) aria-label=format!("Get the patch for {name}")>
                "Get the patch"
            </a>
        }
    })
}

/// `link` gives the URL of the page that starts at an offset.
#[component]
pub(super) fn Pager<'a>(offset: u32, limit: u32, total: u32, link: &'a dyn Fn(u32) -> String) -> impl IntoView + use<> {
    let end = offset.saturating_add(limit).min(total);
    let previous = (offset > 0).then(|| {
        view! {
            <a rel="prev" href=link(offset.min(total).saturating_sub(limit))>
                "Previous"
            </a>
        }
    });
    let next = (end < total && limit > 0).then(|| {
        view! {
            <a rel="next" href=link(end)>
                "Next"
            </a>
        }
    });
    let range = (offset < end && (offset > 0 || end < total))
        .then(|| view! { <span>{format!("{}–{end} of {total}", offset + 1)}</span> });
    view! { <p class="pager">{range} {previous} {next}</p> }
}
