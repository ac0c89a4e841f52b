//! Lists the kinds of workload: where each keeps its pod template, and what may be changed in it. A custom kind also
//! has a parser in `parse/custom`.

mod pod_names;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub(crate) use self::pod_names::NamePart;
use crate::model::schema::Part;
use crate::{Field, Workload};

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize, VariantArray)]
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
    Ksvc,
    ClowdApp,
    Csv,
    Rollout,
    CloneSet,
    DeploymentConfig,
    /// The pods of one controller that probescope does not know. The name is `<kind>:<name>` of that controller.
    Controller,
}

#[derive(Clone, Copy, Debug)]
pub struct KindFacts {
    /// The name of the kind in URLs and in the JSON API.
    pub slug: &'static str,
    /// The name of the kind in a manifest.
    pub name: &'static str,
    /// The name of the kind in a sentence.
    pub(crate) title: &'static str,
    /// The short name that kubectl accepts besides the slug.
    pub short_name: Option<&'static str>,
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
    /// A JSON pointer to the object that holds the pod's `metadata` and `spec`. For a custom kind, use
    /// [`crate::edit::place`].
    pub template: &'static str,
    /// The intermediate kind that this kind creates, and that in turn creates the pods.
    pub through: Option<Kind>,
    /// The reason why no setting of this kind can be changed.
    pub immutable: Option<&'static str>,
    pub has_progress_deadline: bool,
    /// Whether the controller keeps earlier templates in ControllerRevisions.
    pub(crate) has_controller_revisions: bool,
    /// Whether the pods do a job and exit, rather than serve.
    pub runs_to_completion: bool,
    /// The patterns by which this kind names its pods.
    pub(crate) pod_names: &'static [&'static [NamePart]],
    pub custom: Option<&'static CustomFacts>,
}

/// The extra facts about a kind that a CRD adds.
#[derive(Debug)]
pub struct CustomFacts {
    /// Returns the name of the workload of this kind that a child was created from.
    pub(crate) parent: fn(&Workload) -> Option<String>,
    /// The built-in kinds that the controller creates. The list is empty if the controller creates pods directly.
    pub children: &'static [Kind],
    /// Whether this kind controls its children without being marked as the controller in their owner references.
    pub(crate) controls_unmarked: bool,
    /// The label on a child's template that identifies the revision.
    pub(crate) revision_label: Option<&'static str>,
    /// A label selector for the objects that are worth reading.
    pub selector: Option<&'static str>,
    /// The schema paths of a pod's settings and of a container's settings. `*` stands for the items of a list.
    pub(crate) pod_path: &'static str,
    pub(crate) container_path: &'static str,
    /// The settings that the released CRDs prune. They are used when no cluster can be asked.
    pub(crate) released_drops: &'static [Part],
}

impl KindFacts {
    const fn new(slug: &'static str, name: &'static str, group: &'static str, plural: &'static str) -> KindFacts {
        KindFacts {
            slug,
            name,
            title: name,
            short_name: None,
            group,
            version: "v1",
            plural,
            template: "/spec/template",
            through: None,
            immutable: None,
            has_progress_deadline: false,
            has_controller_revisions: false,
            runs_to_completion: false,
            pod_names: &[pod_names::GENERATED],
            custom: None,
        }
    }
}

impl CustomFacts {
    const PLAIN: CustomFacts = CustomFacts {
        parent: |_| None,
        children: &[],
        controls_unmarked: false,
        revision_label: None,
        selector: None,
        pod_path: "/spec/template/spec",
        container_path: "/spec/template/spec/containers/*",
        released_drops: &[],
    };
}

impl Kind {
    pub const ALL: [Kind; Kind::VARIANTS.len()] = *Kind::VARIANTS.first_chunk().unwrap();

    /// Returns the kinds that the API server stores. A [`Kind::Controller`] is known only through its pods.
    pub fn stored() -> impl Iterator<Item = Kind> + Clone {
        Kind::ALL.into_iter().filter(|kind| *kind != Kind::Controller)
    }

    pub fn built_in() -> impl Iterator<Item = Kind> + Clone {
        Kind::stored().filter(|kind| !kind.is_custom())
    }

    pub fn custom() -> impl Iterator<Item = Kind> + Clone {
        Kind::ALL.into_iter().filter(|kind| kind.is_custom())
    }

