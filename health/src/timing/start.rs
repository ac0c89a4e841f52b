//! Predicts when a starting container first becomes ready, or is killed. Times count from the container's start.

use serde::{Deserialize, Serialize};

use super::{Moment, Phase, Scenario, Span, Timeline, is_stuck, working_probe};
use crate::model::limits::is_unset;
use crate::text::words::seconds;
use crate::{Container, Field, Handler, Probe, ProbeKind, Seconds, Timing};

const POLLING: &str = " Knative checks readiness every 50 ms, and sends requests as soon as a check passes.";

/// The time that a container may take to answer. Only `kill.least` is guaranteed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Budget {
    pub probe: ProbeKind,
    pub delay: Seconds,
    /// The time at which the kill begins if every check fails at once, as on a closed port.
    pub kill: Span,
    /// The time at which the kill begins if every check times out.
    pub kill_if_hanging: Span,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = StartOutcome))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Ready,
    /// The container may be killed, depending on where the probe's timer is in its period when the container starts.
    MayBeKilled,
    Killed,
    NeverReady,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WhatIf {
    pub outcome: Outcome,
    pub timeline: Timeline,
}

/// Returns how many seconds after the container's start the kill begins, if every check fails at once.
pub fn kill_window(probe: &Probe) -> Span {
    let least = probe.delay + probe.period * probe.failures.saturating_sub(1);
    Span { least, most: least + probe.period }
}

/// Returns the start budget, or `None` if nothing kills a container that never answers. A startup probe blocks liveness
/// even if it cannot run.
pub fn start_budget(container: &Container) -> Option<Budget> {
    let kind = if container.probe(ProbeKind::Startup).is_some() { ProbeKind::Startup } else { ProbeKind::Liveness };
    let probe = working_probe(container, kind)?;
    let first_run = Span::exactly(probe.delay) + Span { least: Seconds::ZERO, most: probe.period };
    let kill_if_hanging = first_run + Span::exactly(probe.longest_span(probe.failures - 1));
    Some(Budget { probe: kind, delay: probe.delay, kill: kill_window(probe), kill_if_hanging })
}

/// Returns when a container that answers after `start_takes` seconds is first ready, unless it is killed. `None` means
/// never.
pub fn time_to_ready(container: &Container, start_takes: Seconds) -> Option<Span> {
    if is_stuck(container, ProbeKind::Startup) || is_stuck(container, ProbeKind::Readiness) {
        return None;
    }
    let passes = |gate: Span, probe: &Probe| {
        let earliest = start_takes.max(probe.delay);
        // The kubelet also runs readiness checks between ticks, so a success threshold delays only the latest time.
        let runs = Span { least: Seconds::ZERO, most: probe.period * probe.successes };
        Span { least: gate.least.max(earliest), most: gate.most.max(earliest) } + runs
    };
    let gates = [ProbeKind::Startup, ProbeKind::Readiness].into_iter().filter_map(|kind| container.probe(kind));
    Some(gates.fold(Span::default(), passes))
}

/// Returns whether Knative polls the readiness probe, which it does for a network probe that has no period.
fn is_polled(container: &Container) -> bool {
    let readiness = container.setting(Field::ReadinessProbe).filter(|_| container.is_behind_queue_proxy);
    readiness.is_some_and(|probe| {
        !matches!(probe.handler(), Handler::Exec { .. }) && is_unset(&probe.value()[Timing::Period.key()])
    })
}

/// Works like [`time_to_ready`], but gives the time of the first request. Knative does not wait for the kubelet to see
/// that a polled probe passes.
fn time_to_serve(container: &Container, start_takes: Seconds) -> Option<Span> {
    let ready = time_to_ready(container, start_takes)?;
    let polled = container.probe(ProbeKind::Readiness).filter(|_| is_polled(container));
    let saved = polled.map_or(Seconds::ZERO, |probe| probe.period * probe.successes);
    Some(Span { most: (ready.most - saved).max(ready.least), ..ready })
}

