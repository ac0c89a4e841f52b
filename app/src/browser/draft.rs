//! Keeps an editor's draft in the tab's history, so that Back and a reload bring it back.
//!
//! The browser's own memory of a form is not enough: it forgets added rows, and cannot go back to the result of a POST.

use leptos::prelude::window;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlFormElement, HtmlInputElement, HtmlSelectElement};

use super::nodes;

/// `address` opens the same form with a GET. With `None`, the URL stays as it is.
pub(crate) fn save(state: &impl Serialize, address: Option<&str>) -> Option<()> {
    let state = serde_json::to_string(state).ok()?;
    window().history().ok()?.replace_state_with_url(&state.into(), "", address).ok()
}

pub(crate) fn saved<T: DeserializeOwned>() -> Option<T> {
    serde_json::from_str(&window().history().ok()?.state().ok()?.as_string()?).ok()
}

/// Writes a draft into the single inputs. The editor draws the lists again by itself.
pub(crate) fn fill<'a>(
    element: &HtmlFormElement,
    context: &impl Serialize,
    text_of: impl Fn(&str) -> Option<&'a str>,
) -> Option<()> {
    for control in nodes::<Element>(&element.query_selector_all("input[name], select[name]").ok()?) {
        let name = control.get_attribute("name")?;
        match (control.dyn_ref::<HtmlInputElement>(), text_of(&name)) {
            (Some(hidden), _) if name == "context" => hidden.set_value(&serde_json::to_string(context).ok()?),
            (Some(tick_box), text) if tick_box.type_() == "checkbox" => tick_box.set_checked(text.is_some()),
            (Some(radio), Some(text)) if radio.type_() == "radio" => radio.set_checked(radio.value() == text),
            (Some(input), Some(text)) => input.set_value(text),
            (None, Some(text)) => control.dyn_ref::<HtmlSelectElement>()?.set_value(text),
            (_, None) => {}
        }
    }
    Some(())
}
