use health::Kind;
use health::rules::RULES;
use health::view::fleet::{LACKS, Query};
use leptos::prelude::*;

use crate::links;
use crate::site::Site;

pub fn form(query: &Query, namespaces: &[String]) -> AnyView {
    let kinds = Kind::ALL.map(|kind| (kind.slug().to_owned(), kind.title().to_owned(), query.kind == Some(kind)));
    let lacks =
        LACKS.map(|(slug, field)| (slug.to_owned(), format!("Lacks a {}", field.label()), query.lacks == Some(field)));
    let rules = RULES.iter().map(|rule| (rule.name.to_owned(), rule.name.to_owned(), query.rule == Some(rule.name)));
    let kept = query.pairs().into_iter().filter(|(name, _)| ["health", "sort", "limit"].contains(name));
    view! {
        <form class="filters" method="get" action=links::home() role="search" data-live="" autocomplete="off">
            <input id="search" type="search" name="q" value=query.search.clone() placeholder="Search  /" aria-label="Search" maxlength="120" spellcheck="false" />
            {clusters()}
            {self::namespaces(query, namespaces)}
            {select("kind", "Kind", "All kinds", kinds)}
            {select("lacks", "Lacks", "Any probes", lacks)}
            {select("rule", "Finding", "Any findings", rules)}
            {kept.map(|(name, value)| view! { <input type="hidden" name=name value=value /> }).collect_view()}
            <button class="without-script">"Filter"</button>
        </form>
    }
    .into_any()
}

fn clusters() -> Option<AnyView> {
    Site::read(|site| {
        let options =
            site.clusters.iter().map(|name| (name.clone(), name.clone(), site.cluster.as_ref() == Some(name)));
        (!site.clusters.is_empty()).then(|| select("cluster", "Cluster", "All clusters", options))
    })
}

pub fn namespaces(query: &Query, known: &[String]) -> AnyView {
    let absent = query.namespace.iter().filter(|chosen| !known.contains(chosen));
    let options =
        known.iter().chain(absent).map(|name| (name.clone(), name.clone(), query.namespace.as_ref() == Some(name)));
    select("namespace", "Namespace", "All namespaces", options)
}

fn select(
    name: &'static str,
    label: &'static str,
    any: &'static str,
    options: impl IntoIterator<Item = (String, String, bool)>,
) -> AnyView {
    let option = |(value, text, selected): (String, String, bool)| {
        let id = format!("{name}-{value}");
        view! { <option id=id value=value selected=selected>{text}</option> }
    };
    view! {
        <select id=name name=name aria-label=label>
            <option value="">{any}</option>
            {options.into_iter().map(option).collect_view()}
        </select>
    }
    .into_any()
}
