//! Reads the end of a container's log, and redacts it.

use health::{Key, redact};
use serde::Serialize;
use utoipa::ToSchema;

use super::grounds::Ground;
use super::{Authorized, ServiceError};
use crate::cluster::{Cluster, LogRequest, Permission};

pub(crate) const LOG_LINES: u32 = 1_000;
pub(super) const LOG_BYTES: usize = 2 << 20;
const HIDDEN: &str = "Logs are not shown, because this dashboard is open to the network and has no sign-in.";

#[derive(Serialize, ToSchema)]
pub(crate) struct Log {
    pub(crate) text: String,
    /// Whether older lines were left out, because the last 1,000 lines are over 2 MiB.
    pub(crate) truncated: bool,
}

pub(crate) async fn read(
    authorized: &Authorized,
    key: &Key,
    pod: &str,
    container: &str,
    previous: bool,
    lines: u32,
) -> Result<Log, ServiceError> {
    let template = authorized.with_evidence(key, |evidence| {
        let pod = evidence.pods().iter().find(|observed| observed.pod.name == pod)?.pod;
        pod.has_container(container).then(|| pod.template.clone())
    })?;
    let missing = || {
        ServiceError::NotFound(format!(
            "{} has no pod {pod} with a container {container}. It may have been replaced.",
            key.name
        ))
    };
    let template = template.ok_or_else(missing)?;
    let namespace = key.namespace.clone();
    let (pod, container) = (pod.to_owned(), container.to_owned());
    let request = LogRequest { namespace, pod, container, previous, lines, bytes: LOG_BYTES, timestamps: false };
    let tail = client(authorized, &request).await?.logs(&request).await?;
    authorized.used.lock().push(Ground::ReadLog { namespace: request.namespace, pod: request.pod });
    Ok(Log { text: redact::log(&tail.text, &template), truncated: tail.truncated })
}

/// A read-only dashboard cannot impersonate. So it checks the caller's right, and reads with its own.
async fn client<'a>(authorized: &'a Authorized, request: &LogRequest) -> Result<&'a dyn Cluster, ServiceError> {
    let backend = &authorized.backend;
    if backend.hides_logs {
        return Err(ServiceError::Forbidden(HIDDEN.to_owned()));
    }
    let permission = Permission::read_log(&request.namespace, &request.pod);
    let reads_for_caller = backend.read_only && authorized.visibility.is_some();
    if !reads_for_caller || backend.own_rights.for_page(permission.clone(), true).await != Some(true) {
        return Ok(&*authorized.cluster);
    }
    match authorized.rights.allows(&permission).await? {
        true => Ok(&*backend.cluster),
        false => {
            Err(ServiceError::Forbidden(format!("You may not get pods/log in the namespace {}.", request.namespace)))
        }
    }
}
