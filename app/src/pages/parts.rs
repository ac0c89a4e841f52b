//! Small pieces that several pages use.

use health::redact::MASK;
use health::text::words;
use health::{Change, Health, Key, ProbeState, Time};
use leptos::prelude::*;

use crate::links;

/// Characters. A browser takes seconds to lay out a megabyte.
pub const LONGEST_SHOWN: usize = 50_000;

/// A state is never colour alone: each tone has a shape of its own, and stands beside a word.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Tone {
    Bad,
    Risk,
    Pending,
    Good,
    Quiet,
    Idle,
    Unknown,
}

impl Tone {
    pub fn class(self) -> &'static str {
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

pub fn badge((tone, word): (Tone, &'static str)) -> AnyView {
    view! { <span class=tone.class()>{word}</span> }.into_any()
}

pub fn health_look(health: Health) -> (Tone, &'static str) {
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
pub fn probe_look(state: ProbeState, killed: bool) -> (Tone, &'static str) {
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

/// The time since `at`. The browser keeps it ticking.
pub fn age(at: Time, now: Time) -> AnyView {
    view! { <time datetime=at.to_string() title=at.to_string() data-at=at.0>{words::age(now - at)}</time> }.into_any()
}

pub fn empty_cell(label: &'static str) -> AnyView {
    view! { <td class="none" data-label=label><span aria-hidden="true">"–"</span><span class="unseen">"none"</span></td> }.into_any()
}

pub fn ready_count(ready: Option<u32>, wanted: u32) -> String {
    format!("{}/{wanted}", ready.map_or("?".to_owned(), |ready| ready.to_string()))
}

pub fn capitalised(text: &str) -> String {
    // The hooks keep their Kubernetes spelling.
    let mut characters = text.chars();
    match characters.next() {
        Some(first) if !text.starts_with("preStop") && !text.starts_with("postStart") => {
            first.to_uppercase().chain(characters).collect()
        }
        _ => text.to_owned(),
    }
}

/// Both forms are in the page, and the "Reveal credentials" box picks one.
pub fn secret<T: PartialEq + ?Sized>(stored: &T, masked: &T, draw: impl Fn(&T) -> AnyView) -> AnyView {
    if stored == masked {
        return draw(stored);
    }
    view! { <div class="secret"><div class="masked">{draw(masked)}</div><div class="revealed">{draw(stored)}</div></div> }.into_any()
}

/// The style sheet shows it only on a page that hides something.
pub fn reveal_switch() -> AnyView {
    view! { <label class="reveal"><input type="checkbox" id="reveal" autocomplete="off" />"Reveal credentials"</label> }
        .into_any()
}

/// The heading of a page below a workload's own.
pub fn subpage_heading(key: &Key, title: String) -> AnyView {
    view! {
        <div class="heading">
            <div>
                <p class="crumbs">
                    <a href=links::namespace(&key.namespace)>{key.namespace.clone()}</a> " / "
                    <a href=links::workload(key)>{key.name.clone()}</a> {format!(" · {}", key.kind.title())}
                </p>
                <h1>{title}</h1>
            </div>
            {reveal_switch()}
        </div>
    }
    .into_any()
}

pub fn changes_input(changes: &[Change]) -> AnyView {
    view! { <input type="hidden" name="changes" value=serde_json::to_string(changes).unwrap_or_default() /> }.into_any()
}

/// Opens the review of `changes`. `label` says which setting it is about, for those who cannot see where it stands.
pub fn review_button(key: &Key, changes: &[Change], text: &'static str, label: String, class: &'static str) -> AnyView {
    view! {
        <form method="post" action=links::workload(key) class="inline">
            {changes_input(changes)}
            <button class=class name="action" value="review" aria-label=label>{text}</button>
        </form>
    }
    .into_any()
}

/// Copy gives what is shown, so a hidden credential stays off the clipboard.
pub fn command_block(stored: &str, masked: &str) -> AnyView {
    secret(stored, masked, |command| {
        let shown = match command.char_indices().nth(LONGEST_SHOWN) {
            Some(_) => words::shorten(command, LONGEST_SHOWN) + "\n\nThis is only its start. Copy gives all of it.",
            None => command.to_owned(),
        };
        let note = command.contains(MASK).then(|| {
            view! { <p class="aside">{format!("A credential is hidden as {MASK}, here and in a copy. Put it back before you use this.")}</p> }
        });
        view! {
            <div class="command">
                <pre tabindex="0">{shown}</pre>
                <button type="button" class="needs-script" data-copy=command.to_owned()>"Copy"</button>
                {note}
            </div>
        }
        .into_any()
    })
}

/// `link` gives the URL of the page that starts at an offset.
pub fn pager(offset: u32, limit: u32, total: u32, link: impl Fn(u32) -> String) -> AnyView {
    let end = offset.saturating_add(limit).min(total);
    let previous =
        (offset > 0).then(|| view! { <a rel="prev" href=link(offset.min(total).saturating_sub(limit))>"Previous"</a> });
    let next = (end < total && limit > 0).then(|| view! { <a rel="next" href=link(end)>"Next"</a> });
    let range = (offset < end && (offset > 0 || end < total))
        .then(|| view! { <span>{format!("{}–{end} of {total}", offset + 1)}</span> });
    view! { <p class="pager">{range} {previous} {next}</p> }.into_any()
}
