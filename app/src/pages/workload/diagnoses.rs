//! Why a workload is unhealthy, and which of its edits were reverted.

use health::Time;
use health::gitops::Reverted;
use health::view::Detail;
use leptos::prelude::*;

use crate::links;
use crate::pages::diagnosis::{DiagnosisCard, Showing};
use crate::pages::erased::Erase;
use crate::pages::parts::Age;

#[component]
pub(super) fn Diagnoses<'a>(detail: &'a Detail, has_live_pods: bool, now: Time) -> impl IntoView + use<> {
    let showing = if has_live_pods { Showing::Cluster } else { Showing::Files };
    let cards = detail
        .diagnoses
        .iter()
        .map(|diagnosis| view! { <DiagnosisCard detail diagnosis showing now /> })
        .collect_view();
    (!detail.diagnoses.is_empty()).then(|| {
        view! {
            <div id="diagnoses" role="region" aria-label="Diagnoses">
                {cards}
            </div>
        }
    })
}

/// The edits in `on_receipt` are left out, because the receipt above names them already.
#[component]
pub(super) fn RevertedEdits<'a>(detail: &'a Detail, on_receipt: &'a [Reverted], now: Time) -> impl IntoView + use<> {
    let lines = detail
        .reverted
        .iter()
        .filter(|edit| !on_receipt.iter().any(|shown| shown.summary == edit.summary))
        .map(|edit| view! { <p>{edit.summary.clone()} " It was applied " <Age at=edit.applied_at now /> " ago."</p> })
        .collect::<Vec<_>>();
    let advice = detail
        .managed_by
        .map(|manager| format!("{} manages this workload, so make the change in the repository.", manager.name()));
    (!lines.is_empty()).then(|| {
        view! {
            <div id="reverted" class="callout risk">
                {lines}
                <p>
                    {advice} " "
                    <a href=links::patch_of_edit(&detail.key, links::RECENT_EDITS)>"Get the patch for these edits"</a>
                </p>
            </div>
        }
        .erased()
    })
}
