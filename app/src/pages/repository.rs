//! A change as its repository would hold it: part of a review, and a page of its own for those who cannot write.

use health::gitops::{Management, Revert};
use health::view::review::{Proposal, ReviewText};
use health::{Key, redact};
use leptos::prelude::*;

use super::parts::{command_block, secret, subpage_heading};
use super::review::diff;
use super::{Frame, Page};

#[derive(Clone, Debug, PartialEq)]
pub struct ProposalPage {
    pub key: Key,
    pub proposal: Proposal,
}

impl Page for ProposalPage {
    fn title(&self) -> String {
        format!("A patch for {}", self.key.name)
    }

    fn content(&self, _: &Frame) -> AnyView {
        let Proposal { summary, applied, text, masked, management, blocks_deploy } = &self.proposal;
        let hidden = text.kustomize.contains(redact::MASK).then(|| {
            view! { <p class="callout risk">{format!("Credentials are hidden from you. Put them back in place of {} before you use this.", redact::MASK)}</p> }
        });
        view! {
            {subpage_heading(&self.key, "The change as a patch".to_owned())}
            <div class="review">
                <p>{summary.clone()}</p>
                <section>
                    <h2>{if *applied { "What the patch sets" } else { "What changes" }}</h2>
                    {secret(text.diff.as_str(), masked.diff.as_str(), diff)}
                    {(!applied).then(|| view! { <p class="aside">"The API server has not checked this, and nothing is saved."</p> })}
                    {management.as_ref().map(verdict)}
                    {hidden}
                </section>
                {exports(text, masked, true)}
                {blocks_deploy.clone().map(|reason| view! { <p class="callout bad">"With kubectl, this blocks the next deploy. " {reason}</p> })}
                {(!applied).then(|| commands(text, masked))}
            </div>
        }
        .into_any()
    }
}

pub fn verdict(management: &Management) -> AnyView {
    let class = match management.revert {
        Revert::Soon => "callout bad",
        Revert::Later | Revert::Maybe => "callout risk",
        Revert::Never => "callout",
    };
    view! { <p id="management" class=class>{management.summary.clone()} " Make the change in the repository too."</p> }
        .into_any()
}

pub fn commands(text: &ReviewText, masked: &ReviewText) -> AnyView {
    view! {
        <section>
            <h2>"The same change with kubectl"</h2>
            <p class="aside">
                "Run all of it. The first command makes the change. Any after it change no setting, and keep the next deploy working. "
                "Unlike Apply, this leaves no Event and no Undo."
            </p>
            {command_block(&text.command, &masked.command)}
        </section>
    }
    .into_any()
}

pub fn exports(text: &ReviewText, masked: &ReviewText, open: bool) -> AnyView {
    view! {
        <section aria-label="For the repository">
            <h2>"For the repository"</h2>
            <details id="kustomize" open=open>
                <summary>"As a Kustomize patch"</summary>
                <p class="aside">"Add it to " <code>"kustomization.yaml"</code> ", or to the post-renderer of a Helm release. The change is at its end."</p>
                {command_block(&text.kustomize, &masked.kustomize)}
            </details>
            <details id="snippet" open=open>
                <summary>"As a YAML snippet"</summary>
                <p class="aside">"Each setting takes the place of the one in the manifest or chart. " <code>"null"</code> " means remove it."</p>
                {command_block(&text.snippet, &masked.snippet)}
            </details>
        </section>
    }
    .into_any()
}
