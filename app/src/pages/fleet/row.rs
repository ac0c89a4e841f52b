//! One workload's row in the fleet.

use health::text::words;
use health::view::Summary;
use health::{ProbeKind, Time};
use leptos::prelude::*;

use crate::links;
use crate::pages::badge::{Badge, HealthBadge, Tone, probe_label};
use crate::pages::diagnosis::CertaintyTag;
use crate::pages::erased::Erase;
use crate::pages::parts::{Age, EmptyCell, ready_count};
use crate::prose::Prose;
use crate::site::Site;

/// The share of failures is left out when there are at least this many passes to each failure.
const MAX_PASSES_PER_SHOWN_FAILURE: u64 = 20;

fn id(Summary { cluster, key, .. }: &Summary) -> String {
    let cluster = if Site::read(Site::spans_clusters) { format!("{cluster}/") } else { String::new() };
    format!("{cluster}{}/{}/{}", key.namespace, key.kind.slug(), key.name)
}

/// Holds a row's place in a live update.
#[component]
pub(super) fn UnchangedRow<'a>(summary: &'a Summary) -> impl IntoView + use<> {
    view! { <tbody id=id(summary) data-keep=""></tbody> }
}

#[component]
pub(super) fn WorkloadRow<'a>(summary: &'a Summary, now: Time) -> impl IntoView + use<> {
    let key = &summary.key;
    let spans_clusters = Site::read(Site::spans_clusters);
    let is_stale = Site::read(|site| site.is_stale(&summary.cluster));
    let cluster = spans_clusters.then(|| {
        let mark = is_stale.then(|| view! { <small class="stale-mark">"stale"</small> });
        view! {
            <td class="of-cluster" data-label="Cluster">
                <span title=summary.cluster.clone()>{summary.cluster.clone()}</span>
                {mark}
            </td>
        }
    });
    let width = 9 + u8::from(spans_clusters);
    let since = match summary.since {
        Some(at) => view! {
            <td class="since" data-label="Since">
                <Age at now />
                " ago"
            </td>
        }
        .erased(),
        None => view! { <EmptyCell label="Since" /> }.erased(),
    };
    let problem = summary.problem.as_ref().map(|problem| {
        let text = summary.title.as_deref().unwrap_or(problem);
        view! {
            <tr class="problem">
                <td></td>
                <td colspan=width title=problem.replace('`', "")>
                    <Prose text />
                    " "
                    {summary.certainty.map(|certainty| view! { <CertaintyTag certainty /> })}
                </td>
            </tr>
        }
    });
    view! {
        <tbody id=id(summary) class=is_stale.then_some("stale")>
            <tr>
                <td class="health">
                    <HealthBadge health=summary.health />
                    <FindingCount summary />
                </td>
                <th scope="row" class="name">
                    <a href=links::row(summary) data-row="">
                        {key.name.clone()}
                    </a>
                    <small>{format!("{} · {}", key.namespace, key.kind.title())}</small>
                    {summary.file.as_deref().map(|file| view! { <small class="file">{file.to_owned()}</small> })}
                </th>
                {cluster}
                {since}
                <td class="pods" data-label="Pods">
                    {ready_count(summary.ready, summary.wanted)}
                </td>
                <td class="restarts" class:none=summary.restarts == 0 data-label="Restarts">
                    {summary.ready.map_or("?".to_owned(), |_| summary.restarts.to_string())}
                </td>
                {ProbeKind::ALL.map(|kind| view! { <ProbeCell summary kind /> })}
                <HooksCell summary />
                <td class="grace" data-label="Grace">
                    {words::seconds(summary.termination_grace_period_seconds)}
                </td>
            </tr>
            {problem}
        </tbody>
    }
    .erased()
}

/// Counts the findings of the worst severity. The names are in the tooltip, and on the workload's page.
#[component]
fn FindingCount<'a>(summary: &'a Summary) -> impl IntoView + use<> {
    let worst = summary.findings.first()?.severity;
    let count = summary.findings.iter().filter(|finding| finding.severity == worst).count();
    let names = summary.findings.iter().map(|finding| finding.rule).collect::<Vec<_>>().join(", ");
    let url = links::row(summary) + "#findings";
    let text = words::count(u32::try_from(count).ok()?, worst.name());
    Some(view! {
        <small>
            <a href=url title=names>
                {text}
            </a>
        </small>
    })
}

#[component]
fn ProbeCell<'a>(summary: &'a Summary, kind: ProbeKind) -> impl IntoView + use<> {
    let Some(probe) = summary.probes.get(kind) else {
        return view! { <EmptyCell label=kind.title() /> }.erased();
    };
    let without_pods = if summary.ready.is_some() { (Tone::Idle, "no pod") } else { (Tone::Unknown, "unknown") };
    let (tone, label) = probe.state.map_or(without_pods, |state| probe_label(state, probe.killed));
    let scope = (summary.containers > 1).then(|| match probe.containers {
        1 => format!(" · {} only", probe.container),
        _ if matches!(tone, Tone::Bad | Tone::Risk) => format!(" · {}", probe.container),
        having if having == summary.containers => String::new(),
        having => format!(" · {having} of {}", summary.containers),
    });
    // Every probe fails as a matter of course until its container is up, a startup probe most of all.
    let failures = probe.passed.zip(probe.failed).filter(|(passed, failed)| {
        *passed > 0 && *failed > passed / MAX_PASSES_PER_SHOWN_FAILURE && kind != ProbeKind::Startup
    });
    let share = failures.map(|(passed, failed)| {
        let pods = if probe.counted_pods > 1 { format!(" in {} pods", probe.counted_pods) } else { String::new() };
        view! { <small class="share-failed">{format!("{failed} of {} checks failed{pods}", passed + failed)}</small> }
    });
    view! {
        <td class="probe" data-label=kind.title()>
            <code title=format!("{}: {}", probe.container, probe.describe())>{probe.describe()}</code>
            <small>
                <Badge tone label />
                {scope}
            </small>
            {share}
        </td>
    }
    .erased()
}

#[component]
fn HooksCell<'a>(summary: &'a Summary) -> impl IntoView + use<> {
    let lines = health::Field::HOOKS.into_iter().filter_map(|field| {
        let hook = summary.hooks.iter().find(|hook| hook.field == field)?;
        let action = hook.action();
        let title = format!("{}: {action}", hook.container);
        Some(view! { <span title=title>{field.key()} " " <code>{action}</code></span> })
    });
    if summary.hooks.is_empty() {
        view! { <EmptyCell label="Hooks" /> }.erased()
    } else {
        view! {
            <td class="hooks" data-label="Hooks">
                {lines.collect_view()}
            </td>
        }
        .erased()
    }
}
