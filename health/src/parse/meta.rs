use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{ParseError, from_json, or_default};
use crate::model::labels;
use crate::model::waiver::Waiver;
use crate::model::workload::{Manager, Owner};
use crate::{Kind, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Meta {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) uid: String,
    pub(crate) generation: i64,
    pub(crate) creation_timestamp: Option<Time>,
    pub(crate) deletion_timestamp: Option<Time>,
    pub(crate) deletion_grace_period_seconds: Option<i64>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) labels: Labels,
    #[serde(deserialize_with = "or_default")]
    pub(crate) annotations: Annotations,
    #[serde(deserialize_with = "or_default")]
    owner_references: Vec<OwnerReference>,
}

#[derive(Default, Deserialize)]
pub(super) struct Labels {
    #[serde(rename = "pod-template-hash")]
    pub(crate) template_hash: Option<String>,
    #[serde(rename = "pod-template-generation")]
    pub(crate) template_generation: Option<String>,
    #[serde(rename = "controller-revision-hash")]
    pub(crate) revision_hash: Option<String>,
    #[serde(rename = "kustomize.toolkit.fluxcd.io/name")]
    flux_kustomization: Option<String>,
    #[serde(rename = "helm.toolkit.fluxcd.io/name")]
    flux_release: Option<String>,
}

#[derive(Default)]
pub(super) struct Annotations {
    pub(crate) template_generation: Option<String>,
    pub(crate) waivers: Vec<Waiver>,
    pub(crate) mirror_of: Option<Box<str>>,
    /// Whether a Service's annotations show that a cloud load balancer sends requests to it.
    pub(crate) names_balancer: bool,
    revision: Option<String>,
    earlier_revisions: Option<String>,
    helm_release: Option<String>,
    argo_tracking_id: Option<String>,
}

impl Annotations {
    /// Returns every revision number that a ReplicaSet has had, oldest first.
    pub(crate) fn revision_numbers(&self) -> Vec<i64> {
        let lists = [&self.earlier_revisions, &self.revision].into_iter().flatten();
        lists.flat_map(|list| list.split(',')).filter_map(|number| number.parse().ok()).collect()
    }
}

/// Waivers are recognised by a prefix. This is not derived, because `flatten` would copy every other annotation,
/// including env values.
impl<'de> Deserialize<'de> for Annotations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Annotations::default())
    }
}

impl<'de> Visitor<'de> for Annotations {
    type Value = Annotations;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("annotations")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Annotations, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "deprecated.daemonset.template.generation" => self.template_generation = map.next_value()?,
                "deployment.kubernetes.io/revision" | "rollout.argoproj.io/revision" => {
                    self.revision = map.next_value()?
                }
                "deployment.kubernetes.io/revision-history" | "rollout.argoproj.io/revision-history" => {
                    self.earlier_revisions = map.next_value()?
                }
                "kubernetes.io/config.mirror" => self.mirror_of = map.next_value()?,
                "meta.helm.sh/release-name" => self.helm_release = map.next_value()?,
                "argocd.argoproj.io/tracking-id" => self.argo_tracking_id = map.next_value()?,
                "cloud.google.com/neg-status" | "alb.ingress.kubernetes.io/target-type" => {
                    map.next_value::<IgnoredAny>()?;
                    self.names_balancer = true;
                }
                _ if key.starts_with(Waiver::PREFIX) => {
                    let reason: Option<String> = map.next_value()?;
                    self.waivers.extend(Waiver::read(&key, &reason.unwrap_or_default()));
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}

/// Reads all labels in a second pass, so that the many pods with a controller do not need to parse theirs.
pub(super) fn all_labels(json: &str) -> labels::Labels {
    #[derive(Deserialize)]
    struct Object {
        metadata: Labelled,
    }
    #[derive(Deserialize)]
    struct Labelled {
        labels: BTreeMap<String, String>,
    }
    from_json::<Object>(json).map(|object| (&object.metadata.labels).into()).unwrap_or_default()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OwnerReference {
    api_version: String,
    kind: String,
    name: String,
    uid: String,
    controller: Option<bool>,
}

impl OwnerReference {
    fn slim(&self) -> Owner {
        Owner {
            kind: Kind::of_object(&self.api_version, &self.kind),
            kind_name: self.kind.clone(),
            name: self.name.clone(),
        }
    }
}

impl Meta {
    pub(crate) fn is_controlled_by(&self, uid: &str) -> bool {
        self.owner_references.iter().any(|reference| reference.controller == Some(true) && reference.uid == uid)
    }

    pub(crate) fn owner(&self) -> Option<Owner> {
        let controls_unmarked = |reference: &&OwnerReference| {
            let custom = Kind::of_object(&reference.api_version, &reference.kind).and_then(|kind| kind.facts().custom);
            custom.is_some_and(|custom| custom.controls_unmarked)
        };
        let references = || self.owner_references.iter();
        let controller = references().find(|reference| reference.controller == Some(true));
        controller.or_else(|| references().find(controls_unmarked)).map(OwnerReference::slim)
    }

    /// An owner of a built-in kind, such as a ConfigMap, serves only garbage collection. It is left out.
    pub(crate) fn unmarked_owner(&self) -> Option<Box<Owner>> {
        let is_custom = |reference: &&OwnerReference| {
            let group = reference.api_version.rsplit_once('/').map_or("", |(group, _)| group);
            group.contains('.') && group != "rbac.authorization.k8s.io"
        };
        let reference = self.owner_references.iter().find(is_custom).filter(|_| self.owner().is_none())?;
        Some(Box::new(reference.slim()))
    }

    /// Returns the tool that manages the object. Flux and Argo CD are checked first, because Helm's marks also appear
    /// when they run Helm.
    pub(crate) fn manager(&self, kind: Kind) -> Option<Manager> {
        // Annotations get copied to other objects, so the id must name this object.
        let tracks_this = |id: &String| id.ends_with(&format!("/{}:{}/{}", kind.name(), self.namespace, self.name));
        if self.labels.flux_kustomization.is_some() || self.labels.flux_release.is_some() {
            Some(Manager::Flux)
        } else if self.annotations.argo_tracking_id.as_ref().is_some_and(tracks_this) {
            Some(Manager::ArgoCd)
        } else {
            self.annotations.helm_release.as_ref().map(|_| Manager::Helm)
        }
    }
}

/// The fields that are needed to name an object whose body cannot be parsed, and to resume a watch after it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity<'a> {
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub resource_version: Cow<'a, str>,
}

pub fn identity(json: &str) -> Result<Identity<'_>, ParseError> {
    #[derive(Deserialize)]
    struct Object<'a> {
        #[serde(borrow, default)]
        metadata: Identity<'a>,
    }
    Ok(from_json::<Object<'_>>(json)?.metadata)
}
