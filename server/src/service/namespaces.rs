//! Tells a namespace that is empty from one that does not exist. A list gives the same answer for both.

use health::Kind;

use super::{Authorized, ServiceError};
use crate::cluster::{Lookup, Permission, Pick};
use crate::index::Resource;

/// Fails unless each of `namespaces` is known to exist. The first sync must be done.
pub(crate) async fn check_exist(authorized: &Authorized, namespaces: &[String]) -> Result<(), ServiceError> {
    let status = authorized.status();
    let in_use = authorized.namespaces();
    for name in namespaces.iter().filter(|name| !in_use.contains(name)) {
        let missing = ServiceError::NotFound(format!("there is no namespace {name} on {}", status.name));
        if status.saved.is_some() || status.simulated {
            return Err(missing);
        }
        let lookup =
            Lookup { api_version: "v1", plural: "namespaces", namespace: None, pick: Pick::Name(name.clone()) };
        match authorized.cluster.find(&lookup).await {
            Ok(_) => {}
            Err(error) if error.code() == Some(404) => return Err(missing),
            Err(_) if has_role_in(authorized, name).await => {}
            Err(error) => {
                return Err(ServiceError::NotFound(format!(
                    "nothing was found in the namespace {name} on {}, and it may not exist: {error}",
                    status.name
                )));
            }
        }
    }
    Ok(())
}

/// A right that holds only in one namespace comes from a RoleBinding there, so that namespace exists.
async fn has_role_in(authorized: &Authorized, namespace: &str) -> bool {
    let may_list = async |namespace| {
        authorized.rights.allows(&Permission::list(Resource::Workload(Kind::Deployment), namespace)).await.ok()
    };
    may_list(namespace).await == Some(true) && may_list("").await == Some(false)
}
