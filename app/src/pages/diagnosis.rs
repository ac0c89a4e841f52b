//! The card of one diagnosis, on a workload's page and in the result of an investigation.

use health::diagnose::Fix;
use health::record::checks::Origin;
use health::text::words;
use health::view::review::Remedy;
use health::view::{Access, Detail, markdown};
use health::{Certainty, Diagnosis, Health, Time};
use leptos::prelude::*;

use super::clues::{Clues, DependencyChain};
use super::credentials::CommandBlock;
use super::erased::Erase;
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
    let investigated = diagnosis.investigated.as_ref().filter(|_| showing != Showing::Investigation).map(|origin| {
        view! {
            <p class="aside">
                <Investigated origin now />
                " "
                <a href=links::checks(&detail.key, &origin.pod)>"See the checks"</a>
            </p>
        }
    });
    let names = [Some(diagnosis.cause.slug()), diagnosis.container.as_deref(), diagnosis.symptom.as_deref()];
    let id = format!("diagnosis-{}", names.into_iter().flatten().collect::<Vec<_>>().join("-"));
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
            <Clues detail diagnosis has_logs=showing != Showing::Files />
            <DependencyChain diagnosis />
            {advice}
            {countdown}
            {rollback}
            {investigated}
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
    .erased()
}

#[component]
pub(super) fn Investigated<'a>(origin: &'a Origin, now: Time) -> impl IntoView + use<> {
    let by = origin.user.as_ref().map(|user| format!(" by {user}"));
    view! {
        {format!("Pod {} was investigated ", origin.pod)}
        <Age at=origin.at now />
        " ago"
        {by}
        "."
    }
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
            {certainty.label()}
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
    let is_unchecked_guess = diagnosis.certainty == Certainty::Possible && diagnosis.investigated.is_none();
    let investigates_first = pod.is_some() && diagnosis.probe.is_some() && is_unchecked_guess;
    let text = if diagnosis.investigated.is_some() { "Investigate again" } else { "Investigate" };
    let investigate = pod.map(|pod| {
        view! {
            <form method="post" action=links::investigation(&detail.key) class="inline">
                <input type="hidden" name="pod" value=pod />
                <button class:primary=investigates_first>{text}</button>
            </form>
        }
    });
    // A rollback to a working release is safer than a looser probe.
    let is_primary = !investigates_first && diagnosis.rollback.is_none();
    let fix = diagnosis.fix.as_ref().map(|fix| view! { <FixOffer detail diagnosis fix is_primary /> });
    (investigate.is_some() || fix.is_some()).then(|| view! { <div class="cure">{investigate} {fix}</div> }.erased())
}

#[component]
fn FixOffer<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis, fix: &'a Fix, is_primary: bool) -> impl IntoView + use<> {
    let key = &detail.key;
    let class = if is_primary { "primary" } else { "" };
    let button = if detail.access == Access::Edit {
        let label = format!("Review fix: {}", fix.summary.replace('`', ""));
        view! { <ReviewButton key changes=&fix.changes text="Review fix" label class /> }.erased()
    } else {
        view! { <PatchLink key remedy=Remedy::cure(diagnosis) name=diagnosis.cause.slug() /> }.erased()
    };
    let proof = match diagnosis.investigated.as_ref().map(|origin| &origin.pod).filter(|_| fix.verified) {
        Some(pod) if fix.changes.iter().all(health::Change::brings_tcp_check) => {
            view! { <span class="state calm">{format!("port is open on {pod}")}</span> }.erased()
        }
        Some(pod) => view! { <span class="state good">{format!("verified on {pod}")}</span> }.erased(),
        None => view! { <span class="aside">"not verified"</span> }.erased(),
    };
    view! {
        <p>
            <Prose text=&fix.summary />
            " "
            {proof}
        </p>
        {button}
    }
    .erased()
}

/// Links to the log from before the last exit, for the causes that the program's own output is likely to explain.
#[component]
fn LastLogLink<'a>(detail: &'a Detail, diagnosis: &'a Diagnosis) -> impl IntoView + use<> {
    let is_unquoted = !diagnosis.clues.iter().any(|clue| clue.source.is_log());
    let name = diagnosis.container.as_ref().filter(|_| diagnosis.cause.traits().last_log_explains && is_unquoted)?;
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
            <a href=url>"Open the log from before its last exit"</a>
        </p>
    })
}
