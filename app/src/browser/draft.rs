//! Keeps the editor's drafts in the tab's history, so that Back and a reload bring them back.
//!
//! The browser's own memory of a form is not enough: it forgets added rows, and cannot go back to the result of a POST.

use health::edit::{Draft, Sheet};
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlFormElement, HtmlInputElement, HtmlSelectElement};

use super::{form_pairs, nodes};

#[derive(Clone, Copy)]
pub(crate) struct KeptDraft {
    pub(crate) element: NodeRef<html::Form>,
    pub(crate) sheet: RwSignal<Sheet>,
    pub(crate) signals: StoredValue<Vec<RwSignal<Draft>>>,
    /// This counter rises when a row is added or removed.
    pub(crate) layout: RwSignal<u32>,
}

impl KeptDraft {
    /// Restores the saved drafts once the form exists. `address` replaces that of a page which is the result of a POST.
    pub(crate) fn start(self, address: Option<String>, is_as_submitted: Memo<bool>) {
        Effect::new(move |_| {
            let Some(element) = self.element.get_untracked() else { return };
            // With the drafts in the history, the browser need not remember what is typed, which may be a credential.
            _ = element.set_attribute("autocomplete", "off");
            if self.restore(&element).is_some() {
                return;
            }
            // The user may have typed before the wasm arrived.
            self.read();
            if address.is_some() || !is_as_submitted.get_untracked() {
                self.save(address.as_deref());
            }
        });
        // The button of a row changes the draft without an input event.
        Effect::watch(move || self.layout.get(), move |_, _, _| _ = self.save(None), false);
    }

    pub(crate) fn read_and_save(self) {
        self.read();
        self.save(None);
    }

    fn read(self) {
        let Some(element) = self.element.get_untracked() else { return };
        let pairs = form_pairs(&element);
        let drafts =
            self.sheet.read_untracked().drafts(pairs.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        self.set(drafts);
    }

    fn set(self, drafts: Vec<Draft>) {
        self.signals.read_value().iter().zip(drafts).for_each(|(signal, draft)| signal.set(draft));
    }

    fn save(self, address: Option<&str>) -> Option<()> {
        let drafts: Vec<Draft> = self.signals.read_value().iter().map(RwSignal::get_untracked).collect();
        let state = serde_json::to_string(&(&*self.sheet.read_untracked(), drafts)).ok()?;
        window().history().ok()?.replace_state_with_url(&state.into(), "", address).ok()
    }

    fn restore(self, element: &HtmlFormElement) -> Option<()> {
        let state = window().history().ok()?.state().ok()?.as_string()?;
        let (sheet, drafts): (Sheet, Vec<Draft>) = serde_json::from_str(&state).ok()?;
        // A container may have come or gone since, and its inputs with it.
        sheet.has_settings_of(&self.sheet.read_untracked()).then_some(())?;
        fill(element, &sheet, &drafts);
        self.sheet.set(sheet);
        self.set(drafts);
        self.layout.update(|layout| *layout += 1);
        Some(())
    }
}

/// Writes the drafts into the single inputs. The editor draws the lists again by itself.
fn fill(element: &HtmlFormElement, sheet: &Sheet, drafts: &[Draft]) -> Option<()> {
    for control in nodes::<Element>(&element.query_selector_all("input[name], select[name]").ok()?) {
        let name = control.get_attribute("name")?;
        let (place, own) = Sheet::split(&name);
        match (control.dyn_ref::<HtmlInputElement>(), drafts.get(place).and_then(|draft| draft.input(own))) {
            (Some(hidden), _) if name == "context" => hidden.set_value(&serde_json::to_string(sheet).ok()?),
            (Some(tick_box), text) if tick_box.type_() == "checkbox" => tick_box.set_checked(text.is_some()),
            (Some(radio), Some(text)) if radio.type_() == "radio" => radio.set_checked(radio.value() == text),
            (Some(input), Some(text)) => input.set_value(text),
            (None, Some(text)) => control.dyn_ref::<HtmlSelectElement>()?.set_value(text),
            (_, None) => {}
        }
    }
    Some(())
}
