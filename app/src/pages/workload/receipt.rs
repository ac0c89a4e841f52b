//! What became of an edit, at the top of its workload's page.

use std::sync::Arc;

use health::Change;
use health::gitops::Reverted;
use health::view::receipt::Receipt;
use health::view::{Access, Detail};
use leptos::prelude::*;

use crate::links;
use crate::pages::Frame;
use crate::pages::parts::{Tone, age, badge, command_block, review_button};

#[derive(Clone, Debug, PartialEq)]
pub enum ShownReceipt {
    Known {
        receipt: Arc<Receipt>,
        /// Those of its changes that are no longer in place.
        reverted: Vec<Reverted>,
    },
    /// The URL names one that this process does not remember.
    Forgotten,
}

/// A region, since a rollout goes on and a controller can put the old setting back.
pub fn region(shown: &ShownReceipt, detail: &Detail, frame: &Frame) -> AnyView {
    let ShownReceipt::Known { receipt, reverted } = shown else {
        let text =
            "probescope no longer has the receipt of that edit. The settings below are what the cluster has now.";
        return view! { <p id="receipt" class="callout">{text}</p> }.into_any();
    };
    let changes = receipt.changes();
    let subjects = changes.iter().map(Change::subject).collect::<Vec<_>>().join(" and the ");
    let verb = if receipt.repeated { "Already in place on" } else { "Applied to" };
    let when =
        receipt.edits.first().filter(|_| !receipt.repeated).map(|edit| view! { ", " {age(edit.at, frame.now)} " ago" });
    let is_gone =
        |change: &Change| reverted.iter().any(|it| it.field == change.field && it.container == change.container);
    let undo: Vec<Change> = changes.iter().filter(|change| !is_gone(change)).map(Change::reversed).collect();
    let can_undo = detail.access == Access::Edit && !receipt.is_redacted && !undo.is_empty();
    let unfinished = receipt.unfinished.as_ref().map(|it| {
        view! { <div class="unfinished"><p>{it.message.clone()}</p>{command_block(&it.command, &it.command)}</div> }
    });
    let is_well = reverted.is_empty() && unfinished.is_none();
    view! {
        <section id="receipt" class=if is_well { "callout good receipt" } else { "callout risk receipt" } role="status" aria-label="Result">
            <div>
                <p><strong>{format!("{verb} {}:", frame.status.name)}</strong> {format!(" the change to the {subjects}")} <span aria-live="off">{when}</span> "."</p>
                {receipt.warnings.iter().map(|warning| view! { <p>{warning.clone()}</p> }).collect_view()}
                <div id="receipt-progress">{outcome(reverted, detail)}</div>
            </div>
            <div class="receipt-actions">
                <a href=links::patch_of_edit(&receipt.key, &receipt.id)>"Get the patch"</a>
                {can_undo.then(|| review_button(&receipt.key, &undo, "Undo", "Undo".to_owned(), ""))}
            </div>
            {unfinished}
        </section>
    }
    .into_any()
}

/// Once the edit is gone, a finished rollout is that of another template.
fn outcome(reverted: &[Reverted], detail: &Detail) -> AnyView {
    if reverted.is_empty() {
        return super::progress(&detail.rollout, detail.wanted);
    }
    let word = if reverted.iter().any(|it| it.entirely) { "Reverted" } else { "Overwritten" };
    let summary = reverted.iter().map(|it| it.summary.as_str()).collect::<Vec<_>>().join(" ");
    view! { <p class="progress">{badge((Tone::Risk, word))} <span>{summary}</span></p> }.into_any()
}
