//! Reads the end of a container's log, and redacts it.

use health::{Key, redact};
use serde::Serialize;
use utoipa::ToSchema;

use super::grounds::Ground;
use super::{Authorized, ServiceError};
use crate::cluster::LogRequest;

pub(crate) const LOG_LINES: u32 = 1_000;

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
    let request = LogRequest { namespace, pod: pod.to_owned(), container: container.to_owned(), previous, lines };
    let tail = authorized.cluster.logs(&request).await?;
    authorized.used.lock().push(Ground::ReadLog { namespace: request.namespace, pod: request.pod });
    Ok(Log { text: redact::log(&tail.text, &template), truncated: tail.truncated })
}
