//! Why a workload is unhealthy, and which of its edits were reverted.

use health::text::words;
use health::view::review::Remedy;
use health::view::{Access, Detail};
use health::{Cause, Diagnosis, Health, Time};
use leptos::prelude::*;

use crate::links;
use crate::pages::credentials::CommandBlock;
use crate::pages::parts::{Age, PatchLink, ReviewButton};

#[component]
pub(super) fn Diagnoses<'a>(detail: &'a Detail, now: Time) -> impl IntoView + use<> {
    let cards =
        detail.diagnoses.iter().map(|diagnosis| view! { <DiagnosisCard detail diagnosis now /> }).collect_view();
    (!detail.diagnoses.is_empty()).then(|| {
        view! {
            <div id="diagnoses" role="region" aria-label="Diagnoses">
                {cards}
            </div>
        }
    })
}

#[component]
fn DiagnosisCard<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis, now: Time) -> impl IntoView + use<> {
    let class = if detail.health == Health::Failing { "callout diagnosis bad" } else { "callout diagnosis risk" };
    let countdown = diagnosis.until.map(|until| {
        let remaining = view! {
            <time datetime=until.to_string() data-until=until.0>
                {words::age(until - now)}
            </time>
        };
        view! { <p>"SIGKILL in " {remaining} "."</p> }
    });
    let rollback = diagnosis.rollback.as_ref().map(|command| view! { <CommandBlock command /> });
    let cure = diagnosis.cure.as_ref().map(|cure| {
        // A rollback to a working release is safer than a looser probe, so the fix is then not the primary button.
        let class = if diagnosis.rollback.is_some() { "" } else { "primary" };
        let key = &detail.key;
        let button = if detail.access == Access::Edit {
            let label = format!("Review fix: {}", cure.summary);
            view! { <ReviewButton key changes=&cure.changes text="Review fix" label class /> }.into_any()
        } else {
            view! { <PatchLink key remedy=Remedy::cure(diagnosis) name=diagnosis.cause.slug() /> }.into_any()
        };
        view! {
            <div class="cure">
                <p>{cure.summary.clone()}</p>
                {button}
            </div>
        }
    });
    let evidence = diagnosis.evidence.iter().map(|line| view! { <li>{line.clone()}</li> }).collect_view();
    let id = format!("diagnosis-{}-{}", diagnosis.cause.slug(), diagnosis.container.as_deref().unwrap_or_default());
    view! {
        <div id=id class=class>
            <p class="sentence">{diagnosis.summary.clone()}</p>
            {countdown}
            {rollback}
            <details>
                <summary>
                    "Evidence"
                    <span class="aside">
                        {format!(" · {} · {}", diagnosis.cause.slug(), words::count(diagnosis.pods, "pod"))}
                    </span>
                </summary>
                <ul>{evidence}</ul>
            </details>
            <LastLogLink detail diagnosis />
            {cure}
        </div>
    }
    .into_any()
}

/// Links to the log of the last run, for the causes that the program's own output is likely to explain.
#[component]
fn LastLogLink<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis) -> impl IntoView + use<> {
    let causes = [Cause::ProcessExited, Cause::OutOfMemory, Cause::PoststartFailed, Cause::KilledWhileStarting];
    let name = diagnosis.container.as_ref().filter(|_| causes.contains(&diagnosis.cause))?;
    let mut containers =
        detail.pods.iter().flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)));
    let (pod, container) =
        containers.find(|(_, container)| container.name == *name && container.last_exit.is_some())?;
    // Until it runs again, the run that ended is still the current one.
    let url = links::logs(&detail.key, &pod.name, name, container.running_since.is_some());
    Some(view! {
        <p>
            <a href=url>"Read the log of its last run"</a>
        </p>
    })
}

#[component]
pub(super) fn RevertedEdits<'a>(detail: &'a Detail, now: Time) -> impl IntoView + use<> {
    let lines = detail
        .reverted
        .iter()
        .map(|edit| view! { <p>{edit.summary.clone()} " It was applied " <Age at=edit.applied_at now /> " ago."</p> });
    let advice = detail
        .managed_by
        .map(|manager| format!("{} manages this workload, so make the change in the repository.", manager.name()));
    (!detail.reverted.is_empty()).then(|| {
        view! {
            <div id="reverted" class="callout risk">
                {lines.collect_view()}
                <p>
                    {advice} " "
                    <a href=links::patch_of_edit(&detail.key, links::RECENT_EDITS)>"Get the patch for these edits"</a>
                </p>
            </div>
        }
        .into_any()
    })
}
