//! Shows what the kubelet will do with a container's settings, beside what was measured.

use health::record::memory::Latency;
use health::text::words;
use health::timing::{Scenario, Timeline, what_if_start_takes};
use health::view::{ContainerDetail, Detail};
use health::{Container, Field, Seconds};
use leptos::prelude::*;

use super::Tab;
use super::container::ContainerFrame;
use super::stops::{self, DrillCommand, MeasuredStops};
use crate::chart::TimelineChart;
use crate::editor::MAX_START;
use crate::links;
use crate::pages::erased::Erase;
use crate::site::Site;

fn id(container: &ContainerDetail) -> String {
    format!("timing-{}", container.name)
}

#[component]
pub(super) fn TimingSection<'a>(
    detail: &'a Detail,
    shown: Option<&'a Detail>,
    container: &'a ContainerDetail,
    start_takes: Seconds,
    has_live_pods: bool,
) -> impl IntoView + use<> {
    let is_unchanged = |shown: &Detail| shown.containers.contains(container) && shown.stops == detail.stops;
    let timelines = if shown.is_some_and(is_unchanged) {
        view! { <div id=id(container) data-keep=""></div> }.erased()
    } else {
        view! { <Timelines detail container start_takes has_live_pods /> }.erased()
    };
    view! { <ContainerFrame container>{timelines}</ContainerFrame> }
}

#[component]
fn Timelines<'a>(
    detail: &'a Detail,
    container: &'a ContainerDetail,
    start_takes: Seconds,
    has_live_pods: bool,
) -> impl IntoView + use<> {
    let key = &detail.key;
    let describe = |timeline: &Timeline, scale: Seconds| {
        view! {
            <p>{timeline.sentence.clone()}</p>
            <TimelineChart timeline scale />
        }
    };
    let panels = container.timelines.iter().map(|timeline| {
        let is_stop = timeline.scenario == Scenario::Stop;
        let stops = detail.stops_of(&container.name).filter(|_| is_stop);
        let scale = timeline.total.max(stops::longest(stops));
        view! {
            <div>
                <h3>{timeline.title.clone()}</h3>
                {describe(timeline, scale)}
                {is_stop.then(|| view! { <MeasuredStops stops scale /> })}
            </div>
        }
    });
    let is_first = detail.containers.first().is_some_and(|first| first.name == container.name);
    let drill = (is_first && has_live_pods).then(|| view! { <DrillCommand detail /> });
    let settings = Field::OF_CONTAINER.map(|field| container.setting(field).cloned());
    let simulated = Container {
        ports: container.ports.clone(),
        non_tcp_ports: container.non_tcp_ports.clone().into(),
        settings,
        is_behind_queue_proxy: container.is_behind_queue_proxy,
        ..Container::default()
    };
    let slider = simulated.has_probe().then(|| {
        let id = format!("start-{}", container.name);
        let timeline = what_if_start_takes(&simulated, start_takes).timeline;
        view! {
            <form class="what-if" method="get" action=links::tab(key, Tab::Timing.path()) data-live="">
                <h3>
                    <label for=id
                        .clone()>{format!("What if it takes {} to start?", words::seconds(start_takes))}</label>
                </h3>
                <input id=id type="range" name="start" min="0" max=MAX_START.0 value=start_takes.0 />
                <ClusterInput />
                <button class="without-script">"Show"</button>
                {describe(&timeline, timeline.total)}
            </form>
        }
    });
    view! {
        <div id=id(container) class="timing" role="group" aria-label="Timing">
            {panels.collect_view()}
            {slider}
            {drill}
            {observed_start(container)
                .map(|text| {
                    view! {
                        <div>
                            <h3>"Measured start"</h3>
                            <p>{text}</p>
                        </div>
                    }
                })}
        </div>
    }
    .erased()
}

/// A form that is sent by GET drops the query of its action, so the cluster needs an input.
#[component]
fn ClusterInput() -> impl IntoView {
    Site::read(|site| site.cluster.clone()).map(|name| view! { <input type="hidden" name="cluster" value=name /> })
}

pub(crate) fn observed_start(container: &ContainerDetail) -> Option<String> {
    let seconds = words::seconds(container.started_within?);
    Some(format!(
        "The slowest start seen took at most {seconds}. That is an upper bound, since it includes the wait for a probe."
    ))
}

/// The kubelet times only the runs that pass, so the slowest may be missing.
pub(crate) fn observed_latency(latency: &Latency) -> String {
    let mean = match latency.mean_micros {
        ..1_000 => "under 1 ms".to_owned(),
        micros => format!("{} ms", micros / 1_000),
    };
    let bound = match latency.within_millis {
        None => String::new(),
        Some(millis @ ..1_000) => format!(", all within {millis} ms"),
        Some(millis) => format!(", all within {} s", f64::from(millis) / 1_000.0),
    };
    format!("Passes took {mean} on average{bound}. Failures are not timed.")
}
