//! A workload's failures, restarts and latency over an hour, a day or a week.

mod plot;

use std::sync::Arc;

use health::trend::{ContainerTrend, Measure, ProbeTrend, Range, Trend};
use health::{Key, ProbeKind, Time};
use leptos::prelude::*;

use self::plot::{Figure, plot};
use super::parts::{age, subpage_heading};
use super::{Frame, Page};
use crate::links;

/// The newest of them are named above the charts.
const NAMED_ROLLOUTS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct TrendPage {
    pub key: Key,
    pub range: Range,
    pub state: TrendState,
}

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

impl Page for TrendPage {
    fn title(&self) -> String {
        format!("History of {}", self.key.name)
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let tab = |range: Range| {
            let current = (range == self.range).then_some("page");
            view! { <a href=links::history(&self.key, range) aria-current=current>{format!("Last {}", range.slug())}</a> }
        };
        let tabs = (self.state != TrendState::NoPrometheus)
            .then(|| view! { <nav class="tabs" aria-label="Range">{Range::ALL.map(tab)}</nav> });
        view! { {subpage_heading(&self.key, "History".to_owned())} {tabs} {self.body(frame.now)} }.into_any()
    }

    fn stream(&self) -> Option<String> {
        Some(links::history_stream(&self.key))
    }

    fn regions(&self, frame: &Frame, _: Option<&Self>) -> Vec<AnyView> {
        vec![self.body(frame.now)]
    }
}

impl TrendPage {
    fn body(&self, now: Time) -> AnyView {
        let again = |text: &'static str| view! { <a class="without-script" href=links::history(&self.key, self.range)>{text}</a> };
        let body = match &self.state {
            TrendState::NoPrometheus => view! {
                <p class="empty">
                    "Kubernetes keeps no history of probes. To see failures, restarts and latency over a week, start probescope with "
                    <code>"--prometheus-url"</code> " and the Prometheus that scrapes this cluster's kubelets."
                </p>
            }
            .into_any(),
            TrendState::Loading => view! { <p class="empty" role="status">"Asking Prometheus… " {again("Look again")}</p> }.into_any(),
            TrendState::Failed(reason) => {
                view! { <p class="callout risk" role="alert">{reason.clone()} " " {again("Try again")}</p> }.into_any()
            }
            TrendState::Loaded { trend, failure } => {
                let is_old = now - trend.window.read_at > 2 * trend.window.step_seconds;
                let stale = failure.clone().or(is_old.then(|| "Asking Prometheus again.".to_owned())).map(|reason| {
                    let age = age(trend.window.read_at, now);
                    view! { <p class="callout risk" role="alert">{reason} " These charts are from " {age} " ago. " {again("Look again")}</p> }
                });
                view! { {stale} {charts(trend, now)} }.into_any()
            }
        };
        view! { <div id="history">{body}</div> }.into_any()
    }
}

fn charts(trend: &Trend, now: Time) -> AnyView {
    let notes = trend.notes.iter().map(|note| view! { <p class="aside">{note.clone()}</p> }).collect_view();
    view! {
        <p>{rollouts(trend)}</p>
        {trend.containers.iter().map(|it| container(trend, it)).collect_view()}
        <div class="trend-notes">
            {notes}
            <p class="aside">
                "Past and present pods together. Times are in UTC. Shading marks where Prometheus has no data. Read "
                {age(trend.window.read_at, now)} " ago."
            </p>
        </div>
    }
    .into_any()
}

fn rollouts(trend: &Trend) -> String {
    let named = trend.rollouts.iter().rev().take(NAMED_ROLLOUTS).map(|rollout| {
        let what = rollout.revision.map_or("unnumbered".to_owned(), |number| format!("revision {number}"));
        format!("{what} ({})", trend.window.name(rollout.at))
    });
    match (named.collect::<Vec<_>>().join(", "), trend.rollouts.len().saturating_sub(NAMED_ROLLOUTS)) {
        (named, _) if named.is_empty() => format!("No rollout is known in the last {}.", trend.window.range.slug()),
        (named, 0) => format!("Rollouts: {named}."),
        (named, more) => format!("Rollouts: {named} and {more} before."),
    }
}

fn container(trend: &Trend, container: &ContainerTrend) -> AnyView {
    let per_step = format!("per {}", trend.window.range.step_words());
    let row = |title: String, unit: &str, measure: &Measure, figure: Figure| {
        view! {
            <article aria-label=title.clone()>
                <div><h3>{title.clone()} " " <span class="aside">{unit.to_owned()}</span></h3><p>{measure.summary.clone()}</p></div>
                {(!measure.is_unknown()).then(|| plot(trend, &measure.values, figure))}
            </article>
        }
    };
    let failures =
        |it: &ProbeTrend| row(format!("{} failures", it.probe.title()), &per_step, &it.failures, Figure::Bars);
    let latency = |it: &ProbeTrend| {
        let figure = Figure::Latency { timeout_seconds: it.timeout_seconds };
        row(format!("{} latency", it.probe.title()), "mean of the passes", &it.latency_micros, figure)
    };
    // A startup probe passes once.
    let timed = container.probes.iter().filter(|it| it.probe != ProbeKind::Startup && !it.failures.is_unknown());
    view! {
        <section class="trend" aria-label=format!("Container {}", container.name)>
            <h2>{container.name.clone()}</h2>
            <div>
                {container.probes.iter().map(failures).collect_view()}
                {row("Restarts".to_owned(), &per_step, &container.restarts, Figure::Bars)}
                {timed.map(latency).collect_view()}
            </div>
        </section>
    }
    .into_any()
}
