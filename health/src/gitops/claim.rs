//! Reads the labels and annotations that a manager leaves on an object.

use serde_json::Value;

use super::items;
use crate::model::workload::Manager;
use crate::text::words;

/// The maximum length of a name in Kubernetes. An annotation can be far longer.
const NAME_LIMIT: usize = 253;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Claim {
    pub driver: Driver,
    /// The namespace of the driver. Argo CD leaves it out for an Application in Argo CD's own namespace.
    pub namespace: Option<String>,
    pub name: String,
}

/// The tool or resource that applies the manifests.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Driver {
    Helm,
    Application,
    Kustomization,
    HelmRelease,
}

impl Driver {
    pub(crate) const fn manager(self) -> Manager {
        match self {
            Driver::Helm => Manager::Helm,
            Driver::Application => Manager::ArgoCd,
            Driver::Kustomization | Driver::HelmRelease => Manager::Flux,
        }
    }

    /// Returns the driver's plural name and its API versions, newest first. A Helm release is a Secret, and is never
    /// read.
    pub const fn resource(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Driver::Helm => ("", &[]),
            Driver::Application => ("applications", &["argoproj.io/v1alpha1"]),
            Driver::Kustomization => {
                ("kustomizations", &["kustomize.toolkit.fluxcd.io/v1", "kustomize.toolkit.fluxcd.io/v1beta2"])
            }
            Driver::HelmRelease => (
                "helmreleases",
                &["helm.toolkit.fluxcd.io/v2", "helm.toolkit.fluxcd.io/v2beta2", "helm.toolkit.fluxcd.io/v2beta1"],
            ),
        }
    }
}

impl Claim {
    /// Returns the claim on `object`. Flux and Argo CD are checked first, because Helm's marks also appear when they
    /// run Helm.
    pub fn of(object: &Value) -> Option<Claim> {
        let marked = |driver, marks: &str, prefix: &str| {
            let mark = |key: &str| object["metadata"][marks][format!("{prefix}{key}")].as_str();
            Some(Claim::new(driver, mark("namespace"), mark("name")?))
        };
        marked(Driver::Kustomization, "labels", "kustomize.toolkit.fluxcd.io/")
            .or_else(|| marked(Driver::HelmRelease, "labels", "helm.toolkit.fluxcd.io/"))
            .or_else(|| application(object))
            .or_else(|| marked(Driver::Helm, "annotations", "meta.helm.sh/release-"))
    }

    fn new(driver: Driver, namespace: Option<&str>, name: &str) -> Claim {
        let bounded = |text: &str| words::shorten(text, NAME_LIMIT);
        Claim { driver, namespace: namespace.map(bounded), name: bounded(name) }
    }

    pub(super) fn describe(&self) -> String {
        let noun = match self.driver {
            Driver::Helm => "release",
            Driver::Application => "Application",
            Driver::Kustomization => "Kustomization",
            Driver::HelmRelease => "HelmRelease",
        };
        let scope = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("the {noun} {scope}{}", self.name)
    }
}

fn application(object: &Value) -> Option<Claim> {
    let meta = &object["metadata"];
    let own = format!("/{}:{}/{}", object["kind"].as_str()?, meta["namespace"].as_str()?, meta["name"].as_str()?);
    // Annotations get copied to other objects, so the id must name this object.
    let id = meta["annotations"]["argocd.argoproj.io/tracking-id"].as_str().filter(|id| id.ends_with(&own));
    // Before 3.0, Argo CD tracked objects by a label that most charts set too. That label counts only if Argo CD has
    // written to the object.
    let written = items(&meta["managedFields"])
        .any(|entry| entry["manager"] == "argocd-controller" || entry["manager"] == "argocd-application-controller");
    let labelled = || {
        let labels = &meta["labels"];
        labels["argocd.argoproj.io/instance"]
            .as_str()
            .or(labels["app.kubernetes.io/instance"].as_str())
            .filter(|_| written)
    };
    let name = id.and_then(|id| id.split(':').next()).or_else(labelled)?;
    Some(match name.split_once('_') {
        Some((namespace, name)) => Claim::new(Driver::Application, Some(namespace), name),
        None => Claim::new(Driver::Application, None, name),
    })
}
