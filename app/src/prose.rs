//! Shows the sentences of diagnoses and findings.

use leptos::prelude::*;

/// Shows `text`, with the parts between backticks in code type. All of it stays text.
#[component]
pub(crate) fn Prose<'a>(text: &'a str) -> impl IntoView + use<> {
    let part = |(index, part): (usize, &str)| match index % 2 {
        1 => Some(view! { <code>{part.to_owned()}</code> }.into_any()),
        _ => (!part.is_empty()).then(|| part.to_owned().into_any()),
    };
    text.split('`').enumerate().filter_map(part).collect_view()
}
