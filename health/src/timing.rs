//! Predicts what the kubelet will do with a container's settings, and when.

mod hang;
mod hook;
mod hook_actions;
mod span;
mod start;
mod stop;
mod timeline;

pub use self::hang::{Hang, detection, hang, time_to_leave_service};
pub(crate) use self::hook::sleep_of;
pub(crate) use self::hook::sleep_seconds;
pub use self::hook::{HookLength, hook_length};
pub(crate) use self::hook_actions::{Action, hook_actions};
pub use self::span::Span;
pub use self::start::{Budget, Outcome, WhatIf, kill_window, start_budget, time_to_ready, what_if_start_takes};
pub use self::stop::shutdown;
pub use self::timeline::{Mark, Moment, Phase, Scenario, Segment, Timeline};
use crate::{Container, Probe, ProbeKind, Template};

/// Returns the same four timelines for every container, so that two versions can be drawn side by side. They are in the
/// order of a container's life.
pub fn timelines(template: &Template, container: &Container) -> [Timeline; 4] {
    [
        start::timeline(container),
        hang::traffic_timeline(container),
        hang::timeline(template, container),
        stop::timeline(template, container),
    ]
}

/// Returns the probe, if the kubelet can run it. A probe with an unknown port name neither passes nor fails.
pub(crate) fn working_probe(container: &Container, kind: ProbeKind) -> Option<&Probe> {
    container.probe(kind).filter(|probe| container.unknown_port_name(probe).is_none())
}

fn is_stuck(container: &Container, kind: ProbeKind) -> bool {
    container.probe(kind).is_some() && working_probe(container, kind).is_none()
}
