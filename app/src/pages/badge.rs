//! Badges, which show a state as a shape, a colour and a word.

use health::{Health, ProbeState};
use leptos::prelude::*;

/// Colour alone never shows a state: each tone has a shape of its own, and stands beside a word.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Tone {
    Bad,
    Risk,
    Pending,
    Good,
    Quiet,
    Idle,
    Unknown,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Tone::Bad => "state bad",
            Tone::Risk => "state risk",
            Tone::Pending => "state pending",
            Tone::Good => "state good",
            Tone::Quiet => "state calm",
            Tone::Idle => "state idle",
            Tone::Unknown => "state unknown",
        }
    }
}

#[component]
pub(super) fn Badge(tone: Tone, label: &'static str) -> impl IntoView {
    view! { <span class=tone.class()>{label}</span> }
}

#[component]
pub(super) fn HealthBadge(health: Health) -> impl IntoView {
    let (tone, label) = health_label(health);
    view! { <Badge tone label /> }
}

pub(super) fn health_label(health: Health) -> (Tone, &'static str) {
    match health {
        Health::Failing => (Tone::Bad, "failing"),
        Health::AtRisk => (Tone::Risk, "at risk"),
        Health::Starting => (Tone::Pending, "starting"),
        Health::Unknown => (Tone::Unknown, "unknown"),
        Health::Healthy => (Tone::Good, "healthy"),
        Health::Idle => (Tone::Idle, "idle"),
    }
}

/// `killed` marks a probe that is only waiting because it had the container stopped.
pub(super) fn probe_label(state: ProbeState, killed: bool) -> (Tone, &'static str) {
    match state {
        ProbeState::Waiting if killed => (Tone::Bad, "killed it"),
        ProbeState::Failing => (Tone::Bad, "failing"),
        ProbeState::Errored => (Tone::Risk, "cannot run"),
        ProbeState::Unknown => (Tone::Unknown, "unknown"),
        ProbeState::Waiting => (Tone::Idle, "waiting"),
        ProbeState::NoFailureSeen => (Tone::Quiet, "no failure seen"),
        ProbeState::Passing => (Tone::Good, "passing"),
    }
}
