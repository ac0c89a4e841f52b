//! Draws the lives of a workload's containers on one clock.

use health::record::lives::{Life, LifeState};
use health::text::words;
use health::view::PodLives;
use health::{Seconds, Time};
use leptos::prelude::*;

use crate::chart::percentage;
use crate::pages::erased::Erase;

const HEIGHT: i32 = 18;
const DAY: Seconds = Seconds::days(1);
/// Without trouble, the chart covers at most this many seconds.
const CALM_WINDOW: Seconds = Seconds::hours(1);
const MIN_WINDOW: Seconds = Seconds(60);
const STATES: [LifeState; 5] =
    [LifeState::Starting, LifeState::Ready, LifeState::Unready, LifeState::Stopping, LifeState::Unknown];

#[derive(Clone, Copy)]
struct Window {
    from: Time,
    to: Time,
}

impl Window {
    /// The window begins a little before the first trouble of the last day, so that a long calm does not hide it.
    fn of(pods: &[PodLives], now: Time) -> Option<Window> {
        let lives = || pods.iter().flat_map(|pod| &pod.lives);
        let losses = lives().flat_map(|life| &life.states).filter(|change| change.state == LifeState::Unready);
        let trouble = lives().filter_map(|life| life.ended).chain(losses.map(|change| change.at));
        let since_trouble = trouble.map(|at| now - at).filter(|age| *age <= DAY).max();
        let length = since_trouble.map_or(CALM_WINDOW, |age| age + (age / 4).max(MIN_WINDOW * 5));
        let oldest = lives().map(|life| now - life.started).max()?;
        Some(Window { from: now - length.min(oldest).max(MIN_WINDOW), to: now })
    }

    fn percent(self, time: Time) -> f64 {
        (time.clamp(self.from, self.to) - self.from).percent_of(self.to - self.from)
    }
}

#[component]
pub(super) fn LivesSection<'a>(pods: &'a [PodLives], now: Time) -> impl IntoView + use<> {
    let window = Window::of(pods, now)?;
    let rows = pods.iter().flat_map(|pod| {
        let containers: Vec<&[Life]> = pod.lives.chunk_by(|one, next| one.container == next.container).collect();
        let names_container = containers.len() > 1;
        containers.into_iter().map(move |lives| view! { <LivesRow pod lives names_container window /> })
    });
    let ticks = [window.from, window.from + (now - window.from) / 2, now]
        .map(|at| view! { <span>{format!("{} UTC", at.time_of_day())}</span> });
    let legend = STATES.map(|state| {
        view! {
            <span>
                <svg width="18" height=HEIGHT aria-hidden="true">
                    <StateBar state left=0.0 width=100.0 />
                </svg>
                {name(state)}
            </span>
        }
    });
    let section = view! {
        <section id="lives" aria-label="Starts and exits">
            <h2>"Starts and exits"</h2>
            <div class="lives">
                {rows.collect_view()} <p class="aside ticks">{ticks}</p>
                <p class="aside legend">
                    {legend} <span>
                        <b>"✕"</b>
                        "killed"
                    </span> <span>
                        <b>"●"</b>
                        "exited"
                    </span>
                </p>
            </div>
        </section>
    };
    Some(section.erased())
}

#[component]
fn LivesRow<'a>(pod: &'a PodLives, lives: &'a [Life], names_container: bool, window: Window) -> impl IntoView + use<> {
    let container = lives.first().filter(|_| names_container).map(|life| format!(" · {}", life.container));
    let end = pod.deleted.unwrap_or(window.to);
    let shown = || lives.iter().filter(|life| life.ended.unwrap_or(end) >= window.from);
    let label = shown().map(describe).collect::<Vec<_>>().join(" ");
    view! {
        <p>
            {pod.pod.clone()} {container}
            {pod
                .deleted
                .map(|_| {
                    view! {
                        " "
                        <span class="tag">"deleted"</span>
                    }
                })}
        </p>
        <svg width="100%" height=HEIGHT role="img" aria-label=format!("{}: {label}", pod.pod)>
            {shown().map(|life| view! { <LifeBar life end=life.ended.unwrap_or(end) window /> }).collect_view()}
            {shown().map(|life| view! { <ExitMark life window /> }).collect_view()}
        </svg>
    }
    .erased()
}

#[component]
fn LifeBar<'a>(life: &'a Life, end: Time, window: Window) -> impl IntoView + use<> {
    let ends = life.states.iter().skip(1).map(|change| change.at).chain([end]);
    let bars = life.states.iter().zip(ends).map(|(change, until)| {
        let left = window.percent(change.at);
        view! { <StateBar state=change.state left width=(window.percent(until) - left).max(0.0) /> }
    });
    view! { <g>{leptos::svg::title().child(describe(life))} {bars.collect_view()}</g> }.erased()
}

/// The marks are drawn after all bars, because the next life often begins in the same second.
#[component]
fn ExitMark<'a>(life: &'a Life, window: Window) -> impl IntoView + use<> {
    let is_killed = life.killed_by.is_some() || life.out_of_memory || life.killed_on_stop;
    let mark = view! {
        <text
            x=percentage(window.percent(life.ended?))
            y=HEIGHT - 3
            text-anchor="middle"
            class:bad=is_killed || life.exit_code != Some(0)
        >
            {if is_killed { "✕" } else { "●" }}
        </text>
    };
    Some(mark.erased())
}

/// Each state has a height of its own, so that colour is not the only sign.
#[component]
fn StateBar(state: LifeState, left: f64, width: f64) -> impl IntoView {
    let (class, height) = match state {
        LifeState::Starting => ("pending", 8),
        LifeState::Ready => ("good", 16),
        LifeState::Unready => ("bad", 4),
        LifeState::Stopping => ("risk", 12),
        LifeState::Unknown => ("unknown", 2),
    };
    view! { <rect class=class x=percentage(left) width=percentage(width) y=(HEIGHT - height) / 2 height=height></rect> }
}

fn name(state: LifeState) -> &'static str {
    match state {
        LifeState::Starting => "not yet ready",
        LifeState::Ready => "ready",
        LifeState::Unready => "no longer ready",
        LifeState::Stopping => "stopping",
        LifeState::Unknown => "readiness not known",
    }
}

fn describe(life: &Life) -> String {
    let changes =
        life.states.iter().skip(1).map(|change| format!(" At {}: {}.", change.at.time_of_day(), name(change.state)));
    let how = match (life.killed_by, life.exit_code) {
        _ if life.out_of_memory => "Ran out of memory".to_owned(),
        _ if life.killed_on_stop => "Killed at the end of the grace period,".to_owned(),
        (Some(kind), _) if life.kill_inferred => format!("Probably killed by the {}", kind.field().label()),
        (Some(kind), _) => format!("Killed by the {}", kind.field().label()),
        (None, code) => format!("Exited with code {}", code.unwrap_or_default()),
    };
    let end = life.ended.map(|ended| format!(" {how} after {}.", words::age(ended - life.started))).unwrap_or_default();
    format!("Started at {} UTC.{}{end}", life.started.time_of_day(), changes.collect::<String>())
}
