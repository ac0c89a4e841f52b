//! The report for an auditor: coverage, findings and waivers, with their time and scope.

mod comparison;
mod coverage;
mod export;
mod findings;
mod problems;
mod table;

use health::text::words;
use health::view::fleet::Query;
use health::view::report::{Report, Totals};
use leptos::prelude::*;

pub use self::comparison::PACKED_FIELD;
use self::comparison::{CompareForm, ComparisonSection};
use self::coverage::CoverageSection;
pub use self::export::render_export;
use self::findings::{FindingsSection, WaiversSection};
use self::problems::ProblemsSection;
use super::erased::Erase;
use super::{Frame, Page};
use crate::links;
use crate::site::Site;

pub struct ReportPage {
    pub query: Query,
    pub report: Report,
    /// A short form of the report that this one is compared with.
    pub packed: Option<String>,
    /// Why the file that the user sent cannot be compared.
    pub refused: Option<String>,
}

impl Page for ReportPage {
    fn title(&self) -> String {
        "Report".to_owned()
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let snapshot = frame.status.saved.is_none().then(|| view! { <SnapshotLinks query=&self.query /> });
        let clear = self
            .query
            .is_filtered()
            .then(|| view! { <a href=links::report(&Query::default())>"Clear the filters"</a> });
        view! {
            <div class="report">
                <div class="heading">
                    <h1>"Report"</h1>
                    {clear}
                    <ExportLinks query=&self.query />
                    {snapshot}
                </div>
                <CompareForm query=&self.query packed=self.packed.clone() refused=self.refused.clone() />
                <ReportBody report=&self.report query=Some(&self.query) />
            </div>
        }
        .erased()
    }
}

#[component]
fn SnapshotLinks<'a>(query: &'a Query) -> impl IntoView + use<> {
    let hint = "The workloads of this report, in one file for probescope --from";
    let link = |url: String, text: String| {
        view! {
            <a class="snapshot button" href=url download="" title=hint>
                {text}
            </a>
        }
    };
    Site::read(|site| {
        if !site.spans_clusters() {
            return vec![link(links::snapshot(query), "Save a snapshot".to_owned())];
        }
        let clusters = site.clusters.iter();
        clusters.map(|cluster| link(links::snapshot_of(cluster, query), format!("Snapshot of {cluster}"))).collect()
    })
}

/// These links save all that `query` matches, whichever page is shown.
#[component]
pub(super) fn ExportLinks<'a>(query: &'a Query) -> impl IntoView + use<> {
    let link = |name: &'static str| {
        view! {
            <a href=links::export(query, &name.to_lowercase()) download="" aria-label=format!("Export as {name}")>
                {name}
            </a>
        }
    };
    view! {
        <div id="exports" class="exports">
            <span>"Export"</span>
            {["CSV", "JSON", "HTML"].map(link)}
        </div>
    }
}

/// Without a `query` the report is for a file, so it is not paged and has no links.
#[component]
fn ReportBody<'a>(report: &'a Report, query: Option<&'a Query>) -> impl IntoView + use<> {
    let totals = Totals::of(report);
    let sections = if report.workloads.is_empty() {
        view! { <p class="empty">"No workload was found."</p> }.erased()
    } else {
        view! {
            <CoverageSection totals=&totals query />
            <ProblemsSection totals=&totals query />
            <FindingsSection totals=&totals query />
            <WaiversSection report query />
        }
        .erased()
    };
    view! {
        <Provenance report totals=&totals />
        <UnreadSection report />
        {report
            .comparison
            .as_ref()
            .map(|comparison| view! { <ComparisonSection comparison is_whole=query.is_none() /> })}
        {sections}
    }
    .erased()
}

#[component]
fn Provenance<'a>(report: &'a Report, totals: &'a Totals) -> impl IntoView + use<> {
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
    let facts = facts.map(|(term, value)| {
        view! {
            <div>
                <dt>{term}</dt>
                <dd>{value}</dd>
            </div>
        }
    });
    view! { <dl class="provenance">{facts}</dl> }
}

#[component]
fn UnreadSection<'a>(report: &'a Report) -> impl IntoView + use<> {
    let items = report.unread.iter().map(|unread| view! { <li>{unread.describe()}</li> }).collect_view();
    (!report.unread.is_empty()).then(|| {
        view! {
            <section class="partial">
                <h2>"This report is partial"</h2>
                <ul>{items}</ul>
            </section>
        }
    })
}
