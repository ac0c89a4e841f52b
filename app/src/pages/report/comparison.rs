//! What has changed since an earlier report, and the form that takes that report.

use health::view::fleet::Query;
use health::view::report::{Comparison, Item};
use leptos::prelude::*;

use super::table::Table;
use crate::links;
use crate::pages::erased::Erase;
use crate::pages::parts::{RefusalAlert, capitalised};

/// The page shows this many items of each list. The export has them all.
const MAX_SHOWN: usize = 100;
/// The name of the field that carries the earlier report from a comparison to its export.
pub const PACKED_FIELD: &str = "packed";

#[component]
pub(super) fn CompareForm<'a>(
    query: &'a Query,
    packed: Option<String>,
    refused: Option<String>,
) -> impl IntoView + use<> {
    let export = packed.map(|packed| {
        view! {
            <form class="compare" method="post" action=links::compared_export(query) enctype="multipart/form-data">
                <input type="hidden" name=PACKED_FIELD value=packed />
                <button>"Export the comparison"</button>
            </form>
        }
    });
    view! {
        <RefusalAlert message=refused />
        <form class="compare" method="post" action=links::report(query) enctype="multipart/form-data">
            <label for="earlier">"Compare with an earlier JSON report or snapshot"</label>
            <input id="earlier" type="file" name="earlier" required />
            <button>"Compare"</button>
            {export
                .is_none()
                .then(|| view! { <button formaction=links::compared_export(query)>"Export the comparison"</button> })}
        </form>
        {export}
    }
    .erased()
}

#[component]
pub(super) fn ComparisonSection<'a>(comparison: &'a Comparison, is_whole: bool) -> impl IntoView + use<> {
    let when = comparison.time.map_or("the earlier report".to_owned(), |time| time.in_utc());
    let notes = comparison.scope_differences.iter().map(|note| view! { <li>{note.clone()}</li> }).collect_view();
    let notes = (!comparison.scope_differences.is_empty()).then(|| {
        view! {
            <div class="partial">
                <h3>"The two reports do not cover the same"</h3>
                <ul>{notes}</ul>
            </div>
        }
    });
    let row = |name: String, [then, now]: [String; 2]| {
        view! {
            <tbody>
                <tr>
                    <th scope="row">{name}</th>
                    <td data-label="Then">{then}</td>
                    <td data-label="Now">{now}</td>
                </tr>
            </tbody>
        }
    };
    let total = row(
        "Workloads".to_owned(),
        [comparison.workloads.then, comparison.workloads.now].map(|count| count.to_string()),
    );
    let shares =
        comparison.coverage.iter().map(|change| row(capitalised(change.field.label()), comparison.shares(change)));
    let shares = shares.collect_view();
    let limit = if is_whole { usize::MAX } else { MAX_SHOWN };
    let lists = comparison.lists().map(|(heading, items)| view! { <ItemList heading items limit /> });
    view! {
        <section class="comparison" aria-label="Comparison">
            <h2>{format!("Compared with {when}")}</h2>
            {notes}
            <Table label="Coverage then and now" headings=&["Coverage", "Then", "Now"]>
                {total}
                {shares}
            </Table>
            {lists}
        </section>
    }
    .erased()
}

#[component]
fn ItemList<'a>(heading: &'static str, items: &'a [Item], limit: usize) -> impl IntoView + use<> {
    let lines = items.iter().take(limit).map(|item| view! { <li>{item.describe()}</li> });
    let more = (items.len() > limit)
        .then(|| view! { <li>{format!("And {} more. The export has them all.", items.len() - limit)}</li> });
    view! {
        <h3>{format!("{heading}: {}", items.len())}</h3>
        {(!items.is_empty()).then(|| view! { <ul aria-label=heading>{lines.collect_view()} {more}</ul> })}
    }
    .erased()
}
