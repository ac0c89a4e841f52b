//! Shows text that may hold a credential, which stays masked until the user reveals it.

use health::redact::MASK;
use health::text::words;
use leptos::prelude::*;

use super::erased::Erase;

/// Longer text is cut, because a browser takes seconds to lay out a megabyte.
pub(super) const MAX_SHOWN_CHARS: usize = 50_000;

/// Renders its children for both forms of a value, and the "Reveal credentials" box picks the one to show.
// It returns `AnyView` because an opaque type would have to capture `F`, and so all that the children borrow.
#[component]
pub(super) fn Secret<'a, T, F, V>(stored: &'a T, masked: &'a T, children: F) -> AnyView
where
    T: PartialEq + ?Sized + 'a,
    F: Fn(&'a T) -> V,
    V: IntoView + 'static,
{
    if stored == masked {
        return children(stored).erased();
    }
    view! {
        <div class="secret">
            <div class="masked">{children(masked)}</div>
            <div class="revealed">{children(stored)}</div>
        </div>
    }
    .erased()
}

/// The style sheet shows this box only on a page that hides something.
#[component]
pub(super) fn RevealSwitch() -> impl IntoView {
    view! {
        <label class="reveal">
            <input type="checkbox" id="reveal" autocomplete="off" />
            "Reveal credentials"
        </label>
    }
}

/// The Copy button copies the form that is shown, so a hidden credential stays off the clipboard.
#[component]
pub(super) fn CommandBlock<'a>(command: &'a str, #[prop(optional)] masked: Option<&'a str>) -> impl IntoView + use<> {
    view! {
        <Secret stored=command masked=masked.unwrap_or(command) let:command>
            <CopyableText text=command />
        </Secret>
    }
}

#[component]
fn CopyableText<'a>(text: &'a str) -> impl IntoView + use<> {
    let shown = match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some(_) => words::shorten(text, MAX_SHOWN_CHARS) + "\n\nThis is only its start. Copy gives all of it.",
        None => text.to_owned(),
    };
    let note = text.contains(MASK).then(|| {
        let note = format!("A credential is hidden as {MASK}, here and in a copy. Put it back before you use this.");
        view! { <p class="aside">{note}</p> }
    });
    view! {
        <div class="command">
            <pre tabindex="0">{shown}</pre>
            <button type="button" class="needs-script" data-copy=text.to_owned()>
                "Copy"
            </button>
            {note}
        </div>
    }
}