    pub const fn facts(self) -> KindFacts {
        match self {
            Kind::Deployment => KindFacts {
                through: Some(Kind::ReplicaSet),
                has_progress_deadline: true,
                pod_names: &[pod_names::BY_REPLICA_SET],
                short_name: Some("deploy"),
                ..KindFacts::new("deployment", "Deployment", "apps", "deployments")
            },
            Kind::StatefulSet => KindFacts {
                has_controller_revisions: true,
                pod_names: &[pod_names::NUMBERED],
                short_name: Some("sts"),
                ..KindFacts::new("statefulset", "StatefulSet", "apps", "statefulsets")
            },
            Kind::DaemonSet => KindFacts {
                has_controller_revisions: true,
                short_name: Some("ds"),
                ..KindFacts::new("daemonset", "DaemonSet", "apps", "daemonsets")
            },
            Kind::CronJob => KindFacts {
                template: "/spec/jobTemplate/spec/template",
                through: Some(Kind::Job),
                runs_to_completion: true,
                pod_names: &[pod_names::BY_SCHEDULED_JOB],
                short_name: Some("cj"),
                ..KindFacts::new("cronjob", "CronJob", "batch", "cronjobs")
            },
            Kind::Job => KindFacts {
                immutable: Some(
                    "A Job's probes, hooks and grace period are immutable. Change its manifest and create it again.",
                ),
                runs_to_completion: true,
                ..KindFacts::new("job", "Job", "batch", "jobs")
            },
            Kind::ReplicaSet => KindFacts {
                short_name: Some("rs"),
                ..KindFacts::new("replicaset", "ReplicaSet", "apps", "replicasets")
            },
            Kind::ReplicationController => KindFacts {
                short_name: Some("rc"),
                ..KindFacts::new("replicationcontroller", "ReplicationController", "", "replicationcontrollers")
            },
            Kind::Pod => KindFacts {
                template: "",
                immutable: Some(
                    "A Pod's probes, hooks and grace period are immutable. Change its manifest and create it again.",
                ),
                pod_names: &[pod_names::OWN],
                short_name: Some("po"),
                ..KindFacts::new("pod", "Pod", "", "pods")
            },
            Kind::Ksvc => KindFacts {
                title: "Knative Service",
                pod_names: &[&[
                    NamePart::Number(5, 5),
                    NamePart::Word("deployment"),
                    NamePart::TemplateHash,
                    NamePart::Random,
                ]],
                custom: Some(
                    &const {
                        CustomFacts {
                            parent: knative_service_of,
                            children: &[Kind::Deployment],
                            revision_label: Some("serving.knative.dev/revision"),
                            released_drops: &[
                                (Field::StartupProbe, Some(Field::Grace.key())),
                                (Field::LivenessProbe, Some(Field::Grace.key())),
                            ],
                            ..CustomFacts::PLAIN
                        }
                    },
                ),
                short_name: Some("kservice"),
                ..KindFacts::new("ksvc", "Service", "serving.knative.dev", "services")
            },
            Kind::ClowdApp => KindFacts {
                version: "v1alpha1",
                pod_names: &[pod_names::BY_REPLICA_SET, pod_names::BY_SCHEDULED_JOB],
                custom: Some(&CustomFacts {
                    parent: |child| child.is_owned_by(Kind::ClowdApp).then(|| child.key.name.clone()),
                    children: &[Kind::Deployment, Kind::CronJob],
                    pod_path: "/spec/deployments/*/podSpec",
                    container_path: "/spec/deployments/*/podSpec",
                    released_drops: &[(Field::StartupProbe, None)],
                    ..CustomFacts::PLAIN
                }),
                ..KindFacts::new("clowdapp", "ClowdApp", "cloud.redhat.com", "clowdapps")
            },
            Kind::Csv => KindFacts {
                version: "v1alpha1",
                has_progress_deadline: true,
                pod_names: &[pod_names::BY_REPLICA_SET],
                custom: Some(&CustomFacts {
                    parent: |child| child.is_owned_by(Kind::Csv).then(|| child.key.name.clone()),
                    children: &[Kind::Deployment],
                    controls_unmarked: true,
                    // OLM copies each ClusterServiceVersion into every namespace that its operator serves.
                    selector: Some("!olm.copiedFrom"),
                    pod_path: "/spec/install/spec/deployments/*/spec/template/spec",
                    container_path: "/spec/install/spec/deployments/*/spec/template/spec/containers/*",
                    ..CustomFacts::PLAIN
                }),
                ..KindFacts::new("csv", "ClusterServiceVersion", "operators.coreos.com", "clusterserviceversions")
            },
            Kind::Rollout => KindFacts {
                version: "v1alpha1",
                has_progress_deadline: true,
                pod_names: &[pod_names::BY_REPLICA_SET],
                custom: Some(&CustomFacts {
                    parent: |child| child.owner_name(Kind::Rollout),
                    children: &[Kind::ReplicaSet],
                    revision_label: Some("rollouts-pod-template-hash"),
                    ..CustomFacts::PLAIN
                }),
                short_name: Some("ro"),
                ..KindFacts::new("rollout", "Rollout", "argoproj.io", "rollouts")
            },
            Kind::CloneSet => KindFacts {
                version: "v1alpha1",
                has_controller_revisions: true,
                custom: Some(&CustomFacts::PLAIN),
                short_name: Some("clone"),
                ..KindFacts::new("cloneset", "CloneSet", "apps.kruise.io", "clonesets")
            },
            Kind::DeploymentConfig => KindFacts {
                pod_names: &[&[NamePart::Number(1, 4), NamePart::Random]],
                custom: Some(&CustomFacts {
                    parent: |child| child.owner_name(Kind::DeploymentConfig),
                    children: &[Kind::ReplicationController],
                    revision_label: Some("deployment"),
                    ..CustomFacts::PLAIN
                }),
                short_name: Some("dc"),
                ..KindFacts::new("deploymentconfig", "DeploymentConfig", "apps.openshift.io", "deploymentconfigs")
            },
            Kind::Controller => KindFacts {
                template: "",
                immutable: Some(
                    "probescope does not know this controller, and shows the settings of its newest pod. \
                     To change them, look in the spec of the object that controls these pods.",
                ),
                pod_names: &[],
                ..KindFacts::new("controller", "Controller", "", "pods")
            },
        }
    }

