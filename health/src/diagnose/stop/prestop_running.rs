//! A deleted pod is still there, and its preStop hook has no known length.

use crate::diagnose::facts::Case;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::workload::Strategy;
use crate::text::words;
use crate::timing::hook_length;
use crate::{Field, Kind, Seconds};

/// A hook gets this many seconds, after its known sleeps, before it is reported.
const TOLERANCE: Seconds = Seconds(60);

pub(crate) fn diagnose(case: &Case<'_>) -> Option<Diagnosis> {
    let pod = case.pod();
    // A gatekeeper's own hook is meant to wait for open requests.
    if pod.deletion_deadline.is_none() || pod.template.has_gatekeeper() {
        return None;
    }
    let hook = hook_length(case.subject.container.setting(Field::PreStop)?.handler());
    let (began, grace) = pod.deletion()?;
    let until = began + grace;
    let has_failed = case.subject.last_event(Signal::PreStopFailed).is_some_and(|event| event.last >= began);
    let tolerated = hook.least + TOLERANCE;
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
