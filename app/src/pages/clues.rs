//! The program's own words in a diagnosis, and the workloads that they lead to.

use health::diagnose::{Clue, ClueSource};
use health::record::directory::Dependent;
use health::view::Detail;
use health::{Diagnosis, Health, Key};
use leptos::prelude::*;

use super::badge::HealthBadge;
use super::erased::Erase;
use crate::links;

#[component]
pub(super) fn Clues<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis, has_logs: bool) -> impl IntoView + use<> {
    let quote = |clue: &Clue| {
        let has_pod = detail.pods.iter().any(|pod| pod.name == clue.pod);
        let link = (has_logs && has_pod && clue.source.is_log()).then(|| {
            let url = links::logs(&detail.key, &clue.pod, &clue.container, clue.source == ClueSource::PreviousLog);
            view! {
                " · "
                <a href=url>"Open the log"</a>
            }
        });
        view! {
            <figure class="clue">
                <pre>{clue.text.clone()}</pre>
                <figcaption class="aside">
                    {format!("From the {} of {}", clue.source.label(), clue.pod)} {link}
                </figcaption>
            </figure>
        }
    };
    diagnosis.clues.iter().map(quote).collect_view().erased()
}

#[component]
pub(super) fn DependencyChain<'a>(diagnosis: &'a Diagnosis) -> impl IntoView + use<> {
    let chain = &diagnosis.dependency_chain;
    let link = |(place, dependency): (usize, &health::diagnose::Dependency)| {
        view! {
            <li>
                {if place == 0 { "Needs " } else { "which needs " }}
                <WorkloadLink key=&dependency.key health=dependency.health />
            </li>
        }
    };
    let items = chain.iter().enumerate().map(link).collect_view();
    (!chain.is_empty()).then(|| {
        view! {
            <ol class="chain" aria-label="Dependencies">
                {items}
            </ol>
        }
        .erased()
    })
}

#[component]
pub(super) fn Dependents<'a>(dependents: &'a [Dependent]) -> impl IntoView + use<> {
    let item = |dependent: &Dependent| {
        let through =
            dependent.through.as_ref().map(|name| view! { <span class="aside">{format!(" through {name}")}</span> });
        view! {
            <li>
                <WorkloadLink key=&dependent.key health=dependent.health />
                {through}
            </li>
        }
    };
    let title = match dependents.len() {
        1 => "1 workload fails because of this one".to_owned(),
        count => format!("{count} workloads fail because of this one"),
    };
    let items = dependents.iter().map(item).collect_view();
    (!dependents.is_empty()).then(|| {
        view! {
            <div id="dependents" class="callout diagnosis bad" role="region" aria-label="Dependents">
                <h2>{title}</h2>
                <ol class="chain">{items}</ol>
            </div>
        }
        .erased()
    })
}

#[component]
fn WorkloadLink<'a>(key: &'a Key, health: Health) -> impl IntoView + use<> {
    view! {
        <a href=links::workload(key)>{format!("{}/{}", key.namespace, key.name)}</a>
        " "
        <HealthBadge health />
    }
}
