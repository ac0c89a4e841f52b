//! Finds out whether a write with no clear answer was applied. The write is never sent again.

use std::time::Duration;

use health::ownership::Bookkeeping;
use health::view::review::Review;
use health::{Change, Key, Workload};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::source::slim;
use super::{Authorized, ServiceError, hand_back};
use crate::cluster::ClusterError;

/// Several reads are needed, because the write may still be in transit and the connection may need time to recover.
const READ_BACK_ATTEMPTS: u32 = 4;
const READ_BACK_INTERVAL: Duration = Duration::from_secs(1);

/// Returns the stored object if it has the change.
pub(super) async fn stored_object(
    authorized: &Authorized,
    before: &Workload,
    review: &Review,
    bookkeeping: &Bookkeeping,
    error: &ClusterError,
) -> Result<Value, ServiceError> {
    let began = Instant::now();
    let mut is_known = false;
    for attempt in 0..READ_BACK_ATTEMPTS {
        sleep_until(began + READ_BACK_INTERVAL * attempt).await;
        is_known = match authorized.cluster.get(&before.source()).await {
            Ok(object) if holds(&object, before, review) => return Ok(object),
            read => read.is_ok(),
        };
        if began.elapsed() > READ_BACK_INTERVAL * READ_BACK_ATTEMPTS {
            break;
        }
    }
    let finding = match is_known {
        true => "A fresh read shows that it has not been applied.",
        false => "Whether it was applied is unknown.",
    };
    let command = hand_back::command(authorized, &before.source(), &bookkeeping.release).filter(|_| !is_known);
    let completion =
        command.map(|command| format!(" If it was applied, this command keeps the next deploy working:\n{command}"));
    let Key { namespace, kind, name } = &before.key;
    tracing::warn!(namespace, kind = kind.slug(), name, %error, finding, "an edit got no clear answer");
    Err(ServiceError::Unavailable(format!(
        "The write got no clear answer ({error}), and was not sent again. {finding} Trying again is safe: it cannot be applied twice.{}",
        completion.unwrap_or_default()
    )))
}

/// Returns whether `object` is still the same workload, and has all the changes of `review`.
fn holds(object: &Value, before: &Workload, review: &Review) -> bool {
    slim(before, object).is_ok_and(|after| {
        let stored = |change: &Change| Change::of(&after, change.container.as_deref(), change.field, Value::Null).from;
        after.uid == before.uid && review.changes().iter().all(|change| stored(change) == change.to)
    })
}
