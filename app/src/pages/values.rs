//! Shows the values of a setting before and after a change.

use health::Change;
use health::model::change::Difference;
use leptos::prelude::*;
use serde_json::Value;

use super::credentials::Secret;
use super::erased::{Erase, ErasedChildren};
use super::parts::capitalised;

/// The children stand below the values.
#[component]
pub(super) fn SettingChange<'a>(
    change: &'a Change,
    #[prop(optional)] children: Option<ErasedChildren>,
) -> impl IntoView + use<> {
    let verb = match (&change.from, &change.to) {
        (Value::Null, _) => " added",
        (_, Value::Null) => " removed",
        _ => "",
    };
    let stored = change.differences();
    let masked = change.redacted().differences();
    view! {
        <div class="altered">
            <h3>{capitalised(&change.subject()) + verb}</h3>
            <div>
                <Secret stored=&stored masked=&masked let:differences>
                    <ChangedValues differences />
                </Secret>
                {children.map(ErasedChildren::view)}
            </div>
        </div>
    }
    .erased()
}

/// Shows one line for each value that differs, named by its path.
#[component]
pub(super) fn ChangedValues<'a>(differences: &'a [Difference]) -> impl IntoView + use<> {
    if differences.is_empty() {
        return view! { <p class="none">"Only a hidden value changed."</p> }.erased();
    }
    let lines = differences.iter().cloned().map(|Difference { path, from, to }| {
        let name = (!path.is_empty()).then(|| {
            view! {
                <code>{path}</code>
                " "
            }
        });
        view! { <p>{name} <ValueChange from to /></p> }
    });
    lines.collect_view().erased()
}

#[component]
pub(super) fn ValueChange(from: Option<String>, to: Option<String>) -> impl IntoView {
    let arrow = (from.is_some() && to.is_some()).then_some(" → ");
    let removed = from.map(|text| view! { <del>{text}</del> });
    let added = to.map(|text| view! { <ins>{text}</ins> });
    view! {
        {removed}
        {arrow}
        {added}
    }
}
