//! The number of workloads in each state of health. The totals are also the filter on health.

use health::Health;
use leptos::prelude::*;

use super::FleetPage;
use crate::pages::badge::health_label;

#[component]
pub(super) fn HealthCounts<'a>(page: &'a FleetPage) -> impl IntoView + use<> {
    let by_health = Health::ALL.into_iter().zip(page.listing.by_health);
    let present = by_health.filter(|(health, count)| *count > 0 || page.query.health == Some(*health));
    let total: u32 = page.listing.by_health.iter().sum();
    view! {
        <nav id="counts" aria-label="Filter by health">
            <HealthTab page count=total />
            {present.map(|(health, count)| view! { <HealthTab page health count /> }).collect_view()}
        </nav>
    }
}

/// Without a `health`, this is the tab for all workloads.
#[component]
fn HealthTab<'a>(page: &'a FleetPage, #[prop(optional)] health: Option<Health>, count: u32) -> impl IntoView + use<> {
    let (class, label) = health.map(health_label).map_or(("", "all"), |(tone, label)| (tone.class(), label));
    let id = format!("count-{}", health.map_or("all", Health::slug));
    let url = page.link(|query| query.health = health);
    view! {
        <a id=id href=url aria-current=(page.query.health == health).then_some("true")>
            <span class=class>
                <b>{count}</b>
                " "
                {label}
            </span>
        </a>
    }
}
