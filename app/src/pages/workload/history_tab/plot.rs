//! One chart of a history. Widths are percentages, so the text keeps its size on any screen.

use health::Seconds;
use health::prometheus_history::{self, Trend, Window};
use leptos::prelude::*;

use crate::chart::percentage;
use crate::pages::erased::Erase;

/// These are pixels from the top. Rollouts are named above `TOP`, and times below `BASE`.
const TOP: f64 = 18.0;
const BASE: f64 = 74.0;
const HEIGHT: f64 = 92.0;
/// A bar is at least this high, so that one failure shows beside a thousand.
const MIN_BAR_HEIGHT: f64 = 2.0;
/// The share of a phone's width that a rollout's label takes.
const LABEL_PERCENT: f64 = 14.0;

#[derive(Clone, Copy)]
pub(super) enum PlotKind {
    Bars,
    Latency { timeout_seconds: Option<Seconds> },
}

#[component]
pub(super) fn Plot<'a>(trend: &'a Trend, values: &'a [Option<u64>], kind: PlotKind) -> impl IntoView + use<> {
    let max = values.iter().flatten().copied().max().unwrap_or(0);
    let (scale, label, marks) = match kind {
        PlotKind::Bars => {
            let scale = round_up(max);
            (scale, (max > 0).then(|| scale.to_string()), view! { <Bars window=trend.window values scale /> }.erased())
        }
        PlotKind::Latency { timeout_seconds } => {
            let timeout = timeout_seconds.and_then(|seconds| u64::try_from(seconds.0).ok());
            let timeout = timeout.map(|seconds| seconds.saturating_mul(1_000_000));
            // A timeout that is far off would flatten the line.
            let near = timeout.filter(|timeout| max.saturating_mul(4) >= *timeout);
            let scale = round_up(max.max(near.unwrap_or(0)).max(1_000));
            let limit = near.map(|timeout| {
                let y = height(timeout, scale);
                view! {
                    <g class="limit">
                        <line x1="0" x2="100%" y1=y y2=y></line>
                        <text x="4" y=y dy="12">
                            "timeout"
                        </text>
                    </g>
                }
            });
            (
                scale,
                Some(prometheus_history::duration(scale)),
                view! {
                    <LatencyLine values scale />
                    {limit}
                }
                .erased(),
            )
        }
    };
    let top = label.map(|label| {
        let y = height(scale, scale);
        view! {
            <line class="grid" x1="0" x2="100%" y1=y y2=y></line>
            <text x="-6" y=y dy="4" text-anchor="end">
                {label}
            </text>
        }
    });
    // Screen readers skip the plot, because the sentence beside it says the same.
    view! {
        <svg class="plot" height=HEIGHT aria-hidden="true">
            <DataCoverage window=trend.window values />
            {top}
            <text x="-6" y=BASE dy="3" text-anchor="end">
                "0"
            </text>
            <TimeAxis window=trend.window />
            {marks}
            <RolloutMarks trend />
        </svg>
    }
    .erased()
}

/// Rounds up to 1, 2 or 5 times a power of ten.
fn round_up(value: u64) -> u64 {
    let power = 10_u64.pow(value.max(1).ilog10());
    [1, 2, 5, 10]
        .into_iter()
        .map(|times| power.saturating_mul(times))
        .find(|rounded| *rounded >= value)
        .unwrap_or(value)
}

fn height(value: u64, scale: u64) -> f64 {
    (BASE - (BASE - TOP) * value as f64 / scale.max(1) as f64).round()
}

/// Splits the values into runs of steps that all have a value or all have none, each with its first step.
fn runs(values: &[Option<u64>]) -> impl Iterator<Item = (usize, &[Option<u64>])> {
    let runs = values.chunk_by(|a, b| a.is_some() == b.is_some());
    runs.scan(0, |next, run| Some((std::mem::replace(next, *next + run.len()), run)))
}

