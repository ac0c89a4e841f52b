//! Each pod and container, with the state of its probes.

use health::model::pod::{Exit, Phase};
use health::status::Condition;
use health::status::probes::Mark;
use health::text::words;
use health::view::fleet::page_start;
use health::view::{Detail, PodContainer, PodDetail};
use health::{Key, ProbeKind, ProbeState, ProbeStatus, Time};
use leptos::prelude::*;

use crate::links;
use crate::pages::badge::{Badge, Tone, probe_label};
use crate::pages::erased::Erase;
use crate::pages::parts::{Age, EmptyCell, Pager};

const PAGE_SIZE: u32 = 10;

#[component]
pub(super) fn PodTable<'a>(
    detail: &'a Detail,
    shown: Option<&'a Detail>,
    offset: u32,
    counters_note: Option<String>,
    now: Time,
) -> impl IntoView + use<> {
    let total = u32::try_from(detail.pods.len()).unwrap_or(u32::MAX);
    let offset = page_start(offset, PAGE_SIZE, total);
    // While the number of pods changes, the page may move, and the browser may then not have these rows.
    let shown = shown
        .filter(|shown| offset == 0 && shown.pods.len() <= PAGE_SIZE as usize || shown.pods.len() == detail.pods.len());
    let pod_rows = |pod: &PodDetail| {
        if shown.is_some_and(|shown| page(shown, offset).any(|other| other == pod)) {
            view! { <tbody id=id(pod) data-keep=""></tbody> }.erased()
        } else {
            view! { <PodRows key=&detail.key pod now /> }.erased()
        }
    };
    let empty = match (detail.ready, detail.wanted) {
        (None, _) => "Its pods cannot be seen.",
        (_, 0) => "It wants no pods now.",
        _ => "It has no pods.",
    };
    let link = |offset| links::pods(&detail.key, offset);
    let headings = ["Container", "Startup", "Liveness", "Readiness", "Restarts", "Log"];
    view! {
        <section id="pods" aria-label="Pods">
            <h2>"Pods"</h2>
            {counters_note
                .filter(|_| total > 0)
                .map(|note| {
                    view! {
                        <p id="counters-note" class="aside">
                            {note}
                        </p>
                    }
                })}
            {(total > PAGE_SIZE).then(|| view! { <PodGroups detail /> })}
            <table class="pods" hidden=total == 0>
                <thead>
                    <tr>{headings.map(|title| view! { <th scope="col">{title}</th> })}</tr>
                </thead>
                {page(detail, offset).map(pod_rows).collect_view()}
            </table>
            {(total == 0).then(|| view! { <p class="empty">{empty}</p> })}
            <Pager offset limit=PAGE_SIZE total link=&link />
        </section>
    }
    .erased()
}

fn page(detail: &Detail, offset: u32) -> impl Iterator<Item = &PodDetail> {
    detail.pods.iter().skip(offset as usize).take(PAGE_SIZE as usize)
}

fn id(pod: &PodDetail) -> String {
    format!("pod-{}", pod.name)
}

fn standing(pod: &PodDetail) -> (Tone, &'static str) {
    match pod.condition {
        Condition::Unready => (Tone::Bad, "not ready"),
        Condition::Condemned => (Tone::Bad, "being restarted"),
        Condition::Starting => (Tone::Pending, "starting"),
        Condition::Ready => (Tone::Good, "ready"),
        Condition::PartlyFinished => (Tone::Good, "partly finished"),
        Condition::Terminating => (Tone::Idle, "shutting down"),
        Condition::Finished if pod.phase == Phase::Failed => (Tone::Risk, "failed"),
        Condition::Finished => (Tone::Idle, "finished"),
    }
}

/// Counts the pods in each state. Each count links to the first of its pods.
#[component]
fn PodGroups<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let mut offset = 0;
    let groups = detail.pods.chunk_by(|a, b| a.group() == b.group()).filter_map(|pods| {
        let pod = pods.first()?;
        let (tone, label) = standing(pod);
        let href = links::pods(&detail.key, u32::try_from(offset).ok()?);
        offset += pods.len();
        Some(view! {
            <li>
                <a href=href>{words::count(u32::try_from(pods.len()).ok()?, "pod")}</a>
                <Badge tone label />
                {pod.outdated.then(|| view! { <span class="tag">"older template"</span> })}
            </li>
        })
    });
    view! {
        <ul id="pod-groups" aria-label="Pods by state">
            {groups.collect_view()}
        </ul>
    }
    .erased()
}

#[component]
fn PodRows<'a>(key: &'a Key, pod: &'a PodDetail, now: Time) -> impl IntoView + use<> {
    let (tone, label) = standing(pod);
    view! {
        <tbody id=id(pod)>
            <tr class="pod">
                <th scope="rowgroup" colspan="6">
                    <b>{pod.name.clone()}</b>
                    <Badge tone label />
                    {pod.outdated.then(|| view! { <span class="tag">"older template"</span> })}
                    <span class="aside">
                        <Age at=pod.created now />
                        " old"
                        {pod.node.as_ref().map(|node| format!(" · {node}"))}
                    </span>
                </th>
            </tr>
            {pod
                .message
                .clone()
                .map(|text| {
                    view! {
                        <tr class="said">
                            <td colspan="6">{text}</td>
                        </tr>
                    }
                })}
            {pod
                .init_containers
                .iter()
                .map(|container| view! { <ContainerRows key pod container is_init=true now /> })
                .collect_view()}
            {pod
                .containers
                .iter()
                .map(|container| view! { <ContainerRows key pod container is_init=false now /> })
                .collect_view()}
        </tbody>
    }
    .erased()
}

