//! A workload's failures, restarts and latency over an hour, a day or a week.

mod plot;

use std::sync::Arc;

use health::prometheus_history::{ContainerTrend, Measure, Range, Trend};
use health::{Key, ProbeKind, Time};
use leptos::prelude::*;

use self::plot::{Plot, PlotKind};
use crate::links;
use crate::pages::erased::Erase;
use crate::pages::parts::Age;

/// Only this many of the newest rollouts are named above the charts.
const MAX_NAMED_ROLLOUTS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum TrendState {
    NoPrometheus,
    Loading,
    Failed(String),
    /// `failure` is why there is nothing newer.
    Loaded {
        trend: Arc<Trend>,
        failure: Option<String>,
    },
}

#[component]
pub(super) fn TrendSection<'a>(key: &'a Key, range: Range, state: &'a TrendState, now: Time) -> impl IntoView + use<> {
    let link = |other: Range| {
        view! {
            <a href=links::history(key, other) aria-current=(other == range).then_some("page")>
                {format!("Last {}", other.slug())}
            </a>
        }
    };
    let ranges = (*state != TrendState::NoPrometheus).then(|| {
        view! {
            <nav class="tabs" aria-label="Range">
                {Range::ALL.map(link)}
            </nav>
        }
    });
    let reload = |text: &'static str| {
        view! {
            <a class="without-script" href=links::history(key, range)>
                {text}
            </a>
        }
    };
    let body = match state {
        TrendState::NoPrometheus => view! {
            <p class="aside">
                "Kubernetes keeps no history of probes. "
                "To see failures, restarts and latency over a week, start probescope with "
                <code>"--prometheus-url"</code> " and the Prometheus that scrapes this cluster's kubelets."
            </p>
        }
        .erased(),
        TrendState::Loading => view! {
            <p class="empty" role="status">
                "Asking Prometheus… "
                {reload("Look again")}
            </p>
        }
        .erased(),
        TrendState::Failed(reason) => view! {
            <p class="callout risk" role="alert">
                {reason.clone()}
                " "
                {reload("Try again")}
            </p>
        }
        .erased(),
        TrendState::Loaded { trend, failure } => {
            let is_old = now - trend.window.read_at > trend.window.step_seconds * 2;
            let stale = failure.clone().or(is_old.then(|| "Asking Prometheus again.".to_owned())).map(|reason| {
                view! {
                    <p class="callout risk" role="alert">
                        {reason}
                        " These charts are from "
                        <Age at=trend.window.read_at now />
                        " ago. "
                        {reload("Look again")}
                    </p>
                }
            });
            view! {
                {stale}
                <Charts trend now />
            }
            .erased()
        }
    };
    view! { <section id="history">{ranges} {body}</section> }.erased()
}

#[component]
fn Charts<'a>(trend: &'a Trend, now: Time) -> impl IntoView + use<> {
    let notes = trend.notes.iter().map(|note| view! { <p class="aside">{note.clone()}</p> }).collect_view();
    view! {
        <p>{describe_rollouts(trend)}</p>
        {trend.containers.iter().map(|container| view! { <ContainerCharts trend container /> }).collect_view()}
        <div class="trend-notes">
            {notes}
            <p class="aside">
                "Past and present pods together. Times are in UTC. Shading marks where Prometheus has no data. Read "
                <Age at=trend.window.read_at now /> " ago."
            </p>
        </div>
    }
    .erased()
}

fn describe_rollouts(trend: &Trend) -> String {
    let named = trend.rollouts.iter().rev().take(MAX_NAMED_ROLLOUTS).map(|rollout| {
        let what = rollout.revision.map_or("unnumbered".to_owned(), |number| format!("revision {number}"));
        format!("{what} ({})", trend.window.name(rollout.at))
    });
    match (named.collect::<Vec<_>>().join(", "), trend.rollouts.len().saturating_sub(MAX_NAMED_ROLLOUTS)) {
        (named, _) if named.is_empty() => format!("No rollout is known in the last {}.", trend.window.range.slug()),
        (named, 0) => format!("Rollouts: {named}."),
        (named, more) => format!("Rollouts: {named} and {more} before."),
    }
}

#[component]
fn ContainerCharts<'a>(trend: &'a Trend, container: &'a ContainerTrend) -> impl IntoView + use<> {
    let per_step = format!("per {}", trend.window.range.step_words());
    let failures = container.probes.iter().map(|probe| {
        let title = format!("{} failures", probe.probe.title());
        view! { <MeasureChart trend title unit=&per_step measure=&probe.failures kind=PlotKind::Bars /> }
    });
    // A startup probe passes only once, so it has no latency to plot.
    let timed =
        container.probes.iter().filter(|probe| probe.probe != ProbeKind::Startup && !probe.failures.is_unknown());
    let latencies = timed.map(|probe| {
        let title = format!("{} latency", probe.probe.title());
        let kind = PlotKind::Latency { timeout_seconds: probe.timeout_seconds };
        view! { <MeasureChart trend title unit="mean of the passes" measure=&probe.latency_micros kind /> }
    });
    view! {
        <section class="trend" aria-label=format!("Container {}", container.name)>
            <h2>{container.name.clone()}</h2>
            <div>
                {failures.collect_view()}
                <MeasureChart trend title="Restarts" unit=&per_step measure=&container.restarts kind=PlotKind::Bars />
                {latencies.collect_view()}
            </div>
        </section>
    }
    .erased()
}

#[component]
fn MeasureChart<'a>(
    trend: &'a Trend,
    #[prop(into)] title: String,
    unit: &'a str,
    measure: &'a Measure,
    kind: PlotKind,
) -> impl IntoView + use<> {
    view! {
        <article aria-label=title.clone()>
            <div>
                <h3>{title.clone()} " " <span class="aside">{unit.to_owned()}</span></h3>
                <p>{measure.summary.clone()}</p>
            </div>
            {(!measure.is_unknown()).then(|| view! { <Plot trend values=&measure.values kind /> })}
        </article>
    }
}
