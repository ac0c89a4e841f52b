//! Reads the objects of Argo CD and Flux to predict what they will do with an edit.

use std::time::Duration;

use health::gitops::{self, Claim, Driver, Management, ManagerObjects};
use health::ownership::helm_outlook;
use serde_json::Value;

use super::Authorized;
use super::review_text::Described;
use crate::cluster::{Lookup, Pick};

/// A review waits at most this long for the lookup. After that, its message says "may be".
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(4);
const ARGO_CD_NAMESPACE: &str = "argocd";

pub(super) async fn of_edit(authorized: &Authorized, edit: &Described<'_>, patch: &[Value]) -> Option<Management> {
    let claim = Claim::of(edit.object)?;
    let mut found = ManagerObjects::default();
    let lookups = async {
        found.driver = driver(authorized, &claim).await;
        if let Some(application) = found.driver.as_ref().filter(|_| claim.driver == Driver::Application) {
            found.project = project(authorized, application).await;
        }
    };
    _ = tokio::time::timeout(LOOKUP_TIMEOUT, lookups).await;
    let bookkeeping = edit.pending.map(|(_, bookkeeping)| bookkeeping);
    let of_helm = helm_outlook(edit.object, edit.workload, edit.changes, bookkeeping);
    Some(gitops::judge(&claim, &found, edit.object, patch, of_helm))
}

/// A project is in Argo CD's own namespace, which is the Application's unless that is in a tenant's.
async fn project(authorized: &Authorized, application: &Value) -> Option<Value> {
    let name = application["spec"]["project"].as_str().filter(|name| is_name(name))?;
    let namespace =
        application["status"]["controllerNamespace"].as_str().or(application["metadata"]["namespace"].as_str());
    let namespace = Some(namespace.filter(|name| is_name(name))?.to_owned());
    let lookup = Lookup {
        api_version: "argoproj.io/v1alpha1",
        plural: "appprojects",
        namespace,
        pick: Pick::Name(name.to_owned()),
    };
    serde_json::from_str(authorized.cluster.find(&lookup).await.ok()?.first()?).ok()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
}

async fn driver(authorized: &Authorized, claim: &Claim) -> Option<Value> {
    if !claim.namespace.iter().chain([&claim.name]).all(|name| is_name(name)) {
        return None;
    }
    let places = match (&claim.namespace, claim.driver) {
        // The usual namespace is tried first, because a user who may read Applications may not be allowed to list them
        // everywhere.
        (None, Driver::Application) => vec![Some(ARGO_CD_NAMESPACE.to_owned()), None],
        (namespace, _) => vec![namespace.clone()],
    };
    let (plural, versions) = claim.driver.resource();
    for namespace in places {
        for api_version in versions {
            let pick = Pick::Name(claim.name.clone());
            let lookup = Lookup { api_version, plural, namespace: namespace.clone(), pick };
            // Only a single match is used. If several objects have that name, the right one is not known.
            if let Ok([json]) = authorized.cluster.find(&lookup).await.as_deref() {
                return serde_json::from_str(json).ok();
            }
        }
    }
    None
}
