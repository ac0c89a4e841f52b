//! A change as its repository would hold it: part of a review, and a page of its own for those who cannot write.

use health::Key;
use health::gitops::{Management, Revert};
use health::redact::MASK;
use health::view::review::{Proposal, ReviewText};
use leptos::prelude::*;

use super::credentials::CommandBlock;
use super::diff::Diff;
use super::erased::Erase;
use super::parts::SubpageHeading;
use super::{Frame, Page};
use crate::prose::Prose;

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
        let hidden = text.kustomize.contains(MASK).then(|| {
            let warning =
                format!("Credentials are hidden from you. Put them back in place of {MASK} before you use this.");
            view! { <p class="callout risk">{warning}</p> }
        });
        view! {
            <SubpageHeading key=&self.key title="The change as a patch" />
            <div class="review">
                <p>{summary.clone()}</p>
                <section>
                    <h2>{if *applied { "What the patch sets" } else { "What changes" }}</h2>
                    <Diff stored=&text.diff masked=&masked.diff />
                    {(!applied)
                        .then(|| {
                            view! { <p class="aside">"The API server has not checked this, and nothing is saved."</p> }
                        })}
                    {management.as_ref().map(|management| view! { <ManagementWarning management /> })}
                    {hidden}
                </section>
                <RepositoryPatches text masked open=true all_open=true />
                {blocks_deploy
                    .clone()
                    .map(|reason| {
                        view! { <p class="callout bad">"With kubectl, this blocks the next deploy. " {reason}</p> }
                    })}
                {(!text.command.is_empty()).then(|| view! { <KubectlCommands text masked /> })}
            </div>
        }
        .erased()
    }
}

#[component]
pub(super) fn ManagementWarning<'a>(management: &'a Management) -> impl IntoView + use<> {
    let class = match management.revert {
        Revert::Soon => "callout bad",
        Revert::Later | Revert::Maybe => "callout risk",
        Revert::Never => "callout",
    };
    view! {
        <p id="management" class=class>
            <Prose text=&management.summary />
            " Make the change in the repository too."
        </p>
    }
}

#[component]
pub(super) fn KubectlCommands<'a>(text: &'a ReviewText, masked: &'a ReviewText) -> impl IntoView + use<> {
    view! {
        <section>
            <h2>"The same change with kubectl"</h2>
            <p class="aside">
                "Run all of it. The first command makes the change. "
                "Any after it change no setting, and keep the next deploy working. "
                "Unlike Apply, this leaves no Event and no Undo."
            </p>
            <CommandBlock command=&text.command masked=&masked.command />
        </section>
    }
}

#[component]
pub(super) fn RepositoryPatches<'a>(
    text: &'a ReviewText,
    masked: &'a ReviewText,
    open: bool,
    #[prop(optional)] all_open: bool,
) -> impl IntoView + use<> {
    let kustomize = view! {
        <details id="kustomize" open=all_open>
            <summary>"As a Kustomize patch"</summary>
            <p class="aside">
                "Add it to " <code>"kustomization.yaml"</code>
                ", or to the post-renderer of a Helm release. The change is at its end."
            </p>
            <CommandBlock command=&text.kustomize masked=&masked.kustomize />
        </details>
    };
    let snippet = view! {
        <details id="snippet" open=all_open>
            <summary>"As a YAML snippet"</summary>
            <p class="aside">
                "Each setting takes the place of the one in the manifest or chart. " <code>"null"</code>
                " means remove it."
            </p>
            <CommandBlock command=&text.snippet masked=&masked.snippet />
        </details>
    };
    let mut by_hand = [snippet.erased(), kustomize.erased()];
    if text.prefers_kustomize {
        by_hand.reverse();
    }
    view! {
        <section aria-label="For the repository">
            <h2>"For the repository"</h2>
            <WriteCommand command=&text.write open />
            {by_hand}
        </section>
    }
    .erased()
}

#[component]
pub(super) fn WriteCommand<'a>(command: &'a str, open: bool) -> impl IntoView + use<> {
    view! {
        <details id="write" open=open>
            <summary>"Write it into the repository"</summary>
            <p class="aside">
                "Run this in the repository. Replace the words in capitals with your own paths. "
                "It changes the manifest, the Helm values or the Kustomize overlay, and renders the result to check it."
            </p>
            <CommandBlock command />
        </details>
    }
    .erased()
}
