//! One incident: its workloads, the facts that they share, and a guess at why.

use health::text::words;
use health::view::activity::{ActivityQuery, Affected, Incident};
use health::view::markdown;
use health::{Seconds, Time};
use leptos::prelude::*;

use super::entry::{When, WorkloadLink};
use crate::links;
use crate::pages::badge::{Badge, Tone};
use crate::pages::erased::Erase;
use crate::pages::parts::{Age, CopyMarkdown, Timestamp};
use crate::prose::Prose;

const MAX_LISTED: usize = 20;
/// The link to an incident also shows this many seconds before and after it.
const MARGIN: Seconds = Seconds(600);

#[component]
pub(super) fn IncidentItem<'a>(incident: &'a Incident, query: &'a ActivityQuery, now: Time) -> impl IntoView + use<> {
    let started = incident.started_at;
    let title = incident.title();
    let (tone, label, class) = match incident.ended_at {
        Some(_) => (Tone::Idle, "ended", "incident"),
        None => (Tone::Bad, "ongoing", "incident ongoing"),
    };
    let end = incident.ended_at.map(|ended| {
        view! { <span class="aside">{format!("after {}, at ", words::lasted(ended - started))} <Timestamp at=ended /></span> }
    });
    let around = ActivityQuery {
        namespace: query.namespace.clone(),
        since: Some((started - MARGIN).to_string()),
        until: incident.ended_at.map(|ended| (ended + MARGIN).to_string()),
    };
    let mut workloads: Vec<&Affected> = incident.workloads.iter().collect();
    workloads.sort_by_key(|affected| affected.ended_at.is_some());
    let rows = workloads.into_iter().take(MAX_LISTED).map(|affected| view! { <AffectedItem affected now /> });
    let more = (incident.total > MAX_LISTED).then(|| {
        view! {
            <li class="aside">
                {format!("And {} more. Choose a namespace to see its own.", incident.total - MAX_LISTED)}
            </li>
        }
    });
    view! {
        <li class=class>
            <When at=started now />
            <article aria-label="Incident">
                <header>
                    <h2>
                        <Prose text=&title />
                    </h2>
                    <Badge tone label />
                    {end}
                    {incident.progress().map(|text| view! { <span class="aside">{text}</span> })}
                    <CopyMarkdown text=markdown::incident(incident) link=links::activity(&around) />
                </header>
                <ul class="affected">{rows.collect_view()} {more}</ul>
                <FactsAndGuess incident />
            </article>
        </li>
    }
    .erased()
}

#[component]
fn AffectedItem<'a>(affected: &'a Affected, now: Time) -> impl IntoView + use<> {
    let started = affected.started_at;
    let length = match affected.ended_at {
        Some(ended) => format!("failed for {}", words::lasted(ended - started)).erased(),
        None => view! {
            "failing for "
            <Age at=started now />
        }
        .erased(),
    };
    let rebuilt = affected.rebuilt.then(|| {
        view! {
            " "
            <span class="tag" title="It began before probescope watched, so it may have begun earlier.">
                "rebuilt"
            </span>
        }
    });
    view! {
        <li>
            <WorkloadLink cluster=&affected.cluster key=&affected.key />
            <span>
                <Prose text=affected.title.as_deref().unwrap_or("The cause is not known") />
            </span>
            <span class="aside">{length} {rebuilt}</span>
        </li>
    }
    .erased()
}

#[component]
fn FactsAndGuess<'a>(incident: &'a Incident) -> impl IntoView + use<> {
    let facts: Vec<String> =
        incident.together().into_iter().chain(incident.shared.iter().map(|fact| fact.text.clone())).collect();
    let lines = facts.iter().map(|text| {
        view! {
            <dd>
                <Prose text />
            </dd>
        }
    });
    let guess = incident.guess.clone().map(|guess| {
        view! {
            <dt>"Guess"</dt>
            <dd>{guess}</dd>
        }
    });
    (!facts.is_empty()).then(|| {
        view! {
            <dl>
                <dt>"Facts"</dt>
                {lines.collect_view()}
                {guess}
            </dl>
        }
        .erased()
    })
}
