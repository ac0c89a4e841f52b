//! The card of one diagnosis, on a workload's page and in the result of an investigation.

use health::assess::causes::Cure;
use health::text::words;
use health::view::review::Remedy;
use health::view::{Access, Detail, markdown};
use health::{Cause, Certainty, Diagnosis, Health, Time};
use leptos::prelude::*;

use super::credentials::CommandBlock;
use super::parts::{Age, CopyMarkdown, PatchLink, ReviewButton, Timestamp};
use crate::links;
use crate::prose::Prose;

/// What the diagnosis was made from.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Showing {
    Cluster,
    Files,
    Investigation,
}

#[component]
pub(super) fn DiagnosisCard<'a>(
    detail: &'a Detail,
    diagnosis: &'a Diagnosis,
    showing: Showing,
    now: Time,
) -> impl IntoView + use<> {
    let class = if detail.health == Health::Failing { "callout diagnosis bad" } else { "callout diagnosis risk" };
    let countdown = diagnosis.until.map(|until| {
        let remaining = view! {
            <time datetime=until.to_string() data-until=until.0>
                {words::age(until - now)}
            </time>
        };
        view! { <p>"SIGKILL in " {remaining} "."</p> }
    });
    let since = diagnosis
        .since
        .map(|at| view! { <span class="aside">"for " <Age at now /> ", since " <Timestamp at /></span> });
    let advice = diagnosis.advice.as_ref().map(|text| {
        view! {
            <p class="advice">
                <Prose text />
            </p>
        }
    });
    let rollback = diagnosis.rollback.as_ref().map(|command| view! { <CommandBlock command /> });
    let evidence = diagnosis.evidence.iter().map(|line| view! { <li>{line.clone()}</li> }).collect_view();
    let id = format!("diagnosis-{}-{}", diagnosis.cause.slug(), diagnosis.container.as_deref().unwrap_or_default());
    view! {
        <div id=id class=class>
            <header>
                <h2>
                    <Prose text=&diagnosis.title />
                </h2>
                <CertaintyTag certainty=diagnosis.certainty />
                {since}
                <CopyMarkdown text=markdown::diagnosis(detail, diagnosis) link=links::workload(&detail.key) />
            </header>
            <p class="sentence">
                <Prose text=&diagnosis.summary />
            </p>
            {advice}
            {countdown}
            {rollback}
            <details>
                <summary>
                    "Evidence"
                    <span class="aside">
                        {format!(" · {}", diagnosis.cause.slug())}
                        {(diagnosis.pods > 0).then(|| format!(" · {}", words::count(diagnosis.pods, "pod")))}
                    </span>
                </summary>
                <ul>{evidence}</ul>
            </details>
            <LastLogLink detail diagnosis />
            <Actions detail diagnosis showing />
        </div>
    }
    .into_any()
}

#[component]
pub(super) fn CertaintyTag(certainty: Certainty) -> impl IntoView {
    let meaning = match certainty {
        Certainty::Possible => "There are several explanations.",
        Certainty::Likely => "This is the usual cause of such evidence.",
        Certainty::Confirmed => "The evidence allows no other cause.",
    };
    view! {
        <span class="tag certainty" title=meaning>
            {certainty.slug()}
        </span>
    }
}

#[component]
fn Actions<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis, showing: Showing) -> impl IntoView + use<> {
    let pod = diagnosis
        .pod
        .clone()
        .filter(|_| showing == Showing::Cluster && (diagnosis.container.is_some() || diagnosis.probe.is_some()));
    // A guess should be checked before it is applied.
    let investigates_first = pod.is_some() && diagnosis.probe.is_some() && diagnosis.certainty == Certainty::Possible;
    let investigate = pod.map(|pod| {
        view! {
            <form method="post" action=links::investigation(&detail.key) class="inline">
                <input type="hidden" name="pod" value=pod />
                <button class:primary=investigates_first>"Investigate"</button>
            </form>
        }
    });
    // A rollback to a working release is safer than a looser probe.
    let is_primary = !investigates_first && diagnosis.rollback.is_none();
    let fix = diagnosis.cure.as_ref().map(|cure| view! { <FixOffer detail diagnosis cure is_primary /> });
    (investigate.is_some() || fix.is_some()).then(|| view! { <div class="cure">{investigate} {fix}</div> }.into_any())
}

#[component]
fn FixOffer<'a>(
    detail: &'a Detail,
    diagnosis: &'a Diagnosis,
    cure: &'a Cure,
    is_primary: bool,
) -> impl IntoView + use<> {
    let key = &detail.key;
    let class = if is_primary { "primary" } else { "" };
    // The page of a patch knows only the fixes that need no investigation.
    let has_patch = detail
        .diagnoses
        .iter()
        .any(|own| own.cause == diagnosis.cause && own.cure.as_ref().is_some_and(|own| own.changes == cure.changes));
    let button = if detail.access == Access::Edit {
        let label = format!("Review fix: {}", cure.summary.replace('`', ""));
        view! { <ReviewButton key changes=&cure.changes text="Review fix" label class /> }.into_any()
    } else {
        has_patch
            .then(|| view! { <PatchLink key remedy=Remedy::cure(diagnosis) name=diagnosis.cause.slug() /> })
            .into_any()
    };
    let proof = match diagnosis.pod.as_ref().filter(|_| cure.verified) {
        Some(pod) if cure.changes.iter().all(health::Change::brings_tcp_check) => {
            view! { <span class="state calm">{format!("port is open on {pod}")}</span> }.into_any()
        }
        Some(pod) => view! { <span class="state good">{format!("verified on {pod}")}</span> }.into_any(),
        None => view! { <span class="aside">"not verified"</span> }.into_any(),
    };
    view! {
        <p>
            <Prose text=&cure.summary />
            " "
            {proof}
        </p>
        {button}
    }
    .into_any()
}

/// Links to the log from before the last exit, for the causes that the program's own output is likely to explain.
#[component]
fn LastLogLink<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis) -> impl IntoView + use<> {
    let causes = [Cause::ProcessExited, Cause::OutOfMemory, Cause::PoststartFailed, Cause::KilledWhileStarting];
    let name = diagnosis.container.as_ref().filter(|_| causes.contains(&diagnosis.cause))?;
    let mut containers = detail
        .pods
        .iter()
        .flat_map(|pod| pod.containers.iter().chain(&pod.init_containers).map(move |container| (pod, container)));
    let (pod, container) =
        containers.find(|(_, container)| container.name == *name && container.last_exit.is_some())?;
    // Until the container starts again, the log from before its exit is still the current one.
    let url = links::logs(&detail.key, &pod.name, name, container.running_since.is_some());
    Some(view! {
        <p>
            <a href=url>"Read the log from before its last exit"</a>
        </p>
    })
}
