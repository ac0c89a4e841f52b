//! Every workload, worst first.

mod filters;
mod row;

use health::text::words;
use health::view::fleet::{Listing, Query, Sort};
use health::{Health, rules};
use leptos::prelude::*;

use super::parts::{health_look, pager};
use super::report::export_links;
use super::{Frame, Page};
use crate::links;
use crate::site::Site;

#[derive(Clone, Debug, PartialEq)]
pub struct FleetPage {
    pub query: Query,
    pub listing: Listing,
    pub namespaces: Vec<String>,
}

impl Page for FleetPage {
    fn title(&self) -> String {
        "Workloads".to_owned()
    }

    fn content(&self, frame: &Frame) -> AnyView {
        view! {
            <h1 class="unseen">"Workloads"</h1>
            <div class="toolbar">{self.counts()} {filters::form(&self.query, &self.namespaces)} {export_links(&self.query)}</div>
            {self.table(frame, None)}
        }
        .into_any()
    }

    fn stream(&self) -> Option<String> {
        Some(links::fleet_stream())
    }

    fn regions(&self, frame: &Frame, shown: Option<&Self>) -> Vec<AnyView> {
        let mut regions = vec![self.counts(), export_links(&self.query), self.table(frame, shown)];
        if shown.is_none_or(|shown| shown.namespaces != self.namespaces) {
            regions.push(filters::namespaces(&self.query, &self.namespaces));
        }
        regions
    }
}

impl FleetPage {
    fn link(&self, change: impl FnOnce(&mut Query)) -> String {
        let mut query = Query { offset: 0, ..self.query.clone() };
        change(&mut query);
        links::fleet(&query)
    }

    /// The totals are also the filter on health.
    fn counts(&self) -> AnyView {
        let tab = |health: Option<Health>, count: u32| {
            let (class, word) = health.map(health_look).map_or(("", "all"), |(tone, word)| (tone.class(), word));
            view! {
                <a id=format!("count-{}", health.map_or("all", Health::slug)) href=self.link(|query| query.health = health) aria-current=(self.query.health == health).then_some("true")>
                    <span class=class><b>{count}</b> " " {word}</span>
                </a>
            }
        };
        let by_health = Health::ALL.into_iter().zip(self.listing.by_health);
        let present = by_health.filter(|(health, count)| *count > 0 || self.query.health == Some(*health));
        view! {
            <nav id="counts" aria-label="Filter by health">
                {tab(None, self.listing.by_health.iter().sum())}
                {present.map(|(health, count)| tab(Some(health), count)).collect_view()}
            </nav>
        }
        .into_any()
    }

    fn table(&self, frame: &Frame, shown: Option<&Self>) -> AnyView {
        let Query { offset, limit, .. } = self.query;
        let is_shown = |item| shown.is_some_and(|shown| shown.listing.items.contains(item));
        let rows =
            self.listing.items.iter().map(|item| if is_shown(item) { row::unchanged(item) } else { row::row(item) });
        let plain = |title: &'static str| view! { <th scope="col">{title}</th> }.into_any();
        let mut headings = vec![
            self.sorter("Health", Sort::Health),
            self.sorter("Workload", Sort::Name),
            self.sorter("Pods", Sort::Pods),
            self.sorter("Restarts", Sort::Restarts),
            plain("Startup"),
            plain("Liveness"),
            plain("Readiness"),
            plain("Hooks"),
            self.sorter("Grace", Sort::Grace),
        ];
        if Site::read(Site::spans_clusters) {
            headings.insert(2, view! { <th scope="col" class="of-cluster">"Cluster"</th> }.into_any());
        }
        view! {
            <div id="fleet">
                {self.fixes()}
                <table id="workloads" class="fleet" hidden=self.listing.items.is_empty()>
                    <thead><tr>{headings}</tr></thead>
                    {rows.collect_view()}
                </table>
                {self.listing.items.is_empty().then(|| self.nothing(frame))}
                {pager(offset, limit, self.listing.total, |offset| self.link(|query| query.offset = offset))}
            </div>
        }
        .into_any()
    }

    /// There is no bulk apply: a bad liveness probe or hook shows too late for any brake.
    fn fixes(&self) -> Option<AnyView> {
        let fix = self.query.rule.and_then(rules::rule)?.fix.filter(|_| self.listing.total > 0)?;
        if Site::read(Site::spans_clusters) {
            return Some(view! { <p id="fixes" class="callout">"Choose a cluster to download the fixes as Kustomize patches."</p> }.into_any());
        }
        let text = format!(
            " for {} as Kustomize patches. {}",
            words::count(self.listing.total, "workload"),
            fix.replace('`', "")
        );
        Some(view! { <p id="fixes" class="callout"><a href=links::fixes(&self.query)>"Download the fixes"</a>{text}</p> }.into_any())
    }

    fn sorter(&self, title: &'static str, sort: Sort) -> AnyView {
        let (active, reversed) = (self.query.sort == sort, self.query.reversed);
        let order = if (sort == Sort::Name) != reversed { "ascending" } else { "descending" };
        let url = self.link(|query| (query.sort, query.reversed) = (sort, active && !reversed));
        view! { <th scope="col" class=sort.slug() aria-sort=active.then_some(order)><a href=url>{title}</a></th> }
            .into_any()
    }

    fn nothing(&self, frame: &Frame) -> AnyView {
        let status = &frame.status;
        let text = match self.listing.total {
            0 if !status.is_synced() => "No workloads have been read yet.".to_owned(),
            0 if self.query.is_filtered() => "No workload matches.".to_owned(),
            0 if !status.gaps.is_empty() || Site::read(|site| site.visitor.is_some()) => {
                "There are no workloads that you may read.".to_owned()
            }
            0 if status.namespaces.is_empty() => "This cluster has no workloads.".to_owned(),
            0 => format!("There are no workloads in {}.", status.namespaces.join(", ")),
            total => format!("This page is past the end of {}.", words::count(total, "workload")),
        };
        let clear = self.query.is_filtered().then(|| view! { <a href=links::home()>"Clear the filters"</a> });
        view! { <p class="empty">{text} " " {clear}</p> }.into_any()
    }
}
