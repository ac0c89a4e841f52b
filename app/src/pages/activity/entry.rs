//! One change of health settings, or one rollout.

use health::view::activity::Entry;
use health::{Key, Time};
use leptos::prelude::*;

use crate::links;
use crate::pages::badge::{Badge, Tone};
use crate::pages::erased::Erase;
use crate::pages::parts::{Age, Timestamp};
use crate::pages::values::ChangedValues;
use crate::site::Site;

#[component]
pub(super) fn EntryItem<'a>(entry: &'a Entry, now: Time) -> impl IntoView + use<> {
    let is_rollout = entry.settings.is_empty();
    let (tone, label) = if is_rollout { (Tone::Pending, "rollout") } else { (Tone::Quiet, "change") };
    let settings = entry.settings.iter().map(|setting| {
        view! {
            <div class="altered">
                <h3>{setting.heading()}</h3>
                <div>
                    <ChangedValues differences=&setting.values />
                </div>
            </div>
        }
    });
    let has_author = !is_rollout || entry.manager.is_some();
    let rebuilt = entry
        .rebuilt
        .then(|| view! { <span class="tag">{if is_rollout { "from a ReplicaSet" } else { "from an Event" }}</span> });
    view! {
        <li class=label>
            <When at=entry.time now />
            <div>
                <header>
                    <Badge tone label />
                    <WorkloadLink cluster=&entry.cluster key=&entry.key />
                    {has_author.then(|| view! { <span class="author">"by " <b>{entry.author()}</b></span> })}
                    {rebuilt}
                </header>
                {is_rollout.then(|| view! { <p>{entry.summary.clone()}</p> })}
                {settings.collect_view()}
            </div>
        </li>
    }
    .erased()
}

#[component]
pub(super) fn When(at: Time, now: Time) -> impl IntoView {
    view! {
        <p class="when">
            <b>
                <Age at now />
                " ago"
            </b>
            <Timestamp at />
        </p>
    }
    .erased()
}

#[component]
pub(super) fn WorkloadLink<'a>(cluster: &'a str, key: &'a Key) -> impl IntoView + use<> {
    let of_cluster = if Site::read(Site::spans_clusters) { format!(" · {cluster}") } else { String::new() };
    view! {
        <span>
            <a href=links::workload_in(cluster, key)>{key.name.clone()}</a>
            " "
            <small>{format!("{} · {}{of_cluster}", key.namespace, key.kind.title())}</small>
        </span>
    }
    .erased()
}
