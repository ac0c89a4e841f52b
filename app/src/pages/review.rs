//! The step between a form and a write: what will change, and what that does to pods.

use health::edit::{Acknowledgement, Effect};
use health::rules::Finding;
use health::view::Source;
use health::view::review::Review;
use health::{Change, Key};
use leptos::prelude::*;

use super::credentials::CommandBlock;
use super::diff::Diff;
use super::erased::Erase;
use super::parts::{ChangesInput, RefusalAlert, SubpageHeading};
use super::repository::{KubectlCommands, ManagementWarning, RepositoryPatches};
use super::{Frame, Page};
use crate::findings::FindingItem;
use crate::links;
use crate::prose::Prose;

const MAX_NAMED_PODS: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewPage {
    pub key: Key,
    /// The changes as the user asked for them, before any dry run.
    pub changes: Vec<Change>,
    /// The dry run, or why there is none.
    pub review: Result<Review, String>,
    /// The reason why the user sees the review again in place of a result.
    pub alert: Option<String>,
}

impl Page for ReviewPage {
    fn title(&self) -> String {
        format!("Review the change to {}", self.key.name)
    }

    fn may_stay_in_history(&self) -> bool {
        !self.changes.iter().any(Change::holds_credential)
    }

    fn address(&self) -> Option<String> {
        Some(links::workload(&self.key))
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let alert = self.alert.as_ref().or(self.review.as_ref().err());
        let (body, submit) = match &self.review {
            Ok(review) if review.patch.is_empty() => (
                view! {
                    <p class="callout">"Nothing would change: the cluster already stores exactly this."</p>
                    <Warnings review />
                }
                .erased(),
                None,
            ),
            Ok(review) => (
                view! { <ReviewDetails review /> }.erased(),
                Some(("apply", format!("Apply to cluster {}", frame.status.name))),
            ),
            Err(_) => (().erased(), Some(("review", "Review again".to_owned()))),
        };
        let back = view! {
            <button formaction=links::editor(&self.key) formnovalidate name="action" value="reopen">
                "Edit in the form"
            </button>
        };
        let command = self.review.as_ref().ok().filter(|review| !review.patch.is_empty()).map(|review| {
            view! {
                <RepositoryPatches text=&review.text masked=&review.masked open=review.management.is_some() />
                <KubectlCommands text=&review.text masked=&review.masked />
            }
        });
        view! {
            <SubpageHeading key=&self.key title="Review the change" />
            <RefusalAlert message=alert.cloned() />
            <form method="post" action=links::workload(&self.key) class="review">
                <ChangesInput changes=&self.changes />
                {body}
                <div class="actions">
                    {submit
                        .map(|(action, text)| {
                            view! {
                                <button class="primary" name="action" value=action>
                                    {text}
                                </button>
                            }
                        })} {back} <a href=links::workload(&self.key)>"Cancel"</a>
                </div>
                {command}
            </form>
        }
        .erased()
    }
}

#[component]
fn ReviewDetails<'a>(review: &'a Review) -> impl IntoView + use<> {
    view! {
        <input type="hidden" name="template" value=review.token.clone() />
        <section>
            <h2>"What changes"</h2>
            <Diff stored=&review.text.diff masked=&review.masked.diff />
            <p class="aside">"The API server accepted this in a dry run. Nothing is saved yet."</p>
            <Warnings review />
            {review.management.as_ref().map(|management| view! { <ManagementWarning management /> })}
            {review.controlled_by.as_ref().map(|controller| view! { <AcknowledgeController controller /> })}
            {review.blocks_deploy.as_deref().map(|reason| view! { <AcknowledgeBlockedDeploy reason /> })}
        </section>
        <NewFindings findings=&review.findings />
        <EffectOnPods effect=&review.effect />
    }
    .erased()
}

#[component]
fn Warnings<'a>(review: &'a Review) -> impl IntoView + use<> {
    review
        .warnings
        .iter()
        .map(|text| {
            view! {
                <p class="callout risk">
                    <Prose text />
                </p>
            }
        })
        .collect_view()
}

#[component]
fn NewFindings<'a>(findings: &'a [Finding]) -> impl IntoView + use<> {
    let lines = findings.iter().map(|finding| view! { <FindingItem finding /> }).collect_view();
    (!findings.is_empty()).then(|| {
        view! {
            <section id="findings">
                <h2>"Findings that this change brings"</h2>
                <ul class="findings">{lines}</ul>
            </section>
        }
    })
}

#[component]
fn AcknowledgeBlockedDeploy<'a>(reason: &'a str) -> impl IntoView + use<> {
    view! {
        <div id="blocks-deploy" class="callout bad">
            <p>
                <strong>"This change blocks the next deploy"</strong>
            </p>
            <p>{reason.to_owned()}</p>
            <label class="acknowledge">
                <input type="checkbox" name=Acknowledgement::BlocksDeploy.input() value="accepted" required />
                "I accept that the next deploy may fail until this edit is undone."
            </label>
        </div>
    }
}

#[component]
fn AcknowledgeController<'a>(controller: &'a Source) -> impl IntoView + use<> {
    view! {
        <label class="callout risk acknowledge">
            <input type="checkbox" name=Acknowledgement::Controlled.input() value="accepted" required />
            {format!("I understand that the {} {} may undo this change.", controller.kind, controller.name)}
        </label>
    }
}

#[component]
fn EffectOnPods<'a>(effect: &'a Effect) -> impl IntoView + use<> {
    let mut pods = effect.replaces.iter().take(MAX_NAMED_PODS).cloned().collect::<Vec<_>>().join(", ");
    if effect.replaces.len() > MAX_NAMED_PODS {
        pods += &format!(" and {} more", effect.replaces.len() - MAX_NAMED_PODS);
    }
    let stuck = effect.stuck.as_ref().map(|stuck| {
        view! {
            <div class="callout risk">
                <p>{stuck.summary.clone()}</p>
                <CommandBlock command=&stuck.command />
            </div>
        }
    });
    let acknowledgement = effect.outage.then(|| {
        view! {
            <label class="callout bad acknowledge">
                <input type="checkbox" name=Acknowledgement::Outage.input() value="accepted" required />
                "I accept that this workload may serve nothing until a new pod is ready."
            </label>
        }
    });
    view! {
        <section>
            <h2>"What happens to its pods"</h2>
            <p>{effect.summary.clone()}</p>
            {(!pods.is_empty()).then(|| view! { <p class="aside">{format!("Replaced: {pods}")}</p> })}
            {stuck}
            {acknowledgement}
        </section>
    }
    .erased()
}
