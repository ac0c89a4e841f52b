//! Shows a unified diff of settings.

use health::text::words;
use leptos::prelude::*;

use super::credentials::{MAX_SHOWN_CHARS, Secret};
use super::erased::Erase;

#[component]
pub(super) fn Diff<'a>(stored: &'a str, masked: &'a str) -> impl IntoView + use<> {
    view! {
        <Secret stored masked let:text>
            <DiffLines text />
        </Secret>
    }
}

#[component]
fn DiffLines<'a>(text: &'a str) -> impl IntoView + use<> {
    if text.is_empty() {
        return view! { <p class="callout">"Only hidden values change. Reveal the credentials to see them."</p> }
            .erased();
    }
    let line = |line: &str| match (line.strip_prefix("--- "), line.chars().next()) {
        (Some(setting), _) => view! { <b>{setting.to_owned()}</b> }.erased(),
        (_, Some('+')) => view! { <ins>{line.to_owned()}</ins> }.erased(),
        (_, Some('-')) => view! { <del>{line.to_owned()}</del> }.erased(),
        _ => view! { <span>{words::shorten(line, MAX_SHOWN_CHARS)}</span> }.erased(),
    };
    let lines = text.lines().filter(|line| !line.starts_with("+++ ") && !line.starts_with("@@"));
    view! {
        <pre class="diff" tabindex="0">
            {lines.map(line).collect_view()}
        </pre>
    }
    .erased()
}
