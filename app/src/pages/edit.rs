//! The page around the editor.

use health::edit::{Draft, Form};
use health::{Key, Problem};
use leptos::prelude::*;

use super::parts::subpage_heading;
use super::{Frame, Page};
use crate::editor::Editor;
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct EditPage {
    pub key: Key,
    pub form: Form,
    pub draft: Draft,
    /// Why the draft did not get to review. Its path is the input at fault, or empty.
    pub refused: Option<Problem>,
}

impl Page for EditPage {
    fn title(&self) -> String {
        let Form { container, field, from, .. } = &self.form;
        let verb = if from.is_null() && field.has_handler() { "Add a" } else { "Edit the" };
        let place = container.as_ref().map(|name| format!(" {} {name}", if verb == "Add a" { "to" } else { "of" }));
        format!("{verb} {}{}", field.label(), place.unwrap_or_default())
    }

    fn content(&self, _: &Frame) -> AnyView {
        let Self { key, form, draft, refused } = self.clone();
        let alert = refused.as_ref().map(|it| view! { <p class="callout bad" role="alert">{it.message.clone()}</p> });
        view! {
            {subpage_heading(&key, self.title())}
            {alert}
            <Editor form=form draft=draft refused=refused action=links::editor(&key) cancel=links::workload(&key) />
        }
        .into_any()
    }
}
