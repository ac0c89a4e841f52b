//! Handles the keyboard shortcuts and the Copy buttons.

use health::redact::MASK;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, KeyboardEvent};

use super::select_all;

pub(super) fn listen() {
    _ = document().document_element().map(|root| root.class_list().add_1("scripted"));
    window_event_listener(ev::keydown, |event| {
        if handle_key(&event).is_some() {
            event.prevent_default();
        }
    });
    window_event_listener(ev::click, |event| _ = copy(&event));
}

fn closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

fn handle_key(event: &KeyboardEvent) -> Option<()> {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let by_id = |id: &str| document().get_element_by_id(id)?.dyn_into::<HtmlElement>().ok();
    match event.key().as_str() {
        "ArrowDown" if closest(event, "#search").is_some() => move_focus(1),
        _ if closest(event, "input, textarea, select").is_some() => None,
        "/" => by_id("search")?.focus().ok(),
        "?" => by_id("help-button").map(|button| button.click()),
        "j" => move_focus(1),
        "k" => move_focus(-1),
        _ => None,
    }
}

/// Moves the focus among the rows, so that Enter opens one as it does any link.
fn move_focus(by: isize) -> Option<()> {
    let rows = select_all("[data-row]");
    let focused = document().active_element();
    let current = rows.iter().position(|row| Some(row) == focused.as_ref());
    rows.get(current.map_or(0, |row| row.saturating_add_signed(by)))?.dyn_ref::<HtmlElement>()?.focus().ok()
}

fn copy(event: &Event) -> Option<()> {
    let button = closest(event, "[data-copy]")?;
    let mut text = button.get_attribute("data-copy")?;
    // Only the browser knows the address at which the user reaches the dashboard.
    if let Some(link) = button.get_attribute("data-link") {
        text += &format!("\n\n[Open in probescope]({}{link})\n", location().origin().ok()?);
    }
    // Browsers offer no clipboard over plain HTTP, except on loopback.
    let allowed = window().is_secure_context();
    if allowed {
        _ = window().navigator().clipboard().write_text(&text);
    } else if button.has_attribute("data-link") {
        // This text is not on the page, so there is nothing to select.
        _ = window().prompt_with_message_and_default("Copy this text:", &text);
        return Some(());
    }
    button.set_text_content(Some(match (allowed, text.contains(MASK)) {
        (true, true) => "Copied, with credentials hidden",
        (true, false) => "Copied",
        (false, _) => "Select the text to copy it",
    }));
    Some(())
}
