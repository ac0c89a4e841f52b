//! Reads the objects of Argo CD and Flux to predict what they will do with an edit.

use std::time::Duration;

use health::gitops::{self, Claim, Driver, Management};
use serde_json::Value;

use super::Authorized;
use crate::cluster::{Lookup, Pick};

/// A review waits at most this long for the lookup. After that, its message says "may be".
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(4);
const ARGO_CD_NAMESPACE: &str = "argocd";

pub(super) async fn of_object(authorized: &Authorized, object: &Value, patch: &[Value]) -> Option<Management> {
    let claim = Claim::of(object)?;
    let driver = tokio::time::timeout(LOOKUP_TIMEOUT, driver(authorized, &claim)).await.ok().flatten();
    Some(gitops::judge(&claim, driver.as_ref(), object, patch))
}

async fn driver(authorized: &Authorized, claim: &Claim) -> Option<Value> {
    let is_name = |text: &String| {
        text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    if !claim.namespace.iter().chain([&claim.name]).all(is_name) {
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
