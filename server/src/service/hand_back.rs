//! Sends the second write of an edit. It releases the edit's fields, so that the next deploy succeeds.

use std::time::Duration;

use health::Key;
use health::ownership::HandBack;
use health::patch::Kubectl;
use health::view::receipt::Unfinished;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::Authorized;
use super::rejection::is_failed_guard;
use crate::cluster::ClusterError;

/// Several attempts may be needed, because a controller that writes the status can reorder `managedFields` at any time.
const ATTEMPTS: u32 = 5;
const RETRY_DELAY: Duration = Duration::from_millis(200);
/// This timeout and the edit itself together fit in the time that a shutdown waits.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(8);

/// Releases the fields. `object` is the source object after the edit. Returns `None` if nothing is left to do.
pub(super) async fn send(
    authorized: &Authorized,
    source: &Key,
    release: &HandBack,
    object: &Value,
) -> Option<Unfinished> {
    let late = |_| ClusterError::NoAnswer("the API server did not answer in time".to_owned());
    let result = timeout(RELEASE_TIMEOUT, send_with_retries(authorized, source, release, object)).await;
    let error = result.map_err(late).flatten().err()?;
    let Key { namespace, kind, name } = source;
    tracing::warn!(namespace, kind = kind.slug(), name, %error, "an edit's fields were not released");
    Some(Unfinished {
        message: format!(
            "The change is in place, but probescope could not release its fields: {error}. \
             The next deploy may fail until you run this command. It starts no rollout."
        ),
        command: command(authorized, source, release)?,
    })
}

pub(super) fn command(authorized: &Authorized, source: &Key, release: &HandBack) -> Option<String> {
    Kubectl { cluster_flags: &authorized.cluster_flags(), object: source }.release(release)
}

/// Sends the release. Each retry is planned from a fresh read, so it does only what is still missing.
async fn send_with_retries(
    authorized: &Authorized,
    source: &Key,
    release: &HandBack,
    object: &Value,
) -> Result<(), ClusterError> {
    let mut result = patch_unless_empty(authorized, source, &release.patch(object)).await;
    for _ in 1..ATTEMPTS {
        match &result {
            Err(error) if is_failed_guard(error) => {}
            Err(error @ (ClusterError::NoAnswer(_) | ClusterError::Refused { code: 429 | 500.., .. })) => {
                sleep(error.retry_after().max(RETRY_DELAY)).await;
            }
            _ => break,
        }
        result = match authorized.cluster.get(source).await {
            Ok(fresh) => patch_unless_empty(authorized, source, &release.patch(&fresh)).await,
            Err(error) => Err(error),
        };
    }
    result
}

async fn patch_unless_empty(authorized: &Authorized, source: &Key, patch: &[Value]) -> Result<(), ClusterError> {
    if patch.is_empty() {
        return Ok(());
    }
    authorized.cluster.patch(source, patch, false).await.map(drop)
}
