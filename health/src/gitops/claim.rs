//! The marks that a manager leaves on an object.

use serde_json::Value;

use super::items;
use crate::model::workload::Manager;
use crate::text::words;

/// The longest name in Kubernetes. An annotation can be far longer.
const NAME_LIMIT: usize = 253;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Claim {
    pub driver: Driver,
    /// Argo CD leaves it out for an Application in its own namespace.
    pub namespace: Option<String>,
    pub name: String,
}

/// What applies the manifests.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Driver {
    Helm,
    Application,
    Kustomization,
    HelmRelease,
}

impl Driver {
    pub const fn manager(self) -> Manager {
        match self {
            Driver::Helm => Manager::Helm,
            Driver::Application => Manager::ArgoCd,
            Driver::Kustomization | Driver::HelmRelease => Manager::Flux,
        }
    }

    /// Its plural, and its API versions from the newest on. A Helm release is a Secret, and is never read.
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
    /// Flux and Argo CD come first because they drive Helm, whose marks then appear too.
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
    // Annotations get copied to other objects, so the id must name this one.
    let id = meta["annotations"]["argocd.argoproj.io/tracking-id"].as_str().filter(|id| id.ends_with(&own));
    // Before 3.0 it tracked by a label that most charts set too, so that counts only where Argo CD has written.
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
