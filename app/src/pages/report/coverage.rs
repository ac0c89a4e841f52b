//! The share of each namespace's workloads that has each setting.

use health::view::fleet::{LACKS, Query, page_start};
use health::view::report::{Coverage, Totals};
use leptos::prelude::*;

use super::table::{OptionalLink, Table};
use crate::links;
use crate::pages::erased::Erase;
use crate::pages::parts::Pager;

const HEADINGS: [&str; 6] = ["Namespace", "Workloads", "Startup", "Liveness", "Readiness", "preStop"];

#[component]
pub(super) fn CoverageSection<'a>(totals: &'a Totals, query: Option<&'a Query>) -> impl IntoView + use<> {
    let limit = query.map_or(u32::MAX, |query| query.limit);
    let count = u32::try_from(totals.namespaces.len()).unwrap_or(u32::MAX);
    let offset = query.map_or(0, |query| page_start(query.offset, limit, count));
    let all = (count > 1).then(|| view! { <CoverageRow coverage=&totals.all query /> });
    let shown = totals.namespaces.iter().skip(offset as usize).take(limit as usize);
    let rows = shown.map(|(namespace, coverage)| view! { <CoverageRow namespace coverage query /> }).collect_view();
    let pager = query.map(|query| {
        let link = |offset| links::report(&Query { offset, ..query.clone() });
        view! { <Pager offset limit total=count link=&link /> }
    });
    view! {
        <section class="coverage">
            <h2>"Coverage"</h2>
            <p class="aside">
                "A workload is covered when each of its containers has the setting. Native sidecars do not count."
            </p>
            <Table label="Coverage" headings=&HEADINGS>
                {all}
                {rows}
            </Table>
            {pager}
        </section>
    }
    .erased()
}

#[component]
fn CoverageRow<'a>(
    #[prop(optional)] namespace: Option<&'a str>,
    coverage: &'a Coverage,
    query: Option<&'a Query>,
) -> impl IntoView + use<> {
    let query = query.map(|query| Query { namespace: namespace.map(str::to_owned), offset: 0, ..query.clone() });
    let name = namespace.unwrap_or("All namespaces");
    let cells = LACKS.into_iter().zip(coverage.lacking).zip(&HEADINGS[2..]).map(|(((_, field), lacking), heading)| {
        let url =
            query.clone().filter(|_| lacking > 0).map(|query| links::fleet(&Query { lacks: Some(field), ..query }));
        let bar = view! { <CoverageBar workloads=coverage.workloads lacking /> };
        let content = match url {
            Some(url) => {
                let context = format!(" a {} in {name}", field.label());
                view! {
                    <a class="share" href=url>
                        {bar}
                        <span class="unseen">{context}</span>
                    </a>
                }
                .erased()
            }
            None => view! { <span class="share">{bar}</span> }.erased(),
        };
        view! { <td data-label=*heading>{content}</td> }
    });
    let cells = cells.collect_view();
    let url = query.as_ref().filter(|_| namespace.is_some()).map(links::report);
    view! {
        <tbody class=namespace.is_none().then_some("total")>
            <tr>
                <th scope="row">
                    <OptionalLink url text=name />
                </th>
                <td data-label="Workloads">{coverage.workloads}</td>
                {cells}
            </tr>
        </tbody>
    }
    .erased()
}

/// The percentage is rounded down, so that 100% means all.
#[component]
fn CoverageBar(workloads: u32, lacking: u32) -> impl IntoView {
    let percent = format!("{}%", u64::from(workloads - lacking) * 100 / u64::from(workloads.max(1)));
    let rest = match lacking {
        0 => String::new(),
        1 => "1 lacks".to_owned(),
        many => format!("{many} lack"),
    };
    let width = percent.clone();
    view! {
        <svg aria-hidden="true">
            <rect width=width height="100%"></rect>
        </svg>
        <b>{percent}</b>
        " "
        <span>{rest}</span>
    }
    .erased()
}
