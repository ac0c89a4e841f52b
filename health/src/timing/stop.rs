//! Predicts the shutdown sequence: preStop, the stop signal, then SIGKILL. Times count from the start of the kill.

use super::{HookLength, Moment, Phase, Scenario, Span, Timeline, hook_length};
use crate::model::validate;
use crate::text::words::seconds;
use crate::{Container, Field, Seconds, Setting, Template};

/// The kubelet leaves this long between the signal and SIGKILL, even when the grace period is used up.
const MIN_SECONDS_BEFORE_SIGKILL: Seconds = Seconds(2);
/// Knative's own preStop hook returns when the pod has had no request for this many seconds.
const KNATIVE_DRAIN: Seconds = Seconds(30);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Shutdown {
    pub(crate) grace: Seconds,
    /// The time at which the preStop hook ends or is abandoned. It is zero if there is no hook.
    pub(crate) pre_stop: Span,
    pub signal: Span,
    /// The time at which a process that ignores the signal gets SIGKILL.
    pub kill: Span,
}

impl Shutdown {
    pub(super) fn rest_label(&self) -> &'static str {
        if self.pre_stop.least == self.pre_stop.most { "grace" } else { "preStop, then grace" }
    }
}

/// Returns what happens to `container` when its pod is deleted.
pub fn shutdown(template: &Template, container: &Container) -> Shutdown {
    let grace = template.grace_seconds().max(Seconds(1));
    // Knative's hook waits only when the pod is deleted, and not when a probe restarts the container.
    if container.is_behind_queue_proxy {
        return after_hook(Span { least: KNATIVE_DRAIN.min(grace), most: grace }, grace, Span::default());
    }
    let goes_first = |other: &&Container| container.sidecar && (!other.sidecar || other.position > container.position);
    let others = template.containers.iter().filter(goes_first).map(|other| pre_stop(other, grace).least).max();
    sequence(container, grace, others.map_or(Span::default(), |least| Span { least, most: grace }))
}

/// Computes the shutdown times. `turn` is when the containers that must stop before this one have exited.
pub(super) fn sequence(container: &Container, grace: Seconds, turn: Span) -> Shutdown {
    // A negative grace period becomes 1 on the pod.
    let grace = if grace < Seconds::ZERO { Seconds(1) } else { grace };
    after_hook(pre_stop(container, grace), grace, turn)
}

fn after_hook(pre_stop: Span, grace: Seconds, turn: Span) -> Shutdown {
    let signal = Span { least: pre_stop.least.max(turn.least), most: pre_stop.most.max(turn.most) };
    let soonest = signal + Span::exactly(MIN_SECONDS_BEFORE_SIGKILL);
    Shutdown { grace, pre_stop, signal, kill: Span { least: soonest.least.max(grace), most: soonest.most.max(grace) } }
}

fn pre_stop(container: &Container, grace: Seconds) -> Span {
    let Some(hook) = container.setting(Field::PreStop) else { return Span::default() };
    let HookLength { least, exact } = hook_length(hook.handler());
    Span { least: least.min(grace), most: if exact { least.min(grace) } else { grace } }
}

pub(super) fn timeline(template: &Template, container: &Container) -> Timeline {
    let stop @ Shutdown { grace, pre_stop, signal, kill } = shutdown(template, container);
    let chosen = Setting::value_of(container.setting(Field::StopSignal));
    let valid = validate::problems(Field::StopSignal, &chosen, grace).is_empty();
    let name = chosen.as_str().filter(|_| valid).unwrap_or("SIGTERM");
    let hook = match container.setting(Field::PreStop).map(|hook| hook_length(hook.handler())) {
        _ if container.is_behind_queue_proxy && grace < KNATIVE_DRAIN => {
            format!("Knative's preStop hook is cut off after {}, then ", seconds(grace))
        }
        _ if container.is_behind_queue_proxy => {
            format!("Knative's preStop hook waits until no request has come for {}, then ", seconds(KNATIVE_DRAIN))
        }
        Some(length) if length.least > grace => format!("preStop is cut off after {}, then ", seconds(grace)),
        _ if pre_stop.most == Seconds::ZERO => String::new(),
        _ if pre_stop.least == Seconds::ZERO => format!("preStop runs for up to {}, then ", seconds(pre_stop.most)),
        _ => format!("preStop runs for {pre_stop}, then "),
    };
    let when = match (container.sidecar, hook.is_empty()) {
        (true, _) => " once the main containers and later sidecars have gone",
        (false, true) => " at once",
        (false, false) => "",
    };
    let sentence = format!("On deletion {hook}{name} is sent{when}. SIGKILL comes at {kill} if it still runs.");
    Timeline::new(Scenario::Stop, sentence)
        .until(pre_stop.least, Phase::Hook, format!("preStop {}", seconds(pre_stop.least)))
        .until(signal.least, Phase::Waiting, "waits for the others")
        .until(kill.least, Phase::Grace, if container.sidecar { "waits, then grace" } else { stop.rest_label() })
        .until(kill.most, Phase::Uncertain, "overrun")
        .mark(signal, Moment::Signal, name)
        .mark(kill, Moment::Kill, format!("SIGKILL {kill}"))
}
