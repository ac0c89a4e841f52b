//! The section of one container, with a card for each of its settings.

use health::model::template::NamedPort;
use health::view::{Access, ContainerDetail, Detail};
use health::{Field, ProbeKind};
use leptos::prelude::*;

use super::card::{Card, SettingCard};
use super::timing::{Timelines, UnchangedTimelines};

#[component]
pub(super) fn ContainerSection<'a>(
    detail: &'a Detail,
    shown: Option<&'a Detail>,
    container: &'a ContainerDetail,
    start_takes: i64,
) -> impl IntoView + use<> {
    let port = |port: &NamedPort| match &port.name {
        Some(name) => format!(" · {name} {}", port.number),
        None => format!(" · port {}", port.number),
    };
    let facts = format!("{}{}", container.image, container.ports.iter().map(port).collect::<String>());
    let editable = detail.access == Access::Edit;
    let card = |field: Field| {
        let card = Card { detail, container, field };
        view! { <SettingCard card editable /> }
    };
    let is_unchanged = |shown: &Detail| shown.containers.contains(container) && shown.stops == detail.stops;
    let timelines = if shown.is_some_and(is_unchanged) {
        view! { <UnchangedTimelines container /> }.into_any()
    } else {
        view! { <Timelines detail container start_takes /> }.into_any()
    };
    view! {
        <section
            id=format!("container-{}", container.name)
            class="container"
            aria-label=format!("Container {}", container.name)
        >
            <header>
                <h2>{container.name.clone()}</h2>
                {container.sidecar.then(|| view! { <span class="tag">"native sidecar"</span> })}
                <span class="aside">{facts}</span>
            </header>
            <div class="cards probes">{ProbeKind::ALL.map(|kind| card(kind.field()))}</div>
            <div class="cards lifecycle">
                {[Field::PostStart, Field::PreStop, Field::StopSignal, Field::Grace].map(card)}
            </div>
            {timelines}
        </section>
    }
    .into_any()
}

/// Shows a container that only the pods have, with just the settings that it came with.
#[component]
pub(super) fn InjectedContainerSection<'a>(
    detail: &'a Detail,
    container: &'a ContainerDetail,
) -> impl IntoView + use<> {
    let fields = Field::OF_CONTAINER.into_iter().filter(|field| container.setting(*field).is_some());
    let cards = fields.map(|field| Card { detail, container, field });
    let cards = cards.map(|card| view! { <SettingCard card editable=false /> }).collect_view();
    view! {
        <section
            id=format!("container-{}", container.name)
            class="container"
            aria-label=format!("Container {}", container.name)
        >
            <header>
                <h2>{container.name.clone()}</h2>
                <span class="tag">"injected"</span>
                <span class="aside">
                    {format!("{} · added to the pods, so it cannot be edited here", container.image)}
                </span>
            </header>
            {(!cards.is_empty()).then(|| view! { <div class="cards probes">{cards}</div> })}
        </section>
    }
    .into_any()
}
