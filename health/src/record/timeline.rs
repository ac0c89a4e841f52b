//! Lists what has happened to a workload's pods, newest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rollouts::{self, Rollout, Sourced};
use crate::model::event::Signal;
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;
use crate::{Event, Evidence, ObservedPod, Template, Time, redact};

const LIMIT: usize = 50;
const TEXT_LIMIT: usize = 300;

/// One thing that happened, perhaps many times and to many pods.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    /// The latest time at which it happened.
    pub at: Time,
    pub first: Time,
    pub kind: MomentKind,
    /// The pod in which it last happened, or `null` if it happened to the workload itself.
    pub pod: Option<String>,
    pub container: Option<String>,
    /// A description of what happened, with credentials redacted.
    pub text: String,
    /// The number of times that it happened. This is a lower bound, because the kubelet throttles repeated events.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum MomentKind {
    /// A container exited, and has been or will be restarted.
    Restart,
    HookFailed,
    Kill,
    ProbeFailed,
    Warning,
    Rollout,
}

pub fn timeline(evidence: &Evidence<'_>) -> Vec<Moment> {
    let of_deleted = evidence.deleted.iter().flat_map(|deleted| match (&deleted.last_state, deleted.trouble) {
        // The last state has the events that arrived after the deletion too.
        (Some(observed), _) => of_pod(observed).collect(),
        (None, trouble) => trouble.map(|past| past.moments.clone()).unwrap_or_default(),
    });
    let of_pods = evidence.pods().iter().flat_map(of_pod).chain(of_deleted);
    let of_workload = evidence.events.iter().filter_map(|event| of_event(event, None, evidence.template_of(event)));
    let mut merged = BTreeMap::<_, Moment>::new();
    for moment in of_pods.chain(of_workload) {
        let key = (moment.kind, moment.container.clone(), likeness(&moment));
        let moment = match merged.remove(&key) {
            Some(known) => {
                let first = known.first.min(moment.first);
                let count = known.count.saturating_add(moment.count);
                Moment { first, count, ..std::cmp::max_by(known, moment, |a, b| (a.at, &a.pod).cmp(&(b.at, &b.pod))) }
            }
            None => moment,
        };
        merged.insert(key, moment);
    }
    newest(merged.into_values().chain(rollouts::of_workload(evidence).into_iter().map(of_rollout)).collect(), LIMIT)
}

pub(super) fn of_pod<'a>(observed: &'a ObservedPod<'_>) -> impl Iterator<Item = Moment> + 'a {
    let pod = observed.pod;
    let events = observed.events.iter().filter_map(move |event| of_event(event, Some(observed), &pod.template));
    let exits = pod.statuses.iter().flat_map(move |status| {
        let remembered = observed.memory.into_iter().flat_map(|memory| memory.exits(pod, &status.name));
        remembered.chain(status.previous_exit.as_deref()).filter_map(move |exit| of_exit(exit, status, observed))
    });
    events.chain(exits)
}

pub(super) fn newest(mut moments: Vec<Moment>, limit: usize) -> Vec<Moment> {
    moments.sort_by_key(|moment| (Reverse(moment.at), moment.kind));
    moments.truncate(limit);
    moments.shrink_to_fit();
    moments
}

/// Returns the text without the words that differ between pods or instances: addresses, ids and generated names.
fn likeness(moment: &Moment) -> String {
    let is_particular = |word: &&str| word.len() > 8 && word.bytes().any(|byte| byte.is_ascii_digit());
    moment.text.split(' ').filter(|word| !is_particular(word)).collect()
}

fn of_event(event: &Event, observed: Option<&ObservedPod<'_>>, template: &Template) -> Option<Moment> {
    let said = || redact::event(event, template);
    let with_output = |heading: String| if event.text.is_empty() { heading } else { format!("{heading}: {}", said()) };
    let (kind, text) = match event.signal {
        Signal::ProbeFailed(_) | Signal::ProbeErrored(_) => (MomentKind::ProbeFailed, with_output(event.heading())),
        Signal::Condemned(kind) => (MomentKind::Kill, format!("Killed because its {} failed", kind.field().label())),
        // The routine event that follows a failed postStart would count it twice.
        Signal::PostStartFailed if event.warning => (MomentKind::HookFailed, "The postStart hook failed".to_owned()),
        Signal::PreStopFailed => (MomentKind::HookFailed, "The preStop hook failed".to_owned()),
        Signal::Other => (MomentKind::Warning, with_output(event.reason.clone())),
        Signal::PostStartFailed | Signal::Stopping | Signal::Started => return None,
    };
    Some(Moment {
        at: event.last,
        first: event.first,
        kind,
        pod: observed.map(|observed| observed.pod.name.clone()),
        container: event.container.clone(),
        text: words::shorten_middle(&text, TEXT_LIMIT),
        count: event.count,
    })
}

fn of_exit(exit: &Exit, status: &ContainerStatus, observed: &ObservedPod<'_>) -> Option<Moment> {
    let at = exit.finished?;
    let text = if exit.is_out_of_memory() {
        "Ran out of memory".to_owned()
    } else {
        format!("Exited with code {}", exit.code)
    };
    let pod = Some(observed.pod.name.clone());
    let container = Some(status.name.clone());
    Some(Moment { at, first: at, kind: MomentKind::Restart, pod, container, text, count: 1 })
}

fn of_rollout(Sourced { rollout: Rollout { at, revision }, made, revision_name }: Sourced<'_>) -> Moment {
    let text = match (made, revision_name.or(revision.map(|number| number.to_string()))) {
        (Some((kind, name)), Some(revision)) => {
            format!("Revision {revision} began to roll out, as {} {name}", kind.name())
        }
        (Some((kind, name)), None) => format!("A rollout began, as {} {name}", kind.name()),
        (None, _) => "The oldest pod of the current revision was made".to_owned(),
    };
    Moment { at, first: at, kind: MomentKind::Rollout, pod: None, container: None, text, count: 1 }
}
