//! What has happened to a workload, newest first.

use health::Time;
use health::assess::timeline::{Moment, MomentKind};
use leptos::prelude::*;

use crate::pages::parts::{Tone, age, badge};

pub fn timeline(moments: &[Moment], now: Time) -> Option<AnyView> {
    let lines = moments.iter().map(|moment| line(moment, now)).collect_view();
    (!moments.is_empty()).then(|| view! { <section id="timeline" aria-label="Timeline"><h2>"Timeline"</h2><ol class="moments">{lines}</ol></section> }.into_any())
}

fn line(moment: &Moment, now: Time) -> AnyView {
    let look = match moment.kind {
        MomentKind::Restart => (Tone::Bad, "exit"),
        MomentKind::HookFailed => (Tone::Bad, "hook"),
        MomentKind::Kill => (Tone::Bad, "kill"),
        MomentKind::ProbeFailed => (Tone::Risk, "probe"),
        MomentKind::Warning => (Tone::Risk, "warning"),
        MomentKind::Rollout => (Tone::Pending, "rollout"),
    };
    let place: Vec<&str> = [&moment.container, &moment.pod].into_iter().flatten().map(String::as_str).collect();
    let repeats = (moment.count > 1)
        .then(|| view! { {format!(" · at least {} times since ", moment.count)} {age(moment.first, now)} " ago" });
    view! {
        <li>
            <span class="aside">{age(moment.at, now)} " ago"</span>
            {badge(look)}
            <div>{moment.text.clone()} <small>{place.join(" in ")} {repeats}</small></div>
        </li>
    }
    .into_any()
}
