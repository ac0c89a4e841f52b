//! What the rules find in a workload's settings.

use health::model::waiver::Waiver;
use health::rules::{self, Finding, Waived};
use health::view::review::Remedy;
use health::view::{Access, Detail};
use health::{Field, redact};
use leptos::prelude::*;

use super::services::TestPort;
use crate::findings::{FindingAction, FindingItem};
use crate::pages::erased::Erase;
use crate::pages::parts::{PatchLink, ReviewButton};
use crate::prose::Prose;

#[component]
pub(super) fn FindingsSection<'a>(detail: &'a Detail, has_live_pods: bool) -> impl IntoView + use<> {
    let open = &detail.findings.findings;
    let waived = &detail.findings.waived;
    (!open.is_empty() || !waived.is_empty()).then(|| {
        view! {
            <section id="findings" aria-label="Findings">
                <h2>"Findings"</h2>
                <ul class="findings">
                    {open.iter().map(|finding| view! { <OpenFinding detail finding has_live_pods /> }).collect_view()}
                    {waived.iter().map(|waived| view! { <WaivedFinding detail waived /> }).collect_view()}
                </ul>
            </section>
        }
        .erased()
    })
}

#[component]
fn OpenFinding<'a>(detail: &'a Detail, finding: &'a Finding, has_live_pods: bool) -> impl IntoView + use<> {
    let details = view! {
        <ContainerTag detail finding />
        <Explanation finding />
    };
    // A graver finding has its button at the top of the page.
    let action = match has_live_pods && finding.service().is_some() && !finding.doubts_service() {
        true => view! { <TestPort detail finding class="quiet" /> }.erased(),
        false => view! { <FixAction detail finding /> }.erased(),
    };
    view! { <FindingItem finding>{details} <FindingAction slot>{action}</FindingAction></FindingItem> }
}

#[component]
fn WaivedFinding<'a>(detail: &'a Detail, waived: &'a Waived) -> impl IntoView + use<> {
    let Waived { finding, reason } = waived;
    let reason = if reason.is_empty() { "No reason was given." } else { reason };
    view! {
        <li>
            <span class="state idle">"waived"</span>
            <div>
                <code class="rule">{finding.rule.clone()}</code>
                <ContainerTag detail finding />
                " "
                {reason.to_owned()}
            </div>
        </li>
    }
}

/// Offers the fix for review to a user who may edit, and as a patch to any other.
#[component]
fn FixAction<'a>(detail: &'a Detail, finding: &'a Finding) -> impl IntoView + use<> {
    let key = &detail.key;
    if let Some(fix) = finding.fix.as_ref().filter(|_| detail.access == Access::Edit) {
        let label = format!("Review fix for {}", finding.rule);
        return view! { <ReviewButton key changes=&fix.changes text="Review fix" label class="quiet" /> }.erased();
    }
    let remedy = has_fix(detail, finding).then(|| Remedy::fix(finding));
    remedy.map(|remedy| view! { <PatchLink key remedy name=&finding.rule /> }).erased()
}

/// Names the container that a finding is about, if the workload has several.
#[component]
fn ContainerTag<'a>(detail: &'a Detail, finding: &'a Finding) -> impl IntoView + use<> {
    let name = finding.container.as_ref().filter(|_| detail.containers.len() > 1)?;
    Some(view! {
        " "
        <span class="tag">{format!("container {name}")}</span>
    })
}

/// A fix that holds a credential is withheld from those who may not see it, but can be had as a redacted patch.
fn has_fix(detail: &Detail, finding: &Finding) -> bool {
    let container = detail.containers.iter().find(|container| Some(&container.name) == finding.container.as_ref());
    let mut settings = Field::OF_CONTAINER.into_iter().filter_map(|field| container?.setting(field));
    let fixable = rules::rule(&finding.rule).is_some_and(|rule| rule.fix.is_some())
        && detail.key.kind.facts().immutable.is_none();
    finding.fix.is_some() || (fixable && settings.any(|setting| setting.json().contains(redact::MASK)))
}

#[component]
fn Explanation<'a>(finding: &'a Finding) -> impl IntoView + use<> {
    let rule = rules::rule(&finding.rule)?;
    let annotation = format!("{}{}: your reason", Waiver::PREFIX, rule.name);
    let details = view! {
        <details>
            <summary>"Why"</summary>
            <p>
                <Prose text=rule.explanation />
            </p>
            <p>"To waive it, annotate the workload with " <code>{annotation}</code> "."</p>
        </details>
    };
    Some(details)
}
