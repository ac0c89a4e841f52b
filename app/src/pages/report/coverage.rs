use health::view::fleet::{LACKS, Query};
use health::view::report::{Coverage, Totals};
use leptos::prelude::*;

use super::{linked, table};
use crate::links;
use crate::pages::parts::pager;

const HEADINGS: [&str; 6] = ["Namespace", "Workloads", "Startup", "Liveness", "Readiness", "preStop"];

pub fn section(totals: &Totals, query: Option<&Query>) -> AnyView {
    let (offset, limit) = query.map_or((0, u32::MAX), |query| (query.offset, query.limit));
    let count = u32::try_from(totals.namespaces.len()).unwrap_or(u32::MAX);
    let all = (count > 1).then(|| row(None, &totals.all, query));
    let shown = totals.namespaces.iter().skip(offset as usize).take(limit as usize);
    let rows = all.into_iter().chain(shown.map(|(name, coverage)| row(Some(name), coverage, query))).collect();
    let pager =
        query.map(|query| pager(offset, limit, count, |offset| links::report(&Query { offset, ..query.clone() })));
    view! {
        <section class="coverage">
            <h2>"Coverage"</h2>
            <p class="aside">"A workload is covered when each of its containers has the setting. Native sidecars do not count."</p>
            {table("Coverage", &HEADINGS, rows)} {pager}
        </section>
    }
    .into_any()
}

fn row(namespace: Option<&String>, coverage: &Coverage, query: Option<&Query>) -> AnyView {
    let query = query.map(|query| Query { namespace: namespace.cloned(), offset: 0, ..query.clone() });
    let name = namespace.map_or("All namespaces".to_owned(), String::clone);
    let cells = LACKS.into_iter().zip(coverage.lacking).zip(&HEADINGS[2..]).map(|(((_, field), lacking), heading)| {
        let url =
            query.clone().filter(|_| lacking > 0).map(|query| links::fleet(&Query { lacks: Some(field), ..query }));
        let bar = bar(coverage.workloads, lacking);
        let content = match url {
            Some(url) => {
                let context = format!(" a {} in {name}", field.label());
                view! { <a class="share" href=url>{bar}<span class="unseen">{context}</span></a> }.into_any()
            }
            None => view! { <span class="share">{bar}</span> }.into_any(),
        };
        view! { <td data-label=*heading>{content}</td> }
    });
    let cells = cells.collect_view();
    let url = query.as_ref().filter(|_| namespace.is_some()).map(links::report);
    view! {
        <tbody class=namespace.is_none().then_some("total")>
            <tr><th scope="row">{linked(url, name)}</th><td data-label="Workloads">{coverage.workloads}</td>{cells}</tr>
        </tbody>
    }
    .into_any()
}

/// Rounded down, so that 100% means all.
fn bar(workloads: u32, lacking: u32) -> AnyView {
    let percent = format!("{}%", u64::from(workloads - lacking) * 100 / u64::from(workloads.max(1)));
    let rest = match lacking {
        0 => String::new(),
        1 => "1 lacks".to_owned(),
        many => format!("{many} lack"),
    };
    let width = percent.clone();
    view! { <svg aria-hidden="true"><rect width=width height="100%"></rect></svg><b>{percent}</b>" "<span>{rest}</span> }.into_any()
}
