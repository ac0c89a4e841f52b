//! The Services of a workload, and the doubt whether they reach its pods.

use health::rules::Finding;
use health::view::Detail;
use leptos::prelude::*;

use crate::links;
use crate::pages::erased::Erase;
use crate::prose::Prose;

const MAX_NAMED: usize = 3;

/// Returns the Services as parts of the line above the workload's name.
pub(super) fn names(detail: &Detail) -> impl Iterator<Item = String> {
    let services = detail.services.as_deref().unwrap_or_default();
    let more = services.len().checked_sub(MAX_NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    services.iter().take(MAX_NAMED).map(|service| format!(" · {}", service.describe(detail.wanted))).chain(more)
}

/// These findings stand at the top, because every probe can pass while no request arrives.
#[component]
pub(super) fn ServiceDoubts<'a>(detail: &'a Detail, has_live_pods: bool) -> impl IntoView + use<> {
    let first_to_test = detail.service_doubts().find(|finding| detail.pod_to_test(finding).is_some());
    let offer = first_to_test.filter(|_| has_live_pods).map(|finding| {
        view! {
            <div class="cure">
                <TestPort detail finding class="primary" />
                <p>"It tests that port in one ready pod, and changes nothing."</p>
            </div>
        }
    });
    let lines: Vec<_> = detail
        .service_doubts()
        .map(|finding| {
            view! {
                <p class="sentence">
                    <Prose text=&finding.message />
                </p>
            }
        })
        .collect();
    (!lines.is_empty()).then(|| {
        view! {
            <div id="service-doubts" class="callout diagnosis risk" role="region" aria-label="Services">
                <header>
                    <h2>"A Service may not reach these pods"</h2>
                </header>
                {lines}
                {offer}
            </div>
        }
        .erased()
    })
}

/// Starts an investigation, if one can test the port that `finding` is about.
#[component]
pub(super) fn TestPort<'a>(detail: &'a Detail, finding: &'a Finding, class: &'static str) -> impl IntoView + use<> {
    let pod = detail.pod_to_test(finding)?.to_owned();
    Some(view! {
        <form method="post" action=links::investigation(&detail.key) class="inline">
            <input type="hidden" name="pod" value=pod />
            <button class=class>"Investigate"</button>
        </form>
    })
}
