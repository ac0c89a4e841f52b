//! The one table of kinds: where each keeps its pod template, and what may be changed in it.

use serde::{Deserialize, Serialize};

use crate::Field;

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    Job,
    ReplicaSet,
    ReplicationController,
    Pod,
}

#[derive(Clone, Copy, Debug)]
pub struct KindFacts {
    /// As in URLs and the JSON API.
    pub slug: &'static str,
    /// As in a manifest.
    pub name: &'static str,
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
    /// A JSON pointer to the object that holds the pod's `metadata` and `spec`.
    pub template: &'static str,
    /// The kind that it makes, which in turn makes the pods.
    pub through: Option<Kind>,
    /// Why none of its settings can be changed.
    pub immutable: Option<&'static str>,
    pub has_progress_deadline: bool,
    /// Its controller keeps earlier templates in ControllerRevisions.
    pub has_controller_revisions: bool,
    /// Its pods do a job and exit, rather than serve.
    pub runs_to_completion: bool,
}

impl Kind {
    pub const ALL: [Kind; 8] = [
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::CronJob,
        Kind::Job,
        Kind::ReplicaSet,
        Kind::ReplicationController,
        Kind::Pod,
    ];

    pub const fn facts(self) -> KindFacts {
        const fn facts(slug: &'static str, name: &'static str, group: &'static str, plural: &'static str) -> KindFacts {
            KindFacts {
                slug,
                name,
                group,
                version: "v1",
                plural,
                template: "/spec/template",
                through: None,
                immutable: None,
                has_progress_deadline: false,
                has_controller_revisions: false,
                runs_to_completion: false,
            }
        }
        match self {
            Kind::Deployment => KindFacts {
                through: Some(Kind::ReplicaSet),
                has_progress_deadline: true,
                ..facts("deployment", "Deployment", "apps", "deployments")
            },
            Kind::StatefulSet => KindFacts {
                has_controller_revisions: true,
                ..facts("statefulset", "StatefulSet", "apps", "statefulsets")
            },
            Kind::DaemonSet => {
                KindFacts { has_controller_revisions: true, ..facts("daemonset", "DaemonSet", "apps", "daemonsets") }
            }
            Kind::CronJob => KindFacts {
                template: "/spec/jobTemplate/spec/template",
                through: Some(Kind::Job),
                runs_to_completion: true,
                ..facts("cronjob", "CronJob", "batch", "cronjobs")
            },
            Kind::Job => KindFacts {
                immutable: Some(
                    "A Job's probes, hooks and grace period are immutable. Change its manifest and create it again.",
                ),
                runs_to_completion: true,
                ..facts("job", "Job", "batch", "jobs")
            },
            Kind::ReplicaSet => facts("replicaset", "ReplicaSet", "apps", "replicasets"),
            Kind::ReplicationController => {
                facts("replicationcontroller", "ReplicationController", "", "replicationcontrollers")
            }
            Kind::Pod => KindFacts {
                template: "",
                immutable: Some(
                    "A Pod's probes, hooks and grace period are immutable. Change its manifest and create it again.",
                ),
                ..facts("pod", "Pod", "", "pods")
            },
        }
    }

    pub const fn slug(self) -> &'static str {
        self.facts().slug
    }

    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// Takes the singular or the plural, in any case, as kubectl does.
    pub fn parse(text: &str) -> Option<Kind> {
        Kind::ALL
            .into_iter()
            .find(|kind| [kind.slug(), kind.facts().plural].iter().any(|n| n.eq_ignore_ascii_case(text)))
    }

    /// The group matters: OpenKruise has a `StatefulSet` too.
    pub fn of_object(api_version: &str, name: &str) -> Option<Kind> {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        Kind::ALL.into_iter().find(|kind| kind.name() == name && kind.facts().group == group)
    }

    pub fn api_version(self) -> String {
        match self.facts() {
            KindFacts { group: "", version, .. } => version.to_owned(),
            KindFacts { group, version, .. } => format!("{group}/{version}"),
        }
    }

    /// Why this kind has no place for `field`, if it has none.
    pub fn cannot_hold(self, field: Field) -> Option<String> {
        (field == Field::ProgressDeadline && !self.facts().has_progress_deadline)
            .then(|| format!("A {} has no progress deadline.", self.name()))
    }
}
