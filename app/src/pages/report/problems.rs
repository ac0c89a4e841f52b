//! The table of current problems by cause.

use health::view::fleet::Query;
use health::view::report::Totals;
use leptos::prelude::*;

use super::table::{OptionalLink, Table};
use crate::links;
use crate::pages::erased::Erase;

const HEADINGS: [&str; 3] = ["Cause", "Workloads", "Seen when"];

#[component]
pub(super) fn ProblemsSection<'a>(totals: &'a Totals, query: Option<&'a Query>) -> impl IntoView + use<> {
    let rows = totals.causes.iter().map(|(&cause, &workloads)| {
        let url = query.map(|query| links::fleet(&Query { cause: Some(cause), offset: 0, ..query.clone() }));
        view! {
            <tbody>
                <tr>
                    <th scope="row">
                        <OptionalLink url text=cause.slug() />
                    </th>
                    <td data-label="Workloads">{workloads}</td>
                    <td>{cause.traits().seen_when.replace('`', "")}</td>
                </tr>
            </tbody>
        }
    });
    let rows = rows.collect_view();
    (!totals.causes.is_empty()).then(|| {
        view! {
            <section>
                <h2>"Problems"</h2>
                <p class="aside">"The diagnoses at the time of this report. A workload can have several."</p>
                <Table label="Problems by cause" headings=&HEADINGS>
                    {rows}
                </Table>
            </section>
        }
        .erased()
    })
}
