//! Keeps the editor's draft in the tab's history, so that Back and a reload bring it back.
//!
//! The browser's own memory of a form is not enough: it forgets added rows, and cannot go back to the result of a POST.

use health::edit::{Draft, Form};
use leptos::prelude::window;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlFormElement, HtmlInputElement, HtmlSelectElement};

use super::nodes;

/// `address` opens the same form with a GET. With `None`, the URL stays as it is.
pub(crate) fn save(form: &Form, draft: &Draft, address: Option<&str>) -> Option<()> {
    let state = serde_json::to_string(&(form, draft)).ok()?;
    window().history().ok()?.replace_state_with_url(&state.into(), "", address).ok()
}

pub(crate) fn saved() -> Option<(Form, Draft)> {
    serde_json::from_str(&window().history().ok()?.state().ok()?.as_string()?).ok()
}

/// Writes `draft` into the single inputs. The editor draws the lists again by itself.
pub(crate) fn fill(element: &HtmlFormElement, form: &Form, draft: &Draft) -> Option<()> {
    for control in nodes::<Element>(&element.query_selector_all("input[name], select[name]").ok()?) {
        let name = control.get_attribute("name")?;
        match (control.dyn_ref::<HtmlInputElement>(), draft.input(&name)) {
            (Some(hidden), _) if name == "context" => hidden.set_value(&serde_json::to_string(form).ok()?),
            (Some(radio), Some(text)) if radio.type_() == "radio" => radio.set_checked(radio.value() == text),
            (Some(input), Some(text)) => input.set_value(text),
            (None, Some(text)) => control.dyn_ref::<HtmlSelectElement>()?.set_value(text),
            (_, None) => {}
        }
    }
    Some(())
}
