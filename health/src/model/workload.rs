//! An object that holds a pod template.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::owner::Origin;
use crate::model::service::Labels;
use crate::model::waiver::Waiver;
use crate::{Field, Kind, Setting, Template, Time};

/// Names a workload within a cluster.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Key {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub key: Key,
    /// `None` for a built-in kind, which is its own source.
    pub origin: Option<Box<Origin>>,
    /// Of [`Workload::source`], as is `generation`.
    pub uid: String,
    pub created: Time,
    pub generation: i64,
    pub owner: Option<Owner>,
    pub managed_by: Option<Manager>,
    pub template: Arc<Template>,
    /// Of the whole pod template, env and all. It differs exactly when a controller would replace pods.
    pub template_hash: u64,
    /// Those of its pod template, which are what a Service selects.
    pub labels: Labels,
    /// Its own, then those of its pod template.
    pub waivers: Vec<Waiver>,
    pub progress_deadline: Option<Setting>,
    /// The pods that it wants now. A CronJob wants none itself: its Jobs do.
    pub wanted: u32,
    pub strategy: Strategy,
    /// The number in the name of a StatefulSet's first pod. Its partition counts from there.
    pub first_ordinal: u32,
    pub status: ControllerStatus,
}

/// The controller of an object.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Owner {
    /// `None` for a kind that probescope does not list.
    pub kind: Option<Kind>,
    pub kind_name: String,
    pub name: String,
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

/// What becomes of running pods when the template changes.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Strategy {
    /// At most `unavailable` of the wanted pods are down at once.
    Rolling {
        unavailable: u32,
    },
    /// From the highest ordinal down to `partition`. When `ordered`, nothing moves while any pod is unready.
    Ordinal {
        unavailable: u32,
        partition: u32,
        ordered: bool,
    },
    Recreate,
    /// The change makes a revision beside the old one, and traffic moves once that is ready.
    NewRevision,
    /// Canary or blue-green steps, which may wait to be promoted.
    Stepped,
    Paused,
    /// Only a pod made later gets the change.
    OnDelete,
    FutureJobs,
    Immutable,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ControllerStatus {
    /// The controller has seen the latest spec.
    pub current: bool,
    pub ready: u32,
    /// The value of [`crate::Pod::revision`] on an up-to-date pod, where the controller publishes one.
    pub revision: Option<String>,
    /// The revision number under which a ReplicaSet was made.
    pub first_revision: Option<i64>,
    /// The controller counts every pod as up to date.
    pub all_updated: bool,
    pub deadline_exceeded: bool,
    /// Why the controller cannot make pods.
    pub create_failure: Option<String>,
}

impl Workload {
    /// `container` is ignored for a setting of the pod or the workload.
    pub fn setting(&self, container: Option<&str>, field: Field) -> Option<&Setting> {
        match field {
            Field::Grace => self.template.grace.as_ref(),
            Field::ProgressDeadline => self.progress_deadline.as_ref(),
            _ => self.template.container(container?)?.setting(field),
        }
    }
}
