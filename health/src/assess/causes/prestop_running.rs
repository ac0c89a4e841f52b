//! A deleted pod is still there, and its preStop hook has no known length.

use super::case::Case;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::template::Relay;
use crate::model::workload::Strategy;
use crate::text::words;
use crate::time::Clock;
use crate::timing::hook_length;
use crate::{Evidence, Field, Kind, ObservedPod};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "prestop-running",
    seen_when: "A deleted pod with a preStop hook of unknown length is still there after 60 s",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

/// A hook gets this many seconds, after its known sleeps, before it is reported.
const TOLERANCE_SECONDS: i64 = 60;

pub(super) fn diagnose(evidence: &Evidence<'_>, observed: &ObservedPod<'_>, clock: &Clock) -> Vec<Diagnosis> {
    let pod = observed.pod;
    // Knative's own hook is meant to wait for open requests.
    if pod.deletion_deadline.is_none() || pod.template.container(Relay::QueueProxy.container()).is_some() {
        return Vec::new();
    }
    observed.subjects().filter_map(|subject| of_container(&Case::new(evidence, subject, clock))).collect()
}

fn of_container(case: &Case<'_>) -> Option<Diagnosis> {
    let pod = case.pod();
    let hook = hook_length(case.subject.container.setting(Field::PreStop)?.handler());
    let (began, grace) = pod.deletion()?;
    let until = began + grace;
    let has_failed = case.subject.last_event(Signal::PreStopFailed).is_some_and(|event| event.last >= began);
    let tolerated = hook.least.saturating_add(TOLERANCE_SECONDS);
    let may_run = !hook.exact && !has_failed && pod.is_running(case.name());
    if !may_run || case.clock.is_before(began + tolerated) || !case.clock.is_before(until) {
        return None;
    }
    let name = words::code(&pod.name);
    let happens = format!("The pod {name} has been stopping for over {}.", words::seconds(tolerated));
    let runs = format!("{} has probably not ended. It runs {}.", case.the(Field::PreStop), case.action(Field::PreStop));
    let limit = format!("The kubelet waits for it until {until}.");
    let sentences = [&*happens, &runs, &limit, held_up(case)];
    let diagnosis =
        Diagnosis::new(Cause::PrestopRunning, Certainty::Likely, "A pod waits in its preStop hook", &sentences);
    let evidence = format!(
        "{} was deleted at {began}, with a grace period of {}. Kubernetes does not report when a hook ends.",
        pod.name,
        words::age(grace)
    );
    let advice =
        "Find out what the hook waits for, and give it a time limit. A change to the hook reaches only new pods.";
    Some(Diagnosis {
        until: Some(until),
        ..diagnosis.about(case.name()).since(began).advising(advice).citing([evidence])
    })
}

fn held_up(case: &Case<'_>) -> &'static str {
    match case.workload.strategy {
        Strategy::Recreate if case.subject.observed.outdated => "No new pod is made until this pod is gone.",
        _ if case.workload.key.kind == Kind::StatefulSet => "Its replacement is not made until this pod is gone.",
        _ if case.evidence.is_short_of_pods() => "The workload has too few pods meanwhile.",
        _ => "The pod keeps its resources, and a drain of its node waits for it.",
    }
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let mut scene = Scene::of(&waiting_in_hook());
    scene.workload.key.kind = Kind::StatefulSet;
    vec![Example::of_scene("a hook that waits for a quorum", scene)]
}