/// Predicts a start in which every check is refused for `start_takes` seconds, and passes after that.
pub fn what_if_start_takes(container: &Container, start_takes: Seconds) -> WhatIf {
    let takes = start_takes.max(Seconds::ZERO);
    let threat = start_budget(container).filter(|budget| takes > budget.kill.least);
    let ready = time_to_serve(container, takes);
    let starting = if is_polled(container) { "starting, checked every 50 ms" } else { "starting" };
    let (outcome, fate) = match (threat, ready) {
        (Some(Budget { probe, kill, .. }), _) if takes >= kill.most => {
            (Outcome::Killed, format!("the {} kills it after {kill}, every time", probe.field().label()))
        }
        (Some(Budget { probe, kill, .. }), _) => {
            (Outcome::MayBeKilled, format!("the {} may kill it first, after {kill}", probe.field().label()))
        }
        (None, None) => (Outcome::NeverReady, "it is never ready, because a probe cannot run".to_owned()),
        (None, Some(ready)) if ready.most < takes => {
            (Outcome::Ready, "it counts as ready at once, before it can answer".to_owned())
        }
        (None, Some(ready)) => (Outcome::Ready, format!("it is ready {}", after(ready))),
    };
    let mut timeline = Timeline::new(Scenario::WhatIf, format!("If it takes {} to start, {fate}.", seconds(takes)));
    timeline = match (threat, ready) {
        (Some(budget), _) => draw_budget(timeline, budget),
        (None, None) => timeline.until(takes, Phase::Waiting, "starting"),
        (None, Some(ready)) => timeline
            .until(takes, Phase::Waiting, starting)
            .until(ready.least, Phase::Waiting, "initial delay")
            .until(ready.most, Phase::Uncertain, "next check")
            .mark(ready, Moment::Ready, format!("ready {ready}")),
    };
    WhatIf { outcome, timeline: timeline.mark(Span::exactly(takes), Moment::Answers, "answers") }
}

pub(super) fn timeline(container: &Container) -> Timeline {
    let ready = time_to_serve(container, Seconds::ZERO);
    let mut at_best = match ready {
        None => "It is never ready, because a probe cannot run.".to_owned(),
        Some(Span { most: Seconds::ZERO, .. }) if is_polled(container) => {
            "It is ready as soon as it answers.".to_owned()
        }
        Some(Span { most: Seconds::ZERO, .. }) => "It counts as ready as soon as it runs.".to_owned(),
        Some(ready) => format!("One that answers at once is ready {}.", after(ready)),
    };
    at_best.extend(is_polled(container).then_some(POLLING));
    let timeline = match start_budget(container) {
        Some(budget) => {
            let probe = budget.probe.field().label();
            let kill = budget.kill;
            let sentence = format!("The {probe} kills a container that has not answered after {kill}. {at_best}");
            draw_budget(Timeline::new(Scenario::Start, sentence), budget)
        }
        None => Timeline::new(Scenario::Start, format!("Nothing kills a container that never answers. {at_best}"))
            .until(ready.map_or(Seconds::ZERO, |ready| ready.least), Phase::Waiting, "initial delay")
            .until(ready.map_or(Seconds::ZERO, |ready| ready.most), Phase::Uncertain, "next check"),
    };
    match ready.filter(|ready| ready.most > Seconds::ZERO) {
        Some(ready) => timeline.mark(ready, Moment::Ready, format!("ready {ready} at best")),
        None => timeline,
    }
}

fn draw_budget(timeline: Timeline, Budget { probe, delay, kill, .. }: Budget) -> Timeline {
    timeline
        .until(delay, Phase::Waiting, "initial delay")
        .until(kill.least, Phase::Failing, format!("{} fails", probe.field().label()))
        .until(kill.most, Phase::Uncertain, "last check")
        .mark(kill, Moment::Condemned, format!("killed {kill}"))
}

fn after(span: Span) -> String {
    match span {
        Span { most: Seconds::ZERO, .. } => "at once".to_owned(),
        Span { least: Seconds::ZERO, most } => format!("within {}", seconds(most)),
        _ => format!("after {span}"),
    }
}
