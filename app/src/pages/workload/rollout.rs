//! How far a rollout has come.

use health::status::rollout::{Progress, Stage};
use leptos::prelude::*;

use crate::pages::badge::{Badge, Tone};
use crate::pages::credentials::CommandBlock;
use crate::pages::erased::Erase;

#[component]
pub(super) fn RolloutProgress<'a>(rollout: &'a Progress, wanted: u32) -> impl IntoView + use<> {
    let (tone, label) = match rollout.stage {
        Stage::Complete => (Tone::Good, "Rolled out"),
        Stage::Unready => (Tone::Pending, "Not all ready"),
        Stage::Rolling => (Tone::Pending, "Rolling out"),
        Stage::Held => (Tone::Idle, "Held"),
        Stage::Stalled => (Tone::Bad, "Stalled"),
        Stage::Unknown => (Tone::Unknown, "Unknown"),
    };
    let bar = (wanted > 0 && rollout.stage != Stage::Unknown)
        .then(|| view! { <progress aria-label="Rollout" max=wanted value=rollout.updated_ready></progress> });
    let stuck = rollout.stuck.as_ref().map(|stuck| {
        view! {
            <p>{stuck.summary.clone()}</p>
            <CommandBlock command=&stuck.command />
        }
    });
    view! {
        <p class="progress">
            <Badge tone label />
            {bar}
            <span>{rollout.summary.clone()}</span>
        </p>
        {stuck}
    }
    .erased()
}
