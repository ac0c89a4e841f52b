//! The section of one container, with a card for each of its settings.

use health::Field;
use health::model::template::NamedPort;
use health::view::{Access, ContainerDetail, Detail};
use leptos::prelude::*;

use super::card::{Card, SettingCard};
use crate::pages::erased::{Erase, ErasedChildren};

const PROBES: [Field; 3] = [Field::StartupProbe, Field::LivenessProbe, Field::ReadinessProbe];
const LIFECYCLE: [Field; 4] = [Field::PostStart, Field::PreStop, Field::StopSignal, Field::Grace];

/// The part of a tab that is about one container.
#[component]
pub(super) fn ContainerFrame<'a>(container: &'a ContainerDetail, children: ErasedChildren) -> impl IntoView + use<> {
    let port = |port: &NamedPort| match &port.name {
        Some(name) => format!(" · {name} {}", port.number_with_protocol()),
        None => format!(" · port {}", port.number_with_protocol()),
    };
    let facts = format!("{}{}", container.image, container.all_ports().iter().map(port).collect::<String>());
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
            {children.view()}
        </section>
    }
    .erased()
}

/// Shows only the probes, so that their settings stand on one page with their live state.
#[component]
pub(super) fn ProbeOverview<'a>(detail: &'a Detail, container: &'a ContainerDetail) -> impl IntoView + use<> {
    let probes = view! { <Cards detail container class="cards probes" fields=&PROBES /> };
    view! { <ContainerFrame container>{probes}</ContainerFrame> }
}

#[component]
pub(super) fn ContainerSection<'a>(detail: &'a Detail, container: &'a ContainerDetail) -> impl IntoView + use<> {
    let probes = view! { <Cards detail container class="cards probes" fields=&PROBES /> };
    let lifecycle = view! { <Cards detail container class="cards lifecycle" fields=&LIFECYCLE /> };
    view! { <ContainerFrame container>{probes} {lifecycle}</ContainerFrame> }
}

#[component]
fn Cards<'a>(
    detail: &'a Detail,
    container: &'a ContainerDetail,
    class: &'static str,
    fields: &'static [Field],
) -> impl IntoView + use<> {
    let editable = detail.access == Access::Edit;
    let cards = fields.iter().map(|&field| Card { detail, container, field });
    view! { <div class=class>{cards.map(|card| view! { <SettingCard card editable /> }).collect_view()}</div> }.erased()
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
    .erased()
}
