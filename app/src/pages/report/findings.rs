use health::rules::Severity;
use health::view::fleet::Query;
use health::view::report::{Report, Totals};
use leptos::prelude::*;

use super::{linked, table};
use crate::links;
use crate::pages::parts::{Tone, badge};

/// On the page. An export has them all.
const MOST_WAIVERS: usize = 200;

pub fn severity(severity: Severity) -> AnyView {
    let tone = match severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Risk,
        Severity::Note => Tone::Quiet,
    };
    badge((tone, severity.name()))
}

pub fn by_rule(totals: &Totals, query: Option<&Query>) -> AnyView {
    let rows = totals.rules.iter().map(|total| {
        let url = query.map(|query| links::fleet(&Query { rule: Some(total.rule), offset: 0, ..query.clone() }));
        view! {
            <tbody><tr>
                <th scope="row">{linked(url, total.rule.to_owned())}</th>
                <td data-label="Severity">{severity(total.severity)}</td>
                <td data-label="Workloads">{total.workloads}</td>
                <td data-label="Findings">{total.findings}</td>
                <td>{total.summary.replace('`', "")}</td>
            </tr></tbody>
        }
        .into_any()
    });
    let headings = ["Rule", "Severity", "Workloads", "Findings", "Fires when"];
    let table = (!totals.rules.is_empty()).then(|| table("Findings by rule", &headings, rows.collect()));
    view! { <section><h2>"Findings"</h2><p class="aside">{totals.by_severity()}</p>{table}</section> }.into_any()
}

pub fn waivers(report: &Report, query: Option<&Query>) -> AnyView {
    let all = report.workloads.iter().flat_map(|entry| entry.waived.iter().map(move |waived| (entry, waived)));
    let (count, most) = (all.clone().count(), query.map_or(usize::MAX, |_| MOST_WAIVERS));
    let rows = all.take(most).map(|(entry, waived)| {
        let reason = if waived.reason.is_empty() { "No reason is given.".to_owned() } else { waived.reason.clone() };
        let url =
            entry.cluster.as_ref().map_or_else(|| links::workload(&entry.key), |it| links::workload_in(it, &entry.key));
        view! {
            <tbody><tr>
                <th scope="row">{linked(query.map(|_| url), entry.subject(&waived.finding))}</th>
                <td data-label="Rule">{waived.finding.rule.clone()}</td>
                <td data-label="Severity">{severity(waived.finding.severity)}</td>
                <td data-label="Reason">{reason}</td>
            </tr></tbody>
        }
        .into_any()
    });
    let note = match count {
        0 => "No finding is waived.".to_owned(),
        _ if count > most => format!("The first {most} of {count}. An export has them all."),
        _ => "These findings are waived by an annotation, and are not counted above.".to_owned(),
    };
    let table = (count > 0).then(|| table("Waivers", &["Workload", "Rule", "Severity", "Reason"], rows.collect()));
    view! { <section><h2>"Waivers"</h2><p class="aside">{note}</p>{table}</section> }.into_any()
}
