//! What became of an edit, at the top of its workload's page.

use std::sync::Arc;

use health::Change;
use health::gitops::Reverted;
use health::view::receipt::Receipt;
use health::view::{Access, Detail};
use leptos::prelude::*;

use super::rollout::RolloutProgress;
use crate::links;
use crate::pages::Frame;
use crate::pages::badge::{Badge, Tone};
use crate::pages::credentials::CommandBlock;
use crate::pages::erased::Erase;
use crate::pages::parts::{Age, ReviewButton};
use crate::pages::repository::WriteCommand;
use crate::prose::Prose;

#[derive(Clone, Debug, PartialEq)]
pub enum ShownReceipt {
    Known {
        receipt: Arc<Receipt>,
        /// The changes of the edit that are no longer in place.
        reverted: Vec<Reverted>,
    },
    /// The URL names a receipt that this process does not remember.
    Forgotten,
}

/// This is part of a live region, because a rollout goes on and a controller can put the old setting back.
#[component]
pub(super) fn ReceiptCallout<'a>(
    shown: &'a ShownReceipt,
    detail: &'a Detail,
    frame: &'a Frame,
) -> impl IntoView + use<> {
    let ShownReceipt::Known { receipt, reverted } = shown else {
        let text =
            "probescope no longer has the receipt of that edit. The settings below are what the cluster has now.";
        return view! {
            <p id="receipt" class="callout">
                {text}
            </p>
        }
        .erased();
    };
    let changes = receipt.changes();
    let subjects = match changes.len() {
        ..=2 => changes.iter().map(|change| format!("the {}", change.subject())).collect::<Vec<_>>().join(" and "),
        many => format!("{many} settings"),
    };
    let verb = if receipt.repeated { "Already in place on" } else { "Applied to" };
    let when = receipt.edits.first().filter(|_| !receipt.repeated).map(|edit| {
        view! {
            ", "
            <Age at=edit.at now=frame.now />
            " ago"
        }
    });
    let is_reverted =
        |change: &Change| reverted.iter().any(|edit| edit.field == change.field && edit.container == change.container);
    let undo: Vec<Change> = changes.iter().filter(|change| !is_reverted(change)).map(Change::reversed).collect();
    let can_undo = detail.access == Access::Edit && !receipt.is_redacted && !undo.is_empty();
    let unfinished = receipt.unfinished.as_ref().map(|unfinished| {
        view! {
            <div class="unfinished">
                <p>{unfinished.message.clone()}</p>
                <CommandBlock command=&unfinished.command />
            </div>
        }
    });
    let write = receipt.write_target.command(&detail.cluster_flags, &changes);
    let succeeded = reverted.is_empty() && unfinished.is_none();
    view! {
        <section
            id="receipt"
            class=if succeeded { "callout good receipt" } else { "callout risk receipt" }
            role="status"
            aria-label="Result"
        >
            <div>
                <p>
                    <strong>{format!("{verb} cluster {}:", frame.status.name)}</strong>
                    {format!(" the change to {subjects}")}
                    <span aria-live="off">{when}</span>
                    "."
                </p>
                {receipt.warnings.iter().map(|warning| view! { <p>{warning.clone()}</p> }).collect_view()}
                {receipt
                    .management
                    .as_ref()
                    .map(|text| {
                        view! {
                            <p id="management">
                                <Prose text />
                            </p>
                        }
                    })}
                <div id="receipt-progress">
                    <EditOutcome reverted detail />
                </div>
                <WriteCommand command=&write open=false />
            </div>
            <div class="receipt-actions">
                <a href=links::patch_of_edit(&receipt.key, &receipt.id)>"Get the patch"</a>
                {can_undo.then(|| view! { <ReviewButton key=&receipt.key changes=&undo text="Undo" label="Undo" /> })}
            </div>
            {unfinished}
        </section>
    }
    .erased()
}

/// The rollout is not shown once the edit is reverted, because it then belongs to another template.
#[component]
fn EditOutcome<'a>(reverted: &'a [Reverted], detail: &'a Detail) -> impl IntoView + use<> {
    if reverted.is_empty() {
        return view! { <RolloutProgress rollout=&detail.rollout wanted=detail.wanted /> }.erased();
    }
    let label = if reverted.iter().any(|edit| edit.entirely) { "Reverted" } else { "Overwritten" };
    let summary = reverted.iter().map(|edit| edit.summary.as_str()).collect::<Vec<_>>().join(" ");
    view! {
        <p class="progress">
            <Badge tone=Tone::Risk label />
            <span>{summary}</span>
        </p>
    }
    .erased()
}
