//! The form that searches and filters the fleet.

use health::rules::RULES;
use health::view::fleet::{LACKS, Query, Sort};
use health::{Cause, Kind};
use leptos::prelude::*;

use crate::links;
use crate::pages::erased::Erase;
use crate::pages::select::{ClusterSelect, FilterSelect, NamespaceSelect, SelectOption};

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
    let kept = query.pairs().into_iter().filter(|(name, _)| ["health", "limit"].contains(name));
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
            <NamespaceSelect chosen=query.namespace.as_ref() known=namespaces />
            <FilterSelect name="kind" label="Kind" any="All kinds" options=kinds.into() />
            <FilterSelect name="lacks" label="Lacks" any="Any probes" options=lacks.into() />
            <FilterSelect name="rule" label="Finding" any="Any findings" options=rules.collect() />
            <FilterSelect name="cause" label="Cause" any="Any causes" options=causes.collect() />
            <SortSelect query />
            {kept.map(|(name, value)| view! { <input type="hidden" name=name value=value /> }).collect_view()}
            <button class="without-script">"Filter"</button>
        </form>
    }
    .erased()
}

/// A narrow screen has no column headings to sort by, so the style sheet shows this there.
#[component]
fn SortSelect<'a>(query: &'a Query) -> impl IntoView + use<> {
    let option = |(sort, reversed): (Sort, bool)| SelectOption {
        value: format!("{}{}", if reversed { "-" } else { "" }, sort.slug()),
        text: format!("Sort by {}{}", sort.slug(), if reversed { ", reversed" } else { "" }),
        selected: (query.sort, query.reversed) == (sort, reversed),
    };
    let orders = [false, true].into_iter().flat_map(|reversed| Sort::ALL.map(|sort| (sort, reversed)));
    let options = orders.filter(|order| *order != (Sort::Health, false)).map(option).collect();
    view! { <FilterSelect name="sort" label="Sort" any="Sort by health" options /> }
}