/// Draws a baseline where there is data, and shading where there is none.
#[component]
fn DataCoverage<'a>(window: Window, values: &'a [Option<u64>]) -> impl IntoView + use<> {
    let draw = |(first, run): (usize, &[Option<u64>])| {
        let left = window.percent(window.start_of(first));
        let right = window.percent(window.start_of(first + run.len()));
        if run.iter().all(Option::is_some) {
            return view! { <line class="base" x1=percentage(left) x2=percentage(right) y1=BASE y2=BASE></line> }
                .erased();
        }
        let label = (right - left > 13.0).then(|| {
            view! {
                <text x=percentage(f64::midpoint(left, right)) y="50" text-anchor="middle">
                    "no data"
                </text>
            }
        });
        view! {
            <rect class="gap" x=percentage(left) width=percentage(right - left) y=TOP height=BASE - TOP></rect>
            {label}
        }
        .erased()
    };
    runs(values).map(draw).collect_view()
}

#[component]
fn TimeAxis(window: Window) -> impl IntoView {
    let ticks = window.ticks().into_iter().map(|(time, label)| {
        let x = window.percent(time);
        let anchor = if x > 97.0 { "end" } else { "middle" };
        view! {
            <line class="grid" x1=percentage(x) x2=percentage(x) y1=BASE y2=BASE + 4.0></line>
            <text x=percentage(x) y=HEIGHT - 2.0 text-anchor=anchor>
                {label}
            </text>
        }
    });
    ticks.collect_view()
}

#[component]
fn Bars<'a>(window: Window, values: &'a [Option<u64>], scale: u64) -> impl IntoView + use<> {
    let width = 100.0 / values.len().max(1) as f64;
    let bars = values.iter().enumerate().filter_map(|(step, value)| {
        let value = value.filter(|value| *value > 0)?;
        let start = window.start_of(step);
        let y = height(value, scale).min(BASE - MIN_BAR_HEIGHT);
        let tip = leptos::svg::title().child(format!("{value} {}", window.step_name(step)));
        let x = percentage(window.percent(start) + width * 0.1);
        Some(view! {
            <rect class="count" x=x width=percentage(width * 0.8) y=y height=BASE - y>
                {tip}
            </rect>
        })
    });
    bars.collect_view()
}

/// A path takes no percentages, so it is drawn in steps and stretched.
#[component]
fn LatencyLine<'a>(values: &'a [Option<u64>], scale: u64) -> impl IntoView + use<> {
    let mut stroke = String::new();
    let mut area = String::new();
    for (first, run) in runs(values) {
        let heights: Vec<f64> = run.iter().flatten().map(|value| height(*value, scale)).collect();
        let Some(start) = heights.first() else { continue };
        let end = first + run.len();
        let points: String = (first..).zip(&heights).map(|(step, y)| format!("L{step}.5 {y}")).collect();
        stroke += &format!("M{first} {start}{points}H{end}");
        area += &format!("M{first} {BASE}V{start}{points}H{end}V{BASE}Z");
    }
    view! {
        <svg viewBox=format!("0 0 {} {HEIGHT}", values.len()) preserveAspectRatio="none">
            <path class="area" d=area></path>
            <path class="stroke" d=stroke></path>
        </svg>
    }
}

/// Where there is no room to name them all, the later rollout is named.
#[component]
fn RolloutMarks<'a>(trend: &'a Trend) -> impl IntoView + use<> {
    let mut free_until = f64::MAX;
    let marks = trend.rollouts.iter().rev().map(|rollout| {
        let x = trend.window.percent(rollout.at);
        let label = (x <= free_until).then(|| {
            free_until = x - LABEL_PERCENT;
            let text = rollout.revision.map_or("rollout".to_owned(), |number| format!("rev {number}"));
            view! {
                <text x=percentage(x) dx="-4" y="11" text-anchor="end">
                    {text}
                </text>
            }
        });
        view! {
            <g class="rollout">
                <line x1=percentage(x) x2=percentage(x) y1="2" y2=BASE></line>
                {label}
            </g>
        }
    });
    marks.collect_view()
}
