//! Collects what a drill sees: the result of each request, and the steps of the pod's stop.

use serde::Serialize;

use crate::model::event::Signal;
use crate::record::stops::{ContainerStop, Ending};
use crate::rules::{RuleInput, drain};
use crate::timing::{HookLength, hook_length};
use crate::{Evidence, Field, Pod, Seconds, Time};

/// A drill ends when no request has failed for this many seconds after its last step.
const QUIET_SECONDS: f64 = 5.0;
/// If requests go on failing, the drill ends this many seconds after its last step.
const MAX_TAIL_SECONDS: f64 = 120.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub sent_at: f64,
    /// Whether the request could use a connection that an earlier one had opened.
    pub is_kept_alive: bool,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Fault {
    Refused,
    /// The connection was reset or closed before the whole answer came.
    Reset,
    Timeout,
    /// It holds a status of 400 or more.
    Status(u16),
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Moment {
    pub at: f64,
    pub kind: MomentKind,
    pub text: String,
    /// Whether the time is worked out, and not seen.
    pub estimated: bool,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MomentKind {
    Eviction,
    EndpointRemoved,
    Hook,
    Signal,
    RequestFailed,
    Exit,
    ReplacementReady,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub pod: String,
    uid: String,
    /// The container that serves. The name is empty if that is not known.
    pub(super) container: String,
    /// The preStop hook of the container that serves.
    hook: Option<HookLength>,
    /// The uids of the workload's pods before the eviction.
    earlier_pods: Vec<String>,
    evicted: Time,
    pub requests: Vec<Request>,
    pub endpoint_removed: Option<f64>,
    /// When the kubelet's `Killing` event was seen. The hook starts with it.
    kubelet_began: Option<f64>,
    /// When the pod was seen to be gone, and how its container stopped.
    gone: Option<(f64, Option<ContainerStop>)>,
    replacement: Option<(f64, String)>,
}

impl Fault {
    pub fn describe(&self) -> String {
        match self {
            Fault::Refused => "connection refused".to_owned(),
            Fault::Reset => "connection reset".to_owned(),
            Fault::Timeout => "timeout".to_owned(),
            Fault::Status(status) => format!("status {status}"),
            Fault::Other(text) => text.clone(),
        }
    }
}

impl Record {
    /// Begins the record of a drill that evicts `pod` at the cluster's time `now`.
    pub fn new(evidence: &Evidence<'_>, subject: &RuleInput, pod: &Pod, now: Time) -> Record {
        // Requests begin to fail when the first of the containers that they need has stopped.
        let first_to_stop = drain::serving(subject).into_iter().min_by_key(|container| drain::current(container));
        let name = first_to_stop.map(|container| container.name.clone()).unwrap_or_default();
        let hook = pod.template.container(&name).and_then(|container| container.setting(Field::PreStop));
        Record {
            pod: pod.name.clone(),
            uid: pod.uid.clone(),
            hook: hook.map(|hook| hook_length(hook.handler())),
            container: name,
            earlier_pods: evidence.pods().iter().map(|observed| observed.pod.uid.clone()).collect(),
            evicted: now,
            requests: Vec::new(),
            endpoint_removed: None,
            kubelet_began: None,
            gone: None,
            replacement: None,
        }
    }

    /// Notes the steps that `evidence` shows for the first time.
    pub fn observe(&mut self, evidence: &Evidence<'_>, at: f64) {
        if evidence.pods.is_none() {
            return;
        }
        let evicted = evidence.pods().iter().find(|observed| observed.pod.uid == self.uid);
        let mut events = evicted.into_iter().flat_map(|observed| observed.events);
        // An earlier stop of the container has left the same event.
        if events.any(|event| event.signal == Signal::Stopping && event.last + Seconds(2) >= self.evicted) {
            self.kubelet_began.get_or_insert(at);
        }
        if evicted.is_none() && self.gone.is_none() {
            let stop = evidence
                .stops()
                .into_iter()
                .rfind(|stop| stop.pod == self.pod && stop.began + Seconds(2) >= self.evicted);
            let stop = stop.and_then(|stop| stop.containers.iter().find(|stop| stop.name == self.container));
            self.gone = Some((at, stop.cloned()));
        }
        let mut pods = evidence.pods().iter().map(|observed| observed.pod);
        if let Some(new) = pods.find(|pod| pod.is_serving() && !self.earlier_pods.contains(&pod.uid)) {
            self.replacement.get_or_insert((at, new.name.clone()));
        }
    }

    /// Returns whether the old pod is gone, the new one is ready, and requests have stopped failing.
    pub fn is_over(&self, at: f64) -> bool {
        let Some(((gone, _), (ready, _))) = self.gone.as_ref().zip(self.replacement.as_ref()) else { return false };
        let last_step = gone.max(*ready);
        let last_news = self.failures().map(|(request, _)| request.sent_at).fold(last_step, f64::max);
        at >= (last_news + QUIET_SECONDS).min(last_step + MAX_TAIL_SECONDS)
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Request, &Fault)> {
        self.requests.iter().filter_map(|request| Some((request, request.fault.as_ref()?)))
    }

    /// Returns when the stop signal was due. That is not known after a hook of unknown length.
    pub(super) fn signal_at(&self) -> Option<f64> {
        let without_hook = (!self.container.is_empty()).then_some(Seconds::ZERO);
        let length = self.hook.map_or(without_hook, |hook| hook.exact.then_some(hook.least))?;
        Some(self.kubelet_began.unwrap_or(0.0) + length.as_f64())
    }

    /// Returns about when the container exited. The kubelet reports that time late, and in whole seconds.
    pub(super) fn exit_at(&self) -> Option<f64> {
        let (gone, stop) = self.gone.as_ref()?;
        let seconds = stop.as_ref().and_then(|stop| stop.seconds).map_or(*gone, Seconds::as_f64);
        Some(seconds.max(self.signal_at().or(self.kubelet_began).unwrap_or(0.0)).min(*gone))
    }

    pub(super) fn replacement_ready_at(&self) -> Option<f64> {
        self.replacement.as_ref().map(|(at, _)| *at)
    }

    pub(super) fn was_killed(&self) -> bool {
        self.gone.iter().flat_map(|(_, stop)| stop).any(|stop| stop.ending == Ending::Killed)
    }

    /// Returns the steps and the failed requests, in order.
    pub fn moments(&self, now: f64) -> Vec<Moment> {
        let mut moments = self.steps(now);
        moments.extend(self.failures().map(|(request, fault)| {
            let connection = if request.is_kept_alive { "with keep-alive" } else { "on a new connection" };
            moment(request.sent_at, MomentKind::RequestFailed, format!("{}, {connection}", fault.describe()), false)
        }));
        moments.sort_by(|one, other| one.at.total_cmp(&other.at).then(one.kind.cmp(&other.kind)));
        moments
    }

    /// Returns the steps that are known by the time `now`.
    pub fn steps(&self, now: f64) -> Vec<Moment> {
        let container = &self.container;
        let mut moments = vec![moment(0.0, MomentKind::Eviction, format!("{} is evicted", self.pod), false)];
        let removed = "It leaves the Service's endpoints";
        moments
            .extend(self.endpoint_removed.map(|at| moment(at, MomentKind::EndpointRemoved, removed.to_owned(), false)));
        let hook_at = self.kubelet_began.or(self.gone.as_ref().map(|_| 0.0));
        moments.extend(self.hook.zip(hook_at).map(|(_, at)| {
            moment(
                at,
                MomentKind::Hook,
                format!("The preStop hook of {container} starts"),
                self.kubelet_began.is_none(),
            )
        }));
        let signal_at = hook_at.and(self.signal_at()).filter(|at| *at <= self.exit_at().unwrap_or(now));
        moments.extend(
            signal_at.map(|at| moment(at, MomentKind::Signal, format!("{container} gets the stop signal"), true)),
        );
        let exit = match self.gone.as_ref().and_then(|(_, stop)| stop.as_ref()?.exit_code) {
            _ if self.was_killed() => format!("{container} is killed at the end of the grace period"),
            Some(code) => format!("{container} exits with code {code}"),
            None => "The pod is gone".to_owned(),
        };
        moments.extend(self.exit_at().map(|at| moment(at, MomentKind::Exit, exit, true)));
        let ready = self.replacement.iter();
        moments.extend(
            ready.map(|(at, name)| moment(*at, MomentKind::ReplacementReady, format!("{name} is ready"), false)),
        );
        moments
    }
}

fn moment(at: f64, kind: MomentKind, text: String, estimated: bool) -> Moment {
    Moment { at: (at * 100.0).round() / 100.0, kind, text, estimated }
}
