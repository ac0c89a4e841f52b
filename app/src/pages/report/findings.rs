//! The tables of findings by rule, and of waivers.

use health::rules::Severity;
use health::view::fleet::Query;
use health::view::report::{Report, Totals};
use leptos::prelude::*;

use super::table::{OptionalLink, Table};
use crate::links;
use crate::pages::badge::{Badge, Tone};
use crate::pages::erased::Erase;

const RULE_HEADINGS: [&str; 5] = ["Rule", "Severity", "Workloads", "Findings", "Fires when"];
const WAIVER_HEADINGS: [&str; 4] = ["Workload", "Rule", "Severity", "Reason"];
/// The page lists only this many waivers, but an export has them all.
const MAX_WAIVERS: usize = 200;

#[component]
pub(super) fn SeverityBadge(severity: Severity) -> impl IntoView {
    let tone = match severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Risk,
        Severity::Note => Tone::Quiet,
    };
    view! { <Badge tone label=severity.name() /> }
}

#[component]
pub(super) fn FindingsSection<'a>(totals: &'a Totals, query: Option<&'a Query>) -> impl IntoView + use<> {
    let rows = totals.rules.iter().map(|total| {
        let url = query.map(|query| links::fleet(&Query { rule: Some(total.rule), offset: 0, ..query.clone() }));
        view! {
            <tbody>
                <tr>
                    <th scope="row">
                        <OptionalLink url text=total.rule />
                    </th>
                    <td data-label="Severity">
                        <SeverityBadge severity=total.severity />
                    </td>
                    <td data-label="Workloads">{total.workloads}</td>
                    <td data-label="Findings">{total.findings}</td>
                    <td>{total.summary.replace('`', "")}</td>
                </tr>
            </tbody>
        }
    });
    let rows = rows.collect_view();
    let table = (!totals.rules.is_empty()).then(|| {
        view! {
            <Table label="Findings by rule" headings=&RULE_HEADINGS>
                {rows}
            </Table>
        }
    });
    view! {
        <section>
            <h2>"Findings"</h2>
            <p class="aside">{totals.by_severity()}</p>
            {table}
        </section>
    }
    .erased()
}

#[component]
pub(super) fn WaiversSection<'a>(report: &'a Report, query: Option<&'a Query>) -> impl IntoView + use<> {
    let all = report.workloads.iter().flat_map(|entry| entry.waived.iter().map(move |waived| (entry, waived)));
    let count = all.clone().count();
    let limit = query.map_or(usize::MAX, |_| MAX_WAIVERS);
    let rows = all.take(limit).map(|(entry, waived)| {
        let reason = if waived.reason.is_empty() { "No reason is given.".to_owned() } else { waived.reason.clone() };
        let url = entry
            .cluster
            .as_ref()
            .map_or_else(|| links::workload(&entry.key), |cluster| links::workload_in(cluster, &entry.key));
        view! {
            <tbody>
                <tr>
                    <th scope="row">
                        <OptionalLink url=query.map(|_| url) text=entry.subject(&waived.finding) />
                    </th>
                    <td data-label="Rule">{waived.finding.rule.clone()}</td>
                    <td data-label="Severity">
                        <SeverityBadge severity=waived.finding.severity />
                    </td>
                    <td data-label="Reason">{reason}</td>
                </tr>
            </tbody>
        }
    });
    let rows = rows.collect_view();
    let note = match count {
        0 => "No finding is waived.".to_owned(),
        _ if count > limit => format!("The first {limit} of {count}. An export has them all."),
        _ => "These findings are waived by an annotation or by the policy, and are not counted above.".to_owned(),
    };
    let table = (count > 0).then(|| {
        view! {
            <Table label="Waivers" headings=&WAIVER_HEADINGS>
                {rows}
            </Table>
        }
    });
    view! {
        <section>
            <h2>"Waivers"</h2>
            <p class="aside">{note}</p>
            {table}
        </section>
    }
    .erased()
}
