//! What an auditor files: coverage, findings and waivers, with when and of what.

mod coverage;
mod export;
mod findings;

use health::text::words;
use health::view::fleet::Query;
use health::view::report::{Report, Totals};
use leptos::prelude::*;

pub use self::export::render_export;
use super::{Frame, Page};
use crate::links;
use crate::site::Site;

pub struct ReportPage {
    pub query: Query,
    pub report: Report,
}

impl Page for ReportPage {
    fn title(&self) -> String {
        "Report".to_owned()
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let snapshot = frame.status.saved.is_none().then(|| {
            let hint = "The workloads of this report, in one file for probescope --from";
            let link =
                |url: String, text: String| view! { <a class="snapshot" href=url download="" title=hint>{text}</a> };
            Site::read(|site| match site.spans_clusters() {
                true => site
                    .clusters
                    .iter()
                    .map(|it| link(links::snapshot_of(it, &self.query), format!("Snapshot of {it}")))
                    .collect(),
                false => vec![link(links::snapshot(&self.query), "Save a snapshot".to_owned())],
            })
        });
        let widen = self
            .query
            .is_filtered()
            .then(|| view! { <a href=links::report(&Query::default())>"Clear the filters"</a> });
        view! {
            <div class="report">
                <div class="heading"><h1>"Report"</h1> {widen} {export_links(&self.query)} {snapshot}</div>
                {body(&self.report, Some(&self.query))}
            </div>
        }
        .into_any()
    }
}

/// They save all that `query` matches.
pub fn export_links(query: &Query) -> AnyView {
    let link = |name: &'static str| {
        view! { <a href=links::export(query, &name.to_lowercase()) download="" aria-label=format!("Export as {name}")>{name}</a> }
    };
    view! { <div id="exports" class="exports"><span>"Export"</span> {["CSV", "JSON", "HTML"].map(link)}</div> }
        .into_any()
}

/// Without a `query` it is for a file: whole, and with no links.
fn body(report: &Report, query: Option<&Query>) -> AnyView {
    let totals = Totals::of(report);
    let sections = if report.workloads.is_empty() {
        vec![view! { <p class="empty">"No workload was found."</p> }.into_any()]
    } else {
        vec![coverage::section(&totals, query), findings::by_rule(&totals, query), findings::waivers(report, query)]
    };
    view! { {facts(report, &totals)} {unread(report)} {sections} }.into_any()
}

fn facts(report: &Report, totals: &Totals) -> AnyView {
    let required: Vec<&str> = report.required.iter().map(|field| field.label()).collect();
    let extent = if report.unread.is_empty() { "complete" } else { "partial" };
    let facts = [
        ("Cluster", report.cluster.clone().unwrap_or_else(|| "none: files".to_owned())),
        ("Time", report.time.to_string()),
        ("Scope", report.scope.describe()),
        ("Read", format!("{}, {extent}", words::count(totals.all.workloads, "workload"))),
        ("Required", if required.is_empty() { "no policy set".to_owned() } else { required.join(", ") }),
        ("Version", format!("probescope {}", report.probescope)),
    ];
    let facts = facts.map(|(term, value)| view! { <div><dt>{term}</dt><dd>{value}</dd></div> });
    view! { <dl class="provenance">{facts}</dl> }.into_any()
}

fn unread(report: &Report) -> Option<AnyView> {
    let items = report.unread.iter().map(|unread| view! { <li>{unread.describe()}</li> }).collect_view();
    (!report.unread.is_empty()).then(|| {
        view! { <section class="partial"><h2>"This report is partial"</h2><ul>{items}</ul></section> }.into_any()
    })
}

fn table(label: &'static str, headings: &[&'static str], rows: Vec<AnyView>) -> AnyView {
    let headings = headings.iter().map(|heading| view! { <th scope="col">{*heading}</th> }).collect_view();
    view! { <table aria-label=label><thead><tr>{headings}</tr></thead>{rows}</table> }.into_any()
}

fn linked(url: Option<String>, text: String) -> AnyView {
    match url {
        Some(url) => view! { <a href=url>{text}</a> }.into_any(),
        None => text.into_any(),
    }
}
