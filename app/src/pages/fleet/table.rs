//! The table of workloads, with its headings and its pager.

use std::sync::Arc;

use health::rules;
use health::text::words;
use health::view::ClusterStatus;
use health::view::fleet::{Query, Sort};
use leptos::prelude::*;

use super::FleetPage;
use super::row::{UnchangedRow, WorkloadRow};
use crate::links;
use crate::pages::Frame;
use crate::pages::erased::Erase;
use crate::pages::parts::Pager;
use crate::site::Site;

/// The rows that the browser already has in `shown` are not rendered again.
#[component]
pub(super) fn FleetTable<'a>(
    page: &'a FleetPage,
    shown: Option<&'a FleetPage>,
    frame: &'a Frame,
) -> impl IntoView + use<> {
    let Query { offset, limit, .. } = page.query;
    let before = shown.map_or(&[][..], |shown| &shown.listing.items);
    let rows = page.listing.items.iter().map(|summary| {
        // An unchanged row is nearly always the same object, which spares comparing it with every other.
        if before.iter().any(|row| Arc::ptr_eq(row, summary)) || before.contains(summary) {
            view! { <UnchangedRow summary /> }.erased()
        } else {
            view! { <WorkloadRow summary now=frame.now /> }.erased()
        }
    });
    let link = |offset| page.link(|query| query.offset = offset);
    view! {
        <div id="fleet">
            <FixesLink page />
            <table id="workloads" class="fleet" hidden=page.listing.items.is_empty()>
                <Headings page />
                {rows.collect_view()}
            </table>
            {page.listing.items.is_empty().then(|| view! { <EmptyMessage page status=&frame.status /> })}
            <Pager offset limit total=page.listing.total link=&link />
        </div>
    }
    .erased()
}

#[component]
fn Headings<'a>(page: &'a FleetPage) -> impl IntoView + use<> {
    let cluster = Site::read(Site::spans_clusters).then(|| {
        view! {
            <th scope="col" class="of-cluster">
                "Cluster"
            </th>
        }
    });
    view! {
        <thead>
            <tr>
                <SortHeading page title="Health" sort=Sort::Health />
                <SortHeading page title="Workload" sort=Sort::Name />
                {cluster}
                <SortHeading page title="Since" sort=Sort::Since />
                <SortHeading page title="Pods" sort=Sort::Pods />
                <SortHeading page title="Restarts" sort=Sort::Restarts />
                <th scope="col">"Startup"</th>
                <th scope="col">"Liveness"</th>
                <th scope="col">"Readiness"</th>
                <th scope="col">"Hooks"</th>
                <SortHeading page title="Grace" sort=Sort::Grace />
            </tr>
        </thead>
    }
    .erased()
}

#[component]
fn SortHeading<'a>(page: &'a FleetPage, title: &'static str, sort: Sort) -> impl IntoView + use<> {
    let active = page.query.sort == sort;
    let reversed = page.query.reversed;
    let order = if (sort == Sort::Name) != reversed { "ascending" } else { "descending" };
    let url = page.link(|query| {
        query.sort = sort;
        query.reversed = active && !reversed;
    });
    view! {
        <th scope="col" class=sort.slug() aria-sort=active.then_some(order)>
            <a href=url>{title}</a>
        </th>
    }
}

/// Fixes are downloaded and never applied in bulk, because a bad liveness probe or hook shows too late to stop.
#[component]
fn FixesLink<'a>(page: &'a FleetPage) -> impl IntoView + use<> {
    let total = page.listing.total;
    let fix = page.query.rule.and_then(rules::rule)?.fix.filter(|_| total > 0)?;
    let content = if Site::read(Site::spans_clusters) {
        "Choose a cluster to download the fixes as Kustomize patches.".erased()
    } else {
        let text = format!(" for {} as Kustomize patches. {}", words::count(total, "workload"), fix.replace('`', ""));
        view! {
            <a href=links::fixes(&page.query)>"Download the fixes"</a>
            {text}
        }
        .erased()
    };
    Some(view! {
        <p id="fixes" class="callout">
            {content}
        </p>
    })
}

#[component]
fn EmptyMessage<'a>(page: &'a FleetPage, status: &'a ClusterStatus) -> impl IntoView + use<> {
    let text = match page.listing.total {
        0 if !status.is_synced() => "No workloads have been read yet.".to_owned(),
        0 if page.query.is_filtered() => "No workload matches.".to_owned(),
        0 if !status.gaps.is_empty() || Site::read(|site| site.visitor.is_some()) => {
            "There are no workloads that you may read.".to_owned()
        }
        0 if status.namespaces.is_empty() => "This cluster has no workloads.".to_owned(),
        0 => format!("There are no workloads in {}.", status.namespaces.join(", ")),
        total => format!("This page is past the end of {}.", words::count(total, "workload")),
    };
    let clear = page.query.is_filtered().then(|| view! { <a href=links::home()>"Clear the filters"</a> });
    view! { <p class="empty">{text} " " {clear}</p> }
}
