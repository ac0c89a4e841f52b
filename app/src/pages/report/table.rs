//! The parts that all the tables of a report share.

use leptos::prelude::*;

use crate::pages::erased::{Erase, ErasedChildren};

/// The children are the table's `<tbody>` elements.
#[component]
pub(super) fn Table(label: &'static str, headings: &'static [&'static str], children: ErasedChildren) -> impl IntoView {
    let headings = headings.iter().map(|heading| view! { <th scope="col">{*heading}</th> }).collect_view();
    view! {
        <table aria-label=label>
            <thead>
                <tr>{headings}</tr>
            </thead>
            {children.view()}
        </table>
    }
}

/// An exported report has no server to link to, so it shows only the text.
#[component]
pub(super) fn OptionalLink(url: Option<String>, #[prop(into)] text: String) -> impl IntoView {
    match url {
        Some(url) => view! { <a href=url>{text}</a> }.erased(),
        None => text.erased(),
    }
}
