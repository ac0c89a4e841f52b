//! Describes what one caller may list, and restricts the evidence to that.

use std::collections::BTreeMap;

use health::record::deleted::ObservedDeletion;
use health::record::readings::Readings;
use health::{Evidence, Key, Kind, ObservedPod};
use serde::{Deserialize, Serialize};

use super::Resource;

/// The resources that an assessment uses, besides the workload.
pub const EVIDENCE: [Resource; 3] = [Resource::POD, Resource::Event, Resource::Service];
/// A banner names no more namespaces than this.
const NAMED: usize = 3;
const INCOMPLETE: &str = "Your rights are still being checked, so some namespaces may be missing. \
                          To see one now, add ?namespace=NAME to this page's address.";
const UNCONFIRMED: &str = "You have separate rights in many namespaces, so only the rows on this page are live. \
                           Reload the page to update the totals.";

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Resources(u32);

/// What one caller may list.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Visibility {
    pub everywhere: Resources,
    /// The caller's rights in each namespace where they may see a workload.
    pub namespaces: BTreeMap<String, Resources>,
    /// An object that the caller may get by name.
    pub named: Option<Key>,
    /// Whether the caller may list everything that the index holds.
    pub is_whole: bool,
    /// Whether some permissions have not had their turn to be checked. They count as refused.
    pub is_incomplete: bool,
    /// Whether `namespaces` has rights whose review has expired. It may then only choose rows, whose rights must be
    /// confirmed before they are shown.
    pub is_unconfirmed: bool,
    /// Why some access reviews failed. A failed review counts as a refusal.
    pub failure: Option<String>,
}

impl Resources {
    fn bit(resource: Resource) -> u32 {
        match resource {
            Resource::Event => 1,
            Resource::Service => 2,
            Resource::Workload(Kind::Controller) => Self::bit(Resource::POD),
            Resource::Workload(kind) => 4 << kind as u32,
        }
    }

    pub(crate) fn has(self, resource: Resource) -> bool {
        self.0 & Self::bit(resource) != 0
    }

    pub(crate) fn with(self, resource: Resource) -> Self {
        Self(self.0 | Self::bit(resource))
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Resource> {
        Resource::all().filter(move |resource| self.has(*resource))
    }
}

impl FromIterator<Resource> for Resources {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> Self {
        resources.into_iter().fold(Self::default(), Self::with)
    }
}

impl Visibility {
    pub(crate) fn within(&self, namespace: &str) -> Resources {
        Resources(self.everywhere.0 | self.namespaces.get(namespace).map_or(0, |own| own.0))
    }

    /// Returns whether the caller may see the workload `key`. `source` is the object that holds its template.
    pub(crate) fn shows(&self, key: &Key, source: &Key) -> bool {
        let lists = |key: &Key| self.within(&key.namespace).has(Resource::Workload(key.kind));
        (lists(key) && lists(source))
            || (self.named.as_ref() == Some(source) && (key.kind == source.kind || lists(key)))
    }

    /// Removes the evidence that the caller may not list. This happens before the assessment, so that no message can
    /// quote it. Every field is named here, so a new field does not compile until someone decides who may see it.
    pub(crate) fn restrict<'a>(&self, evidence: Evidence<'a>) -> Evidence<'a> {
        let allowed = self.within(&evidence.workload.key.namespace);
        let sees_pods = allowed.has(Resource::POD);
        let sees_events = sees_pods && allowed.has(Resource::Event);
        let restrict_pod = |observed: ObservedPod<'a>| ObservedPod {
            pod: observed.pod,
            outdated: observed.outdated,
            memory: observed.memory,
            events: if sees_events { observed.events } else { &[] },
        };
        let restrict_deleted = |deleted: ObservedDeletion<'a>| ObservedDeletion {
            last_state: deleted.last_state.map(restrict_pod),
            // The record of a pod's trouble quotes its events.
            trouble: deleted.trouble.filter(|_| sees_events),
            stop: deleted.stop,
        };
        Evidence {
            workload: evidence.workload,
            wanted: evidence.wanted,
            pod_owners: evidence.pod_owners,
            retired: evidence.retired,
            policy: evidence.policy,
            cluster_flags: evidence.cluster_flags,
            remarks: evidence.remarks,
            pods: evidence.pods.filter(|_| sees_pods).map(|pods| pods.into_iter().map(restrict_pod).collect()),
            deleted: evidence.deleted.into_iter().filter(|_| sees_pods).map(restrict_deleted).collect(),
            investigations: if sees_pods { evidence.investigations } else { Vec::new() },
            // The name of who changed a workload is read from an Event, so other names follow the same right.
            may_name_users: sees_events,
            may_quote_bodies: evidence.may_quote_bodies,
            readings: if sees_pods { evidence.readings } else { Readings::NONE },
            may_read_logs: evidence.may_read_logs && sees_pods,
            // A directory applies the caller's rights itself, because it looks into other namespaces.
            directory: evidence.directory,
            failed_hooks_of_unseen: if sees_events { evidence.failed_hooks_of_unseen } else { Vec::new() },
            short_since: evidence.short_since.filter(|_| sees_pods),
            failing_since: evidence.failing_since.filter(|_| sees_pods),
            events: if sees_events { evidence.events } else { Vec::new() },
            services: evidence.services.filter(|_| allowed.has(Resource::Service)),
        }
    }

    pub(super) fn gaps(&self) -> impl Iterator<Item = String> {
        let lacking = EVIDENCE.into_iter().filter_map(|resource| {
            // Missing events are reported only if the caller may list pods, because events are never shown without
            // pods.
            let misses = |resources: Resources| {
                !resources.has(resource) && (resource != Resource::Event || resources.has(Resource::POD))
            };
            let places: Vec<&str> =
                self.namespaces.keys().filter(|name| misses(self.within(name))).map(String::as_str).collect();
            let places = match places.len() {
                0 => return None,
                1..=NAMED => places.join(", "),
                many => format!("{many} namespaces"),
            };
            Some(format!("You may not list {} in {places}, so {}.", resource.label(), resource.loss()))
        });
        let failed =
            self.failure.iter().map(|why| format!("Your rights could not be checked, so less is shown: {why}"));
        let notes = [(self.is_incomplete, INCOMPLETE), (self.is_unconfirmed, UNCONFIRMED)];
        let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned());
        failed.chain(notes.chain(lacking.filter(|_| !self.is_incomplete)).filter(|_| self.failure.is_none()))
    }
}
