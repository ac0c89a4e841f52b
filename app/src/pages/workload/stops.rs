//! Draws the measured stops of a container below its predicted stop, and gives the command for a drill.

use health::Seconds;
use health::record::stops::{Circumstance, Ending};
use health::view::Detail;
use health::view::{ContainerStops, Stop};
use leptos::prelude::*;

use crate::chart::percentage;
use crate::pages::credentials::CommandBlock;
use crate::pages::erased::Erase;

const ROW_HEIGHT: i32 = 16;
/// A bar that is longer than this share of the chart, in percent, has its label inside.
const LABEL_INSIDE_FROM: f64 = 50.0;

/// Returns the seconds that a chart needs to show all of `stops`.
pub(super) fn longest(stops: Option<&ContainerStops>) -> Seconds {
    stops.iter().flat_map(|stops| &stops.recent).filter_map(|stop| stop.seconds).max().unwrap_or(Seconds::ZERO)
}

/// `scale` is the seconds that the full width stands for.
#[component]
pub(super) fn MeasuredStops<'a>(stops: Option<&'a ContainerStops>, scale: Seconds) -> impl IntoView + use<> {
    let Some(stops) = stops else {
        return view! {
            <p class="aside">
                "No stop has been measured yet. probescope measures each pod that is deleted while it watches."
            </p>
        }
        .erased();
    };
    let measured = stops.recent.iter().filter_map(|stop| Some((stop, stop.seconds?)));
    let bars = measured.map(|(stop, seconds)| view! { <StopBar stop seconds scale /> });
    view! {
        <div class="stops" role="group" aria-label="Measured stops">
            {bars.collect_view()}
            <p>
                <b>"Measured: "</b>
                {stops.summary.clone()}
            </p>
        </div>
    }
    .erased()
}

#[component]
fn StopBar<'a>(stop: &'a Stop, seconds: Seconds, scale: Seconds) -> impl IntoView + use<> {
    let width = seconds.percent_of(scale).max(0.5);
    let ending = match stop.ending {
        Ending::Killed => format!("✕ killed after {seconds}"),
        _ => format!("● exit {} after {seconds}", stop.exit_code.unwrap_or_default()),
    };
    let remark = match stop.circumstance {
        _ if stop.outdated => ", older settings",
        Circumstance::Evicted => ", evicted",
        Circumstance::NeverReady => ", never ready",
        _ => "",
    };
    let label = format!("{ending}{remark}");
    let description = format!("{}, deleted at {}: {label}", stop.pod, stop.began);
    let (anchor, gap) = if width > LABEL_INSIDE_FROM { ("end", -6) } else { ("start", 6) };
    view! {
        <svg class="chart" width="100%" height=ROW_HEIGHT role="img" aria-label=description.clone()>
            {leptos::svg::title().child(description.clone())}
            <rect
                class:failing=stop.ending == Ending::Killed && !stop.outdated
                width=percentage(width)
                height=ROW_HEIGHT
            ></rect>
            <text x=percentage(width) dx=gap y="12" text-anchor=anchor>
                {label}
            </text>
        </svg>
    }
    .erased()
}

#[component]
pub(super) fn DrillCommand<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let command = health::drill::command(&detail.key, &detail.cluster_flags)?;
    let drill = view! {
        <div class="drill">
            <h3>"Does a rollout drop requests?"</h3>
            <p>
                "This command evicts one pod while it sends requests, and counts those that fail. It asks first. Put in the address that your clients use."
            </p>
            <CommandBlock command=&command />
        </div>
    };
    Some(drill.erased())
}