    pub const fn slug(self) -> &'static str {
        self.facts().slug
    }

    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    pub const fn title(self) -> &'static str {
        self.facts().title
    }

    pub const fn is_custom(self) -> bool {
        self.facts().custom.is_some()
    }

    /// Returns whether a workload of this kind has no object but its pods.
    pub const fn is_made_from_pods(self) -> bool {
        matches!(self, Kind::Pod | Kind::Controller)
    }

    /// Returns the name to give kubectl. A custom kind gets its full name, because another project may use its short
    /// name.
    pub(crate) fn kubectl_name(self) -> String {
        let KindFacts { slug, plural, group, .. } = self.facts();
        if self.is_custom() { format!("{plural}.{group}") } else { slug.to_owned() }
    }

    /// Parses the singular or the plural name, in upper or lower case, as kubectl does.
    pub fn parse(text: &str) -> Option<Kind> {
        Kind::ALL
            .into_iter()
            .find(|kind| [kind.slug(), kind.title(), kind.facts().plural].iter().any(|n| n.eq_ignore_ascii_case(text)))
    }

    /// Parses a kind as kubectl takes it. It may include the group, as in `deployment.apps`, because
    /// `kubectl get -o name` prints that.
    pub fn parse_kubectl(text: &str) -> Option<Kind> {
        let text = text.to_ascii_lowercase();
        let (word, group) = text.split_once('.').map_or((&*text, None), |(word, group)| (word, Some(group)));
        let word =
            Kind::ALL.into_iter().find(|kind| kind.facts().short_name == Some(word)).map_or(word, |kind| kind.slug());
        Kind::ALL.into_iter().find(|kind| {
            let facts = kind.facts();
            match group {
                None => Kind::parse(word) == Some(*kind),
                Some(group) => {
                    [facts.slug, facts.plural, facts.name].iter().any(|name| name.eq_ignore_ascii_case(word))
                        && (group == facts.group || group == format!("{}.{}", facts.version, facts.group))
                }
            }
        })
    }

    /// Returns the kind of an object. The group is compared too, because OpenKruise also has a `StatefulSet`.
    pub fn of_object(api_version: &str, name: &str) -> Option<Kind> {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        Kind::stored().find(|kind| kind.name() == name && kind.facts().group == group)
    }

    pub fn api_version(self) -> String {
        match self.facts() {
            KindFacts { group: "", version, .. } => version.to_owned(),
            KindFacts { group, version, .. } => format!("{group}/{version}"),
        }
    }

    /// Returns the key in `spec` of the update strategy, if its `maxUnavailable` can be edited.
    pub(crate) fn strategy_key(self) -> Option<&'static str> {
        match self {
            Kind::Deployment => Some("strategy"),
            Kind::DaemonSet | Kind::StatefulSet => Some("updateStrategy"),
            _ => None,
        }
    }

    /// Returns the reason why this kind cannot have `field`, or `None` if it can.
    pub(crate) fn cannot_hold(self, field: Field) -> Option<String> {
        (field == Field::ProgressDeadline && !self.facts().has_progress_deadline)
            .then(|| format!("A {} has no progress deadline.", self.title()))
    }
}

/// Finds the Knative Service by label, so that Configurations and Revisions need no watch and no permissions.
fn knative_service_of(deployment: &Workload) -> Option<String> {
    deployment.owner.as_ref().filter(|owner| owner.kind_name == "Revision")?;
    deployment.label("serving.knative.dev/service").map(str::to_owned)
}
