//! The drop-down lists that filter a page.

use leptos::prelude::*;

use super::erased::Erase;
use crate::site::Site;

pub(super) struct SelectOption {
    pub(super) value: String,
    pub(super) text: String,
    pub(super) selected: bool,
}

impl SelectOption {
    /// Makes an option that shows its own value.
    pub(super) fn named(name: &str, selected: bool) -> Self {
        Self { value: name.to_owned(), text: name.to_owned(), selected }
    }
}

#[component]
pub(super) fn ClusterSelect() -> impl IntoView {
    let options: Vec<_> = Site::read(|site| {
        site.clusters.iter().map(|name| SelectOption::named(name, site.cluster.as_ref() == Some(name))).collect()
    });
    (!options.is_empty()).then(|| view! { <FilterSelect name="cluster" label="Cluster" any="All clusters" options /> })
}

#[component]
pub(super) fn NamespaceSelect<'a>(chosen: Option<&'a String>, known: &'a [String]) -> impl IntoView + use<> {
    let absent = chosen.into_iter().filter(|chosen| !known.contains(chosen));
    let options = known.iter().chain(absent).map(|name| SelectOption::named(name, chosen == Some(name)));
    view! { <FilterSelect name="namespace" label="Namespace" any="All namespaces" options=options.collect() /> }
}

/// `any` is the text of the option that turns this filter off.
#[component]
pub(super) fn FilterSelect(
    name: &'static str,
    label: &'static str,
    any: &'static str,
    options: Vec<SelectOption>,
) -> impl IntoView {
    let option = |SelectOption { value, text, selected }| {
        let id = format!("{name}-{value}");
        view! {
            <option id=id value=value selected=selected>
                {text}
            </option>
        }
    };
    view! {
        <select id=name name=name aria-label=label>
            <option value="">{any}</option>
            {options.into_iter().map(option).collect_view()}
        </select>
    }
    .erased()
}
