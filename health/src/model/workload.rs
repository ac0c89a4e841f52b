//! A workload is an object that holds a pod template.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::labels::Labels;
use crate::model::owner::Origin;
use crate::model::waiver::Waiver;
use crate::model::writer::Writer;
use crate::{Field, Kind, Setting, Template, Time};

/// The namespace, kind and name that identify a workload within a cluster.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Key {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

impl Key {
    /// Returns the object's name, without the kind that the name of an unknown controller starts with.
    pub fn own_name(&self) -> &str {
        match self.kind {
            Kind::Controller => self.name.split_once(':').map_or(&self.name, |(_, own)| own),
            _ => &self.name,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub key: Key,
    /// The place where a custom kind is stored. This is `None` for a built-in kind, which is its own source.
    pub origin: Option<Box<Origin>>,
    /// The uid of [`Workload::source`]. `generation` also comes from that object.
    pub uid: String,
    pub created: Time,
    pub generation: i64,
    pub owner: Option<Owner>,
    /// An owner that does not mark itself as the controller, if there is no controller. Some operators never do.
    pub unmarked_owner: Option<Box<Owner>>,
    pub managed_by: Option<Manager>,
    /// The field managers of [`Workload::source`]. Only the index reads them, with [`crate::parse::writers`].
    pub writers: Box<[Writer]>,
    pub template: Arc<Template>,
    /// A hash of the whole pod template, including env. It differs exactly when a controller would replace pods.
    pub template_hash: u64,
    /// The labels of the pod template, which are the labels that a Service selects.
    pub labels: Labels,
    /// The workload's own waivers, followed by those of its pod template.
    pub waivers: Vec<Waiver>,
    pub progress_deadline: Option<Setting>,
    /// The `maxUnavailable` of a rolling update. It is set only for a kind that has [`Kind::strategy_key`].
    pub max_unavailable: Option<Setting>,
    /// The number of pods that the workload wants now. For a CronJob it is 0, because its Jobs want the pods.
    pub wanted: u32,
    pub strategy: Strategy,
    /// The number in the name of a StatefulSet's first pod. The partition is counted from this number.
    pub first_ordinal: u32,
    pub status: ControllerStatus,
}

/// The controller of an object.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Owner {
    /// The kind of the controller, or `None` for a kind that probescope does not list.
    pub kind: Option<Kind>,
    pub kind_name: String,
    pub name: String,
}

impl Owner {
    /// Returns the name in the owner's [`Key`]. Unknown controllers of two kinds can have the same name.
    pub fn row_name(&self) -> String {
        match self.kind {
            Some(Kind::Controller) => format!("{}:{}", self.kind_name, self.name),
            _ => self.name.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Manager {
    Helm,
    ArgoCd,
    Flux,
}

impl Manager {
    pub const fn name(self) -> &'static str {
        match self {
            Manager::Helm => "Helm",
            Manager::ArgoCd => "Argo CD",
            Manager::Flux => "Flux",
        }
    }
}

/// The way in which running pods are replaced when the template changes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Strategy {
    /// At most `unavailable` of the wanted pods are down at once.
    Rolling {
        unavailable: u32,
    },
    /// Pods are replaced from the highest ordinal down to `partition`. If `ordered`, an unready pod blocks the rollout.
    Ordinal {
        unavailable: u32,
        partition: u32,
        ordered: bool,
    },
    Recreate,
    /// The change creates a revision beside the old one, and traffic moves when the new revision is ready.
    NewRevision,
    /// The rollout runs in canary or blue-green steps, which may wait to be promoted.
    Stepped,
    Paused,
    /// Only pods that are created later get the change.
    OnDelete,
    FutureJobs,
    Immutable,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ControllerStatus {
    /// Whether the controller has seen the latest spec.
    pub(crate) current: bool,
    pub(crate) ready: u32,
    /// The value of [`crate::Pod::revision`] on an up-to-date pod, where the controller publishes one.
    pub(crate) revision: Option<String>,
    /// The revision number under which a ReplicaSet was made.
    pub(crate) first_revision: Option<i64>,
    /// Whether the controller counts every pod as up to date.
    pub(crate) all_updated: bool,
    pub(crate) deadline_exceeded: bool,
    /// The reason why the controller cannot create pods.
    pub create_failure: Option<String>,
    pub(crate) failure: Option<Box<OwnerFailure>>,
}

/// A failure that a controller reports in its object's status. It can outlast the pods that showed the fault.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OwnerFailure {
    pub(crate) what: Failed,
    /// The reason and the message, as the controller gives them. They are redacted.
    pub(crate) reason: String,
    pub(crate) message: String,
    pub(crate) since: Option<Time>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Failed {
    /// The newest Knative Revision. If `has_fallback`, an older Revision still gets the traffic.
    Revision {
        has_fallback: bool,
    },
    /// The routing of a Knative Service.
    Route,
    /// OLM's installation of an operator.
    Install,
    /// A rollout that the controller has given up.
    Rollout,
    /// The controller rejects the object's spec.
    Spec,
    Job,
}

impl Workload {
    /// Returns the owner that may undo an edit of the workload.
    pub fn reconciler(&self) -> Option<&Owner> {
        self.owner.as_ref().or(self.unmarked_owner.as_deref())
    }

    /// Returns a stored setting. `container` is ignored for a setting of the pod or the workload.
    pub fn setting(&self, container: Option<&str>, field: Field) -> Option<&Setting> {
        match field {
            Field::Grace => self.template.grace.as_ref(),
            Field::ProgressDeadline => self.progress_deadline.as_ref(),
            Field::MaxUnavailable => self.max_unavailable.as_ref(),
            _ => self.template.container(container?)?.setting(field),
        }
    }
}