#[component]
fn ContainerRows<'a>(
    key: &'a Key,
    pod: &'a PodDetail,
    container: &'a PodContainer,
    is_init: bool,
    now: Time,
) -> impl IntoView + use<> {
    let run = match (container.running_since, &container.waiting) {
        (Some(since), _) => view! {
            "running for "
            <Age at=since now />
        }
        .erased(),
        (None, Some(reason)) => reason.clone().erased(),
        (None, None) => if container.last_exit.is_some() { "exited" } else { "not started" }.erased(),
    };
    let log = |previous: bool, text: &'static str| {
        let label = format!("{text} log of {} in {}", container.name, pod.name);
        view! {
            <a href=links::logs(key, &pod.name, &container.name, previous) aria-label=label>
                {text}
            </a>
        }
    };
    let messages = container.probes.iter().map(|(kind, status)| view! { <ProbeMessage kind status now /> });
    view! {
        <tr>
            <th scope="row">
                {container.name.clone()}
                {is_init
                    .then(|| {
                        view! {
                            " "
                            <span class="tag">"init"</span>
                        }
                    })} <small>{run}</small>
            </th>
            {ProbeKind::ALL.map(|kind| view! { <ProbeCell kind status=container.probes.get(kind) now /> })}
            <td data-label="Restarts">
                {container.restarts}{container.last_exit.as_ref().map(|exit| view! { <ExitLine exit now /> })}
                <EarlierExits exits=&container.earlier_exits now />
            </td>
            <td class="logs" data-label="Log">
                {log(false, "Current")}
                {(container.restarts > 0).then(|| log(true, "Previous"))}
            </td>
        </tr>
        {messages.collect_view()}
    }
    .erased()
}

#[component]
fn ProbeCell<'a>(kind: ProbeKind, status: Option<&'a ProbeStatus>, now: Time) -> impl IntoView + use<> {
    let Some(status) = status else {
        return view! { <EmptyCell label=kind.title() /> }.erased();
    };
    let (tone, label) = probe_label(status.state, status.killed);
    let since = status.since.map(|since| view! { <span class="aside">" for " <Age at=since now /></span> });
    let note = status.note.clone().map(|note| view! { <small>{note}</small> });
    view! {
        <td data-label=kind.title()>
            <Badge tone label />
            {since}
            {note}
            <ProbeCounts status />
        </td>
    }
    .erased()
}

/// Shows the kubelet's own results, where its counters can be read.
#[component]
fn ProbeCounts<'a>(status: &'a ProbeStatus) -> impl IntoView + use<> {
    let (passed, failed) = status.passed.zip(status.failed)?;
    let marks = status.strip();
    let (checks, misses) = marks.iter().map(|mark| mark.counts()).fold((0, 0), |(checks, misses), (passed, failed)| {
        (checks + u64::from(passed) + u64::from(failed), misses + u64::from(failed))
    });
    let label = format!("{misses} of the last {checks} checks failed");
    let bar = |mark: &Mark| {
        let (class, title) = match mark {
            Mark::Passed => (None, None),
            Mark::Failed => (Some("miss"), None),
            Mark::Mixed { passed, failed } => {
                (Some("mixed"), Some(format!("{passed} passed and {failed} failed, in an order that is not known.")))
            }
        };
        view! { <i class=class title=title></i> }
    };
    let bars = marks.iter().map(bar).collect_view();
    let strip = (!marks.is_empty()).then(|| {
        view! {
            <span class="strip" role="img" aria-label=label>
                {bars}
            </span>
        }
    });
    Some(view! {
        {strip}
        <small>{format!("{passed} passed, {failed} failed")}</small>
    })
}

#[component]
fn ProbeMessage<'a>(kind: ProbeKind, status: &'a ProbeStatus, now: Time) -> impl IntoView + use<> {
    let (text, at) = status.message.clone().zip(status.message_at)?;
    let current = status.killed || status.state <= ProbeState::Errored;
    let text = if text.is_empty() { "(no output)".to_owned() } else { text };
    let reported = if current { ", last reported " } else { ", last reported failing " };
    let row = view! {
        <tr class="said" class:past=!current>
            <td></td>
            <td colspan="5">
                <span class="aside">{kind.title()} {reported} <Age at now /> " ago: "</span>
                <samp>{text}</samp>
            </td>
        </tr>
    };
    Some(row.erased())
}

#[component]
fn EarlierExits<'a>(exits: &'a [Exit], now: Time) -> impl IntoView + use<> {
    (!exits.is_empty()).then(|| {
        view! {
            <details>
                <summary class="aside">{format!("{} earlier", exits.len())}</summary>
                {exits.iter().map(|exit| view! { <ExitLine exit now /> }).collect_view()}
            </details>
        }
        .erased()
    })
}

#[component]
fn ExitLine<'a>(exit: &'a Exit, now: Time) -> impl IntoView + use<> {
    let reason = exit.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let when = exit.finished.map(|at| {
        view! {
            ", "
            <Age at now />
            " ago"
        }
    });
    view! { <small>{format!("exit {}{reason}", exit.code)} {when}</small> }
}
