//! All that is known of one workload.

use std::sync::Arc;

use super::ObservedContainer;
use super::checks::ProbeInvestigation;
use super::deleted::ObservedDeletion;
use super::directory::Directory;
use super::readings::Readings;
use crate::model::event::Signal;
use crate::model::retired::Retired;
use crate::model::workload::OwnerFailure;
use crate::rules;
use crate::rules::drain::ProxyExit;
use crate::{ClusterFlags, Event, Kind, Pod, PodMemory, Seconds, Service, Time, Workload};

#[derive(Clone, Debug)]
pub struct Evidence<'a> {
    pub workload: &'a Workload,
    /// The number of pods that the workload wants. For a CronJob, it is the number that its Jobs want.
    pub wanted: u32,
    /// The pods of the workload. This is `None` while they load, or if there is no permission to read them.
    pub pods: Option<Vec<ObservedPod<'a>>>,
    /// The time since which the workload has had too few pods. It is set only if the workload had enough before.
    pub short_since: Option<Time>,
    /// The start of the failure that the workload was in at its last assessment.
    pub failing_since: Option<Time>,
    /// The ReplicaSets or Jobs of the workload, without their templates. It leaves out those in `retired`.
    pub pod_owners: Vec<&'a Workload>,
    pub retired: Vec<&'a Retired>,
    /// Events about the workload itself and about its ReplicaSets or Jobs.
    pub events: Vec<&'a Event>,
    /// What is remembered of the workload's deleted pods.
    pub deleted: Vec<ObservedDeletion<'a>>,
    /// The `FailedPreStopHook` events of the workload's pods that were deleted before probescope saw them.
    pub failed_hooks_of_unseen: Vec<&'a Event>,
    /// The checks of the investigations of this failure, oldest first.
    pub investigations: Vec<&'a ProbeInvestigation>,
    /// Whether a diagnosis may name who asked for an investigation.
    pub may_name_users: bool,
    /// Whether a diagnosis may quote the body of an answer. That is only for a caller who could have sent the request.
    pub may_quote_bodies: bool,
    /// The logs and metrics that were read because of this failure.
    pub readings: &'a Readings,
    /// Whether a diagnosis may use a log or a termination message.
    pub may_read_logs: bool,
    /// Without it, a diagnosis says nothing of other workloads.
    pub directory: Option<Arc<dyn Directory + 'a>>,
    /// The Services that send traffic to the workload. This is `None` if the Services cannot be read.
    pub services: Option<Vec<&'a Service>>,
    /// The whole policy, also the parts about other workloads.
    pub policy: &'a rules::Policy,
    /// The flags with which a command in a diagnosis names the cluster.
    pub cluster_flags: &'a ClusterFlags,
    /// Remarks about the manifest, if the workload was read from one.
    pub remarks: Option<&'a rules::Remarks>,
}

#[derive(Clone, Copy, Debug)]
pub struct ObservedPod<'a> {
    pub pod: &'a Pod,
    pub events: &'a [Event],
    /// Whether the pod was created from an older template.
    pub outdated: bool,
    pub memory: Option<&'a PodMemory>,
}

impl<'a> Evidence<'a> {
    /// Creates evidence that holds only a workload and its pods.
    pub fn new(workload: &'a Workload, pods: Option<Vec<ObservedPod<'a>>>) -> Self {
        Self {
            workload,
            wanted: workload.wanted,
            pods,
            short_since: None,
            failing_since: None,
            pod_owners: Vec::new(),
            retired: Vec::new(),
            events: Vec::new(),
            deleted: Vec::new(),
            failed_hooks_of_unseen: Vec::new(),
            investigations: Vec::new(),
            may_name_users: true,
            may_quote_bodies: false,
            readings: Readings::NONE,
            may_read_logs: false,
            directory: None,
            services: None,
            policy: rules::Policy::NONE,
            cluster_flags: ClusterFlags::NONE,
            remarks: None,
        }
    }

    pub fn pods(&self) -> &[ObservedPod<'a>] {
        self.pods.as_deref().unwrap_or_default()
    }

