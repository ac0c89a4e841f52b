//! Predicts what happens when a running container stops answering. Times count from that moment.

use super::stop::{Shutdown, sequence};
use super::{Moment, Phase, Scenario, Span, Timeline, is_stuck, time_to_ready, working_probe};
use crate::model::handler::TCP_CAVEAT;
use crate::text::words::seconds;
use crate::{Container, Probe, ProbeKind, Seconds, Template};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Hang {
    pub noticed: Span,
    /// The shutdown sequence, whose times count from `noticed`.
    pub shutdown: Shutdown,
    /// The time of the restart, without back-off. It is earliest if the process exits on the signal, and latest if it
    /// needs SIGKILL.
    pub restarted: Span,
}

/// Returns how long the probe takes to reach its failure threshold. At best, checks start now and fail at once. At
/// worst, they start one period from now and time out.
pub fn detection(probe: &Probe) -> Span {
    let further_runs = probe.failures - 1;
    Span { least: probe.period * further_runs, most: probe.longest_span(further_runs) + probe.period }
}

/// Returns how long a hung container takes to become unready, or `None` if no readiness probe runs.
pub fn time_to_leave_service(container: &Container) -> Option<Span> {
    started_probe(container, ProbeKind::Readiness).map(detection)
}

/// Returns when a hang is noticed and the container is restarted, or `None` if no liveness probe runs.
pub fn hang(template: &Template, container: &Container) -> Option<Hang> {
    let probe = started_probe(container, ProbeKind::Liveness)?;
    let noticed = detection(probe);
    // Only this container is killed, so a sidecar does not wait for other containers.
    let shutdown = sequence(container, template.grace_after(container, probe), Span::default());
    let restarted = noticed + Span { least: shutdown.signal.least, most: shutdown.kill.most };
    Some(Hang { noticed, shutdown, restarted })
}

fn started_probe(container: &Container, kind: ProbeKind) -> Option<&Probe> {
    working_probe(container, kind).filter(|_| !is_stuck(container, ProbeKind::Startup))
}

pub(super) fn traffic_timeline(container: &Container) -> Timeline {
    let Some(leaves) = time_to_leave_service(container) else {
        let sentence = match time_to_ready(container, Seconds::ZERO) {
            None => "The pod never gets traffic, because a probe cannot run.",
            Some(_) => "With no readiness probe, a container that stops answering gets traffic for as long as it runs.",
        };
        return Timeline::new(Scenario::Traffic, sentence);
    };
    let sentence = match container.has_tcp_probe(ProbeKind::Readiness) {
        true => format!("{TCP_CAVEAT} A container whose port closes leaves its Services in {leaves}."),
        false => format!("A container that stops answering leaves its Services in {leaves}."),
    };
    Timeline::new(Scenario::Traffic, sentence)
        .until(leaves.least, Phase::Failing, "still gets traffic")
        .until(leaves.most, Phase::Uncertain, "last check")
        .mark(leaves, Moment::Unready, format!("unready {leaves}"))
}

/// Draws the slowest case, in which each step begins at the latest time that the previous step can end.
pub(super) fn timeline(template: &Template, container: &Container) -> Timeline {
    let Some(Hang { noticed, shutdown, restarted }) = hang(template, container) else {
        let sentence = match container.probe(ProbeKind::Liveness) {
            Some(_) => "The liveness probe never runs, so a hang is never noticed.",
            None => "With no liveness probe, a container that hangs is never restarted.",
        };
        return Timeline::new(Scenario::Hang, sentence);
    };
    let by = seconds(restarted.most);
    let (fate, doubt) = match container.restart.follows_kill() {
        Some(true) => ("restarted", ""),
        Some(false) => ("stopped for good", ""),
        None => ("stopped", " Its exit code decides whether it is restarted."),
    };
    let sentence = match container.has_tcp_probe(ProbeKind::Liveness) {
        true => format!(
            "{TCP_CAVEAT} If the port closes, that is noticed in {noticed}, and the container is {fate} by {by}.{doubt}"
        ),
        false => format!("A hang is noticed in {noticed} and {fate} by {by}.{doubt}"),
    };
    let latest = Span::exactly(noticed.most) + shutdown.signal;
    Timeline::new(Scenario::Hang, sentence)
        .until(noticed.least, Phase::Failing, "liveness probe fails")
        .until(noticed.most, Phase::Uncertain, "last check")
        .until(latest.least, Phase::Hook, "preStop")
        .until(restarted.most, Phase::Grace, shutdown.rest_label())
        .mark(noticed, Moment::Condemned, format!("noticed {noticed}"))
        .mark(Span::exactly(restarted.most), Moment::Kill, format!("{fate} by {by}"))
}
