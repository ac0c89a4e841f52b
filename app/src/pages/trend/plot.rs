//! One chart of a history. Widths are percentages, so the text keeps its size on any screen.

use health::trend::{self, Trend, Window};
use leptos::prelude::*;

use crate::chart::at;

/// Pixels from the top. Rollouts are named above `TOP`, and times below `BASE`.
const TOP: f64 = 18.0;
const BASE: f64 = 74.0;
const HEIGHT: f64 = 92.0;
/// So that one failure shows beside a thousand.
const LEAST_BAR: f64 = 2.0;
/// The share of a phone's width that a rollout's label takes.
const LABEL_PERCENT: f64 = 14.0;

#[derive(Clone, Copy)]
pub enum Figure {
    Bars,
    Latency { timeout_seconds: Option<i64> },
}

pub fn plot(trend: &Trend, values: &[Option<u64>], figure: Figure) -> AnyView {
    let most = values.iter().flatten().copied().max().unwrap_or(0);
    let (scale, label, marks) = match figure {
        Figure::Bars => {
            let scale = round_up(most);
            (scale, (most > 0).then(|| scale.to_string()), bars(trend.window, values, scale))
        }
        Figure::Latency { timeout_seconds } => {
            let timeout = timeout_seconds.and_then(|it| u64::try_from(it).ok()).map(|it| it.saturating_mul(1_000_000));
            // A timeout that is far off would flatten the line.
            let near = timeout.filter(|timeout| most.saturating_mul(4) >= *timeout);
            let scale = round_up(most.max(near.unwrap_or(0)).max(1_000));
            let limit = near.map(|timeout| {
                let y = height(timeout, scale);
                view! { <g class="limit"><line x1="0" x2="100%" y1=y y2=y></line><text x="4" y=y dy="12">"timeout"</text></g> }
            });
            (scale, Some(trend::duration(scale)), view! { {line(values, scale)} {limit} }.into_any())
        }
    };
    let top = label.map(|label| {
        let y = height(scale, scale);
        view! { <line class="grid" x1="0" x2="100%" y1=y y2=y></line><text x="-6" y=y dy="4" text-anchor="end">{label}</text> }
    });
    // The sentence beside it says the same in words.
    view! {
        <svg class="plot" height=HEIGHT aria-hidden="true">
            {coverage(trend.window, values)}
            {top}
            <text x="-6" y=BASE dy="3" text-anchor="end">"0"</text>
            {axis(trend.window)}
            {marks}
            {rollouts(trend)}
        </svg>
    }
    .into_any()
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: u64) -> u64 {
    let power = 10_u64.pow(value.max(1).ilog10());
    [1, 2, 5, 10].into_iter().map(|times| power.saturating_mul(times)).find(|it| *it >= value).unwrap_or(value)
}

fn height(value: u64, scale: u64) -> f64 {
    (BASE - (BASE - TOP) * value as f64 / scale.max(1) as f64).round()
}

/// Runs of steps that all have a value or all have none, each with its first step.
fn stretches(values: &[Option<u64>]) -> impl Iterator<Item = (usize, &[Option<u64>])> {
    let runs = values.chunk_by(|a, b| a.is_some() == b.is_some());
    runs.scan(0, |next, run| Some((std::mem::replace(next, *next + run.len()), run)))
}

/// A baseline where there is data, and shading where there is none.
fn coverage(window: Window, values: &[Option<u64>]) -> AnyView {
    let draw = |(first, run): (usize, &[Option<u64>])| {
        let [left, right] = [first, first + run.len()].map(|step| window.percent(window.start_of(step)));
        if run.iter().all(Option::is_some) {
            return view! { <line class="base" x1=at(left) x2=at(right) y1=BASE y2=BASE></line> }.into_any();
        }
        let label = (right - left > 13.0)
            .then(|| view! { <text x=at(f64::midpoint(left, right)) y="50" text-anchor="middle">"no data"</text> });
        view! { <rect class="gap" x=at(left) width=at(right - left) y=TOP height=BASE - TOP></rect> {label} }.into_any()
    };
    stretches(values).map(draw).collect_view().into_any()
}

fn axis(window: Window) -> AnyView {
    let ticks = window.ticks().into_iter().map(|(time, label)| {
        let x = window.percent(time);
        let anchor = if x > 97.0 { "end" } else { "middle" };
        view! {
            <line class="grid" x1=at(x) x2=at(x) y1=BASE y2=BASE + 4.0></line>
            <text x=at(x) y=HEIGHT - 2.0 text-anchor=anchor>{label}</text>
        }
    });
    ticks.collect_view().into_any()
}

fn bars(window: Window, values: &[Option<u64>], scale: u64) -> AnyView {
    let width = 100.0 / values.len().max(1) as f64;
    let bars = values.iter().enumerate().filter_map(|(step, value)| {
        let (value, start) = (value.filter(|value| *value > 0)?, window.start_of(step));
        let y = height(value, scale).min(BASE - LEAST_BAR);
        let tip = leptos::svg::title().child(format!("{value} {}", window.step_name(step)));
        let x = at(window.percent(start) + width * 0.1);
        Some(view! { <rect class="count" x=x width=at(width * 0.8) y=y height=BASE - y>{tip}</rect> })
    });
    bars.collect_view().into_any()
}

/// A path takes no percentages, so it is drawn in steps and stretched.
fn line(values: &[Option<u64>], scale: u64) -> AnyView {
    let (mut stroke, mut area) = (String::new(), String::new());
    for (first, run) in stretches(values) {
        let heights: Vec<f64> = run.iter().flatten().map(|value| height(*value, scale)).collect();
        let (Some(start), end) = (heights.first(), first + run.len()) else { continue };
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
    .into_any()
}

/// Where there is no room to name them all, the later is named.
fn rollouts(trend: &Trend) -> AnyView {
    let mut free_until = f64::MAX;
    let marks = trend.rollouts.iter().rev().map(|rollout| {
        let x = trend.window.percent(rollout.at);
        let label = (x <= free_until).then(|| {
            free_until = x - LABEL_PERCENT;
            let text = rollout.revision.map_or("rollout".to_owned(), |number| format!("rev {number}"));
            view! { <text x=at(x) dx="-4" y="11" text-anchor="end">{text}</text> }
        });
        view! { <g class="rollout"><line x1=at(x) x2=at(x) y1="2" y2=BASE></line>{label}</g> }
    });
    marks.collect_view().into_any()
}
