//! What has happened to a workload, newest first.

use health::Time;
use health::record::timeline::{Moment, MomentKind};
use leptos::prelude::*;

use crate::pages::badge::{Badge, Tone};
use crate::pages::erased::Erase;
use crate::pages::parts::{Age, Timestamp};

#[component]
pub(super) fn TimelineSection<'a>(moments: &'a [Moment], now: Time) -> impl IntoView + use<> {
    let lines = moments.iter().map(|moment| view! { <MomentItem moment now /> }).collect_view();
    let body = if moments.is_empty() {
        view! { <p class="empty">"No failure, restart or rollout is known."</p> }.erased()
    } else {
        view! { <ol class="moments">{lines}</ol> }.erased()
    };
    view! {
        <section id="timeline" aria-label="Timeline">
            <h2>"Timeline"</h2>
            {body}
        </section>
    }
}

#[component]
fn MomentItem<'a>(moment: &'a Moment, now: Time) -> impl IntoView + use<> {
    let (tone, label) = match moment.kind {
        MomentKind::Restart => (Tone::Bad, "exit"),
        MomentKind::HookFailed => (Tone::Bad, "hook"),
        MomentKind::Kill => (Tone::Bad, "kill"),
        MomentKind::ProbeFailed => (Tone::Risk, "probe"),
        MomentKind::Warning => (Tone::Risk, "warning"),
        MomentKind::Rollout => (Tone::Pending, "rollout"),
    };
    let place: Vec<&str> = [&moment.container, &moment.pod].into_iter().flatten().map(String::as_str).collect();
    let repeats = (moment.count > 1).then(|| {
        view! {
            {format!(" · at least {} times since ", moment.count)}
            <Age at=moment.first now />
            " ago"
        }
    });
    view! {
        <li>
            <span class="aside">
                <Age at=moment.at now />
                " ago"
            </span>
            <Badge tone label />
            <div>
                {moment.text.clone()} <small>
                    <Timestamp at=moment.at />
                    {(!place.is_empty()).then(|| format!(" · {}", place.join(" in ")))}
                    {repeats}
                </small>
            </div>
        </li>
    }
    .erased()
}
