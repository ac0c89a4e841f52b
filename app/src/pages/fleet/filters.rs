//! The form that searches and filters the fleet.

use health::rules::RULES;
use health::view::fleet::{LACKS, Query};
use health::{Cause, Kind};
use leptos::prelude::*;

use crate::links;
use crate::site::Site;

struct SelectOption {
    value: String,
    text: String,
    selected: bool,
}

impl SelectOption {
    /// Makes an option that shows its own value.
    fn named(name: &str, selected: bool) -> Self {
        Self { value: name.to_owned(), text: name.to_owned(), selected }
    }
}

#[component]
pub(super) fn Filters<'a>(query: &'a Query, namespaces: &'a [String]) -> impl IntoView + use<> {
    let kinds = Kind::ALL.map(|kind| SelectOption {
        value: kind.slug().to_owned(),
        text: kind.title().to_owned(),
        selected: query.kind == Some(kind),
    });
    let lacks = LACKS.map(|(slug, field)| SelectOption {
        value: slug.to_owned(),
        text: format!("Lacks a {}", field.label()),
        selected: query.lacks == Some(field),
    });
    let rules = RULES.iter().map(|rule| SelectOption::named(rule.name, query.rule == Some(rule.name)));
    let causes = Cause::ALL.iter().map(|cause| SelectOption::named(cause.slug(), query.cause == Some(*cause)));
    let kept = query.pairs().into_iter().filter(|(name, _)| ["health", "sort", "limit"].contains(name));
    view! {
        <form class="filters" method="get" action=links::home() role="search" data-live="" autocomplete="off">
            <input
                id="search"
                type="search"
                name="q"
                value=query.search.clone()
                placeholder="Search  /"
                aria-label="Search"
                maxlength="120"
                spellcheck="false"
            />
            <ClusterSelect />
            <NamespaceSelect query known=namespaces />
            <FilterSelect name="kind" label="Kind" any="All kinds" options=kinds.into() />
            <FilterSelect name="lacks" label="Lacks" any="Any probes" options=lacks.into() />
            <FilterSelect name="rule" label="Finding" any="Any findings" options=rules.collect() />
            <FilterSelect name="cause" label="Cause" any="Any causes" options=causes.collect() />
            {kept.map(|(name, value)| view! { <input type="hidden" name=name value=value /> }).collect_view()}
            <button class="without-script">"Filter"</button>
        </form>
    }
    .into_any()
}

#[component]
fn ClusterSelect() -> impl IntoView {
    let options: Vec<_> = Site::read(|site| {
        site.clusters.iter().map(|name| SelectOption::named(name, site.cluster.as_ref() == Some(name))).collect()
    });
    (!options.is_empty()).then(|| view! { <FilterSelect name="cluster" label="Cluster" any="All clusters" options /> })
}

#[component]
pub(super) fn NamespaceSelect<'a>(query: &'a Query, known: &'a [String]) -> impl IntoView + use<> {
    let absent = query.namespace.iter().filter(|chosen| !known.contains(chosen));
    let options =
        known.iter().chain(absent).map(|name| SelectOption::named(name, query.namespace.as_ref() == Some(name)));
    view! { <FilterSelect name="namespace" label="Namespace" any="All namespaces" options=options.collect() /> }
}

/// `any` is the text of the option that turns this filter off.
#[component]
fn FilterSelect(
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
    .into_any()
}