    pub(crate) fn count(&self, counts: impl Fn(&ObservedPod<'a>) -> bool) -> u32 {
        u32::try_from(self.pods().iter().filter(|observed| counts(observed)).count()).unwrap_or(u32::MAX)
    }

    /// Returns the number of serving pods. If the pods are not known, it uses the controller's count.
    pub(crate) fn serving(&self) -> u32 {
        if self.pods.is_some() { self.count(|observed| observed.pod.is_serving()) } else { self.workload.status.ready }
    }

    /// Returns an upper bound, in seconds, for the slowest start of `container` seen on the current template.
    pub(crate) fn started_within(&self, container: &str) -> Option<Seconds> {
        self.on_current_template(container).filter_map(|subject| subject.started_within()).max()
    }

    /// Returns the most seconds that `container` needed to answer the probe that guards its start.
    fn measured_start(&self, container: &str) -> Option<Seconds> {
        self.on_current_template(container).filter_map(|subject| subject.measured_start()).max()
    }

    fn on_current_template(&self, container: &str) -> impl Iterator<Item = ObservedContainer<'_>> {
        let subjects = self.pods().iter().filter(|observed| !observed.outdated).flat_map(ObservedPod::containers);
        subjects.filter(move |subject| subject.container.name == container)
    }

    /// Returns the template of the workload, ReplicaSet or Job that one of [`Evidence::events`] is about.
    pub(crate) fn template_of(&self, event: &Event) -> &crate::Template {
        &self.pod_owners.iter().find(|pod_owner| pod_owner.uid == event.subject_uid).unwrap_or(&self.workload).template
    }

    pub fn for_rules(&self) -> rules::RuleInput {
        let containers = self.workload.template.containers.iter();
        let measured_starts =
            containers.filter_map(|container| Some((container.name.clone(), self.measured_start(&container.name)?)));
        // A mesh injects its proxy into the pods only.
        let newest = self.pods().iter().max_by_key(|observed| (!observed.outdated, observed.pod.created));
        let subject = rules::RuleInput {
            policy: self.policy.for_workload(self.workload),
            remarks: self.remarks.cloned().unwrap_or_default(),
            measured_starts: measured_starts.collect(),
            measured_stops: self.measured_stops(),
            // A webhook adds the readiness gate of a load balancer to the pods only.
            has_external_balancer: self.workload.template.has_balancer_gate()
                || self.pods().iter().any(|observed| observed.pod.template.has_balancer_gate()),
            proxy_exit: ProxyExit::of(newest.map_or(&self.workload.template, |observed| &observed.pod.template)),
            ..rules::RuleInput::of(self.workload)
        };
        match &self.services {
            Some(services) => subject.behind(services),
            None => subject,
        }
    }

    /// Returns whether the current template has all the wanted pods, so that older pods no longer matter.
    pub(crate) fn has_replaced_outdated(&self) -> bool {
        self.count(|observed| !observed.outdated && observed.pod.is_serving()) >= self.wanted
    }

    /// Returns the failure that the workload's controller reports, and the workload or Job that it is about. Of a
    /// CronJob's Jobs, only the last one that has ended counts.
    pub(crate) fn owner_failure(&self) -> Option<(&'a Workload, &'a OwnerFailure)> {
        let ended = self.pod_owners.iter().copied().filter(|job| job.key.kind == Kind::Job && job.wanted == 0);
        let last_job = ended.max_by_key(|job| (job.created, &job.key));
        [self.workload].into_iter().chain(last_job).find_map(|owner| Some((owner, owner.status.failure.as_deref()?)))
    }

    /// Returns the newest `FailedPreStopHook` event of any pod of the workload.
    pub fn last_failed_hook(&self) -> Option<&'a Event> {
        let events = self.pods().iter().chain(self.just_deleted()).flat_map(|observed| observed.events);
        let failed = events.chain(self.failed_hooks_of_unseen.iter().copied());
        failed.filter(|event| event.signal == Signal::PreStopFailed).max_by_key(|event| event.last)
    }

    pub fn is_short_of_pods(&self) -> bool {
        self.pods.is_some() && self.count(|observed| observed.pod.is_active()) < self.wanted
    }
}

impl ObservedPod<'_> {
    pub fn deletion_began(&self) -> Option<Time> {
        Some(self.memory?.deletion()?.began)
    }

    pub(crate) fn containers(&self) -> impl Iterator<Item = ObservedContainer<'_>> {
        let containers = self.pod.template.containers.iter();
        containers.map(|container| ObservedContainer {
            observed: self,
            container,
            status: self.pod.status(&container.name),
        })
    }
}
