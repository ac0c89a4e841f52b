//! The page for an edit that collided with someone else's.

use health::edit::rebase;
use health::{Change, Key, redact};
use leptos::prelude::*;
use serde_json::Value;

use super::credentials::Secret;
use super::parts::{ChangesInput, SubpageHeading};
use super::{Frame, Page};
use crate::links;

/// Someone else changed the same setting. Nothing was written, and the user's change is kept.
#[derive(Clone, Debug, PartialEq)]
pub struct ConflictPage {
    pub key: Key,
    pub changes: Vec<Change>,
    pub conflicting: Change,
    pub stored: Value,
}

impl Page for ConflictPage {
    fn title(&self) -> String {
        format!("Someone else changed the {}", self.conflicting.subject())
    }

    fn content(&self, _: &Frame) -> AnyView {
        let carry_over =
            |change: &Change| if *change == self.conflicting { rebase(change, &self.stored) } else { change.clone() };
        let rebased: Vec<Change> = self.changes.iter().map(carry_over).collect();
        let values = [
            ("You started from", &self.conflicting.from),
            ("Stored now", &self.stored),
            ("Yours", &self.conflicting.to),
        ];
        let columns = values.map(|(title, value)| {
            let masked = redact::setting(value);
            view! {
                <section>
                    <h2>{title}</h2>
                    <Secret stored=value masked=&masked let:value>
                        <JsonBlock value />
                    </Secret>
                </section>
            }
        });
        view! {
            <SubpageHeading key=&self.key title=self.title() />
            <p class="callout bad" role="alert">
                "Nothing was saved. You can lay your change over theirs and review the result, or keep theirs."
            </p>
            <div class="columns">{columns}</div>
            <form method="post" action=links::workload(&self.key) class="actions">
                <ChangesInput changes=&rebased />
                <button class="primary" name="action" value="review">
                    "Review mine on top of theirs"
                </button>
                <button formaction=links::editor(&self.key) name="action" value="reopen">
                    "Edit in the form"
                </button>
                <a href=links::workload(&self.key)>"Keep theirs"</a>
            </form>
        }
        .into_any()
    }
}

#[component]
fn JsonBlock<'a>(value: &'a Value) -> impl IntoView + use<> {
    let text = if value.is_null() { "not set".to_owned() } else { format!("{value:#}") };
    view! { <pre tabindex="0">{text}</pre> }
}
