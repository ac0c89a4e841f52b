//! Why a workload is unwell, and what in its settings will hurt.

use health::rules::{self, Finding, Waived};
use health::text::words;
use health::view::review::Remedy;
use health::view::{Access, Detail};
use health::{Cause, Diagnosis, Field, Health, Time, redact};
use leptos::prelude::*;

use crate::findings::finding;
use crate::links;
use crate::pages::parts::{age, command_block, review_button};

pub fn diagnoses(detail: &Detail, now: Time) -> Option<AnyView> {
    let cards = detail.diagnoses.iter().map(|it| diagnosis(detail, it, now)).collect_view();
    (!detail.diagnoses.is_empty())
        .then(|| view! { <div id="diagnoses" role="region" aria-label="Diagnoses">{cards}</div> }.into_any())
}

fn diagnosis(detail: &Detail, diagnosis: &Diagnosis, now: Time) -> AnyView {
    let class = if detail.health == Health::Failing { "callout diagnosis bad" } else { "callout diagnosis risk" };
    let countdown = diagnosis.until.map(|until| {
        view! { <p>"SIGKILL in " <time datetime=until.to_string() data-until=until.0>{words::age(until - now)}</time> "."</p> }
    });
    let rollback = diagnosis.rollback.as_ref().map(|command| command_block(command, command));
    let cure = diagnosis.cure.as_ref().map(|cure| {
        // With a working release to go back to, loosening the probe is not the first thing to press.
        let look = if diagnosis.rollback.is_some() { "" } else { "primary" };
        let button = (detail.access == Access::Edit).then(|| {
            review_button(&detail.key, &cure.changes, "Review fix", format!("Review fix: {}", cure.summary), look)
        });
        let button = button.unwrap_or_else(|| patch_link(detail, &Remedy::cure(diagnosis), diagnosis.cause.slug()));
        view! { <div class="cure"><p>{cure.summary.clone()}</p>{button}</div> }
    });
    let evidence = diagnosis.evidence.iter().map(|line| view! { <li>{line.clone()}</li> }).collect_view();
    view! {
        <div id=format!("diagnosis-{}-{}", diagnosis.cause.slug(), diagnosis.container.as_deref().unwrap_or_default()) class=class>
            <p class="sentence">{diagnosis.summary.clone()}</p>
            {countdown}
            {rollback}
            <details>
                <summary>"Evidence" <span class="aside">{format!(" · {} · {}", diagnosis.cause.slug(), words::count(diagnosis.pods, "pod"))}</span></summary>
                <ul>{evidence}</ul>
            </details>
            {last_log(detail, diagnosis)}
            {cure}
        </div>
    }
    .into_any()
}

/// Where the program's own last words are the next thing to read.
fn last_log(detail: &Detail, diagnosis: &Diagnosis) -> Option<AnyView> {
    let causes = [Cause::ProcessExited, Cause::OutOfMemory, Cause::PoststartFailed, Cause::KilledWhileStarting];
    let name = diagnosis.container.as_ref().filter(|_| causes.contains(&diagnosis.cause))?;
    let mut containers = detail.pods.iter().flat_map(|pod| pod.containers.iter().map(move |it| (pod, it)));
    let (pod, container) = containers.find(|(_, it)| it.name == *name && it.last_exit.is_some())?;
    // Until it runs again, the run that ended is still the current one.
    let url = links::logs(&detail.key, &pod.name, name, container.running_since.is_some());
    Some(view! { <p><a href=url>"Read the log of its last run"</a></p> }.into_any())
}

pub fn findings(detail: &Detail) -> Option<AnyView> {
    let open = detail.findings.findings.iter().map(|it| {
        let fix = it.fix.as_ref().filter(|_| detail.access == Access::Edit).map(|fix| {
            review_button(&detail.key, &fix.changes, "Review fix", format!("Review fix for {}", it.rule), "quiet")
        });
        let fix = fix.or_else(|| has_fix(detail, it).then(|| patch_link(detail, &Remedy::fix(it), &it.rule)));
        finding(it, view! { {place(detail, it)} {explanation(it)} }.into_any(), fix.into_any())
    });
    let waived = detail.findings.waived.iter().map(|Waived { finding, reason }| {
        let reason = if reason.is_empty() { "No reason was given." } else { reason };
        view! { <li><span class="state idle">"waived"</span><div><code class="rule">{finding.rule.clone()}</code> {place(detail, finding)} " " {reason.to_owned()}</div></li> }.into_any()
    });
    let lines: Vec<AnyView> = open.chain(waived).collect();
    (!lines.is_empty()).then(|| view! { <section id="findings" aria-label="Findings"><h2>"Findings"</h2><ul class="findings">{lines}</ul></section> }.into_any())
}

/// Which container a finding is about, where there is a choice.
fn place(detail: &Detail, finding: &Finding) -> Option<AnyView> {
    let name = finding.container.as_ref().filter(|_| detail.containers.len() > 1)?;
    Some(view! { " " <span class="tag">{format!("container {name}")}</span> }.into_any())
}

/// A fix that holds a credential is withheld from those who may not see it, but can be had as a redacted patch.
fn has_fix(detail: &Detail, finding: &Finding) -> bool {
    let container = detail.containers.iter().find(|it| Some(&it.name) == finding.container.as_ref());
    let mut settings = Field::OF_CONTAINER.into_iter().filter_map(|field| container?.setting(field));
    let fixable = rules::rule(&finding.rule).is_some_and(|rule| rule.fix.is_some())
        && detail.key.kind.facts().immutable.is_none();
    finding.fix.is_some() || (fixable && settings.any(|setting| setting.json().contains(redact::MASK)))
}

fn patch_link(detail: &Detail, remedy: &Remedy, name: &str) -> AnyView {
    view! { <a href=links::patch(&detail.key, remedy) aria-label=format!("Get the patch for {name}")>"Get the patch"</a> }.into_any()
}

pub fn reverted(detail: &Detail, now: Time) -> Option<AnyView> {
    let lines = detail
        .reverted
        .iter()
        .map(|it| view! { <p>{it.summary.clone()} " It was applied " {age(it.applied_at, now)} " ago."</p> });
    let advice = detail
        .managed_by
        .map(|it| format!("{} manages this workload, so make the change in the repository.", it.name()));
    (!detail.reverted.is_empty()).then(|| {
        view! { <div id="reverted" class="callout risk">{lines.collect_view()} <p>{advice} " " <a href=links::patch_of_edit(&detail.key, links::RECENT_EDITS)>"Get the patch for these edits"</a></p></div> }.into_any()
    })
}

fn explanation(finding: &Finding) -> Option<AnyView> {
    let rule = rules::rule(&finding.rule)?;
    // The manual's Markdown has no markup but code spans.
    let spans = rule.explanation.split('`').enumerate().map(|(place, text)| match place % 2 {
        0 => text.into_any(),
        _ => view! { <code>{text}</code> }.into_any(),
    });
    Some(
        view! {
            <details>
                <summary>"Why"</summary>
                <p>{spans.collect_view()}</p>
                <p>"To waive it, annotate the workload with " <code>{format!("{}{}: your reason", health::model::waiver::Waiver::PREFIX, rule.name)}</code> "."</p>
            </details>
        }
        .into_any(),
    )
}
