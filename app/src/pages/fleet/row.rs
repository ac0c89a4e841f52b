use health::ProbeKind;
use health::text::words;
use health::view::Summary;
use leptos::prelude::*;

use crate::links;
use crate::pages::parts::{Tone, badge, empty_cell, health_look, probe_look, ready_count};
use crate::site::Site;

/// With this many passes or more to each failure, the share is not worth a line.
const PASSES_PER_STRAY_FAILURE: u64 = 20;

fn id(Summary { cluster, key, .. }: &Summary) -> String {
    let cluster = if Site::read(Site::spans_clusters) { format!("{cluster}/") } else { String::new() };
    format!("{cluster}{}/{}/{}", key.namespace, key.kind.slug(), key.name)
}

/// Holds a row's place in a live update.
pub fn unchanged(summary: &Summary) -> AnyView {
    view! { <tbody id=id(summary) data-keep=""></tbody> }.into_any()
}

pub fn row(summary: &Summary) -> AnyView {
    let key = &summary.key;
    let (spans_clusters, is_stale) = Site::read(|site| (site.spans_clusters(), site.is_stale(&summary.cluster)));
    let cluster = spans_clusters.then(|| {
        let mark = is_stale.then(|| view! { <small class="stale-mark">"stale"</small> });
        view! { <td class="of-cluster" data-label="Cluster"><span title=summary.cluster.clone()>{summary.cluster.clone()}</span>{mark}</td> }
    });
    let width = 8 + u8::from(spans_clusters);
    let problem =
        summary.problem.clone().map(|text| view! { <tr class="problem"><td></td><td colspan=width>{text}</td></tr> });
    view! {
        <tbody id=id(summary) class=is_stale.then_some("stale")>
            <tr>
                <td class="health">{badge(health_look(summary.health))} {findings(summary)}</td>
                <th scope="row" class="name">
                    <a href=links::row(summary) data-row="">{key.name.clone()}</a>
                    <small>{format!("{} · {}", key.namespace, key.kind.title())}</small>
                </th>
                {cluster}
                <td class="pods" data-label="Pods">{ready_count(summary.ready, summary.wanted)}</td>
                <td class="restarts" class:none=summary.restarts == 0 data-label="Restarts">
                    {summary.ready.map_or("?".to_owned(), |_| summary.restarts.to_string())}
                </td>
                {ProbeKind::ALL.map(|kind| probe(summary, kind))}
                {hooks(summary)}
                <td class="grace" data-label="Grace">{words::seconds(summary.termination_grace_period_seconds)}</td>
            </tr>
            {problem}
        </tbody>
    }
    .into_any()
}

/// Counts those of the worst severity. The names are in the tooltip, and on the workload's page.
fn findings(summary: &Summary) -> Option<AnyView> {
    let worst = summary.findings.first()?.severity;
    let count = summary.findings.iter().filter(|it| it.severity == worst).count();
    let names = summary.findings.iter().map(|it| it.rule.as_str()).collect::<Vec<_>>().join(", ");
    let url = links::row(summary) + "#findings";
    Some(
        view! { <small><a href=url title=names>{words::count(u32::try_from(count).ok()?, worst.name())}</a></small> }
            .into_any(),
    )
}

fn probe(summary: &Summary, kind: ProbeKind) -> AnyView {
    let Some(probe) = summary.probes.get(kind) else { return empty_cell(kind.title()) };
    let without_pods = if summary.ready.is_some() { (Tone::Idle, "no pod") } else { (Tone::Unknown, "unknown") };
    let look = probe.state.map_or(without_pods, |state| probe_look(state, probe.killed));
    let scope = (summary.containers > 1).then(|| match probe.containers {
        1 => format!(" · {} only", probe.container),
        _ if matches!(look.0, Tone::Bad | Tone::Risk) => format!(" · {}", probe.container),
        having if having == summary.containers => String::new(),
        having => format!(" · {having} of {}", summary.containers),
    });
    // Every probe fails as a matter of course until its container is up, a startup probe most of all.
    let failures = probe.passed.zip(probe.failed).filter(|(passed, failed)| {
        *passed > 0 && *failed > passed / PASSES_PER_STRAY_FAILURE && kind != ProbeKind::Startup
    });
    let share =
        failures.map(|(passed, failed)| view! { <small>{format!("{failed} of {} failed", passed + failed)}</small> });
    view! {
        <td class="probe" data-label=kind.title()>
            <code title=format!("{}: {}", probe.container, probe.check)>{probe.check.clone()}</code>
            <small>{badge(look)} {scope}</small>
            {share}
        </td>
    }
    .into_any()
}

fn hooks(summary: &Summary) -> AnyView {
    let lines = health::Field::HOOKS.into_iter().filter_map(|field| {
        let hook = summary.hooks.iter().find(|hook| hook.field == field)?;
        let title = format!("{}: {}", hook.container, hook.action);
        Some(view! { <span title=title>{field.key()} " " <code>{hook.action.clone()}</code></span> })
    });
    if summary.hooks.is_empty() {
        empty_cell("Hooks")
    } else {
        view! { <td class="hooks" data-label="Hooks">{lines.collect_view()}</td> }.into_any()
    }
}
