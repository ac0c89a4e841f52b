//! Finds out whose bearer token a script has sent, with a TokenReview.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::ServiceError;
use crate::cluster::Cluster;
use crate::identity::{BearerToken, Identity};

/// How long an accepted token needs no new review. Rights are checked with the token itself, so they end with it.
const LIFETIME: Duration = Duration::from_secs(20);
const CAPACITY: usize = 1_000;
/// Anyone can cause a review, so reviews must not crowd out the requests of users.
const MAX_CONCURRENT_REVIEWS: usize = 4;
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Tokens {
    accepted: Mutex<HashMap<BearerToken, (Instant, Arc<Identity>)>>,
    turns: Semaphore,
}

impl Default for Tokens {
    fn default() -> Self {
        Self { accepted: Mutex::default(), turns: Semaphore::new(MAX_CONCURRENT_REVIEWS) }
    }
}

impl Tokens {
    /// Returns the token's identity, or `None` if the cluster does not accept the token.
    pub(super) async fn identify(
        &self,
        cluster: &dyn Cluster,
        token: BearerToken,
    ) -> Result<Option<Arc<Identity>>, ServiceError> {
        if let Some((_, identity)) = self.accepted.lock().get(&token).filter(|(asked, _)| asked.elapsed() < LIFETIME) {
            return Ok(Some(identity.clone()));
        }
        let unchecked = |why: &str| ServiceError::Unavailable(format!("The token could not be checked: {why}."));
        let _turn =
            timeout(QUEUE_TIMEOUT, self.turns.acquire()).await.map_err(|_| unchecked("too many are waiting"))?;
        let asked = Instant::now();
        let identity = cluster.review_token(&token).await.map_err(|error| {
            // The caller is not known yet, so only the log may name the cluster and the service account.
            tracing::warn!(%error, "a TokenReview failed");
            unchecked("the TokenReview failed. probescope's log says why")
        })?;
        let Some(identity) = identity.map(Arc::new) else { return Ok(None) };
        let mut accepted = self.accepted.lock();
        accepted.retain(|_, (asked, _)| asked.elapsed() < LIFETIME);
        if accepted.len() < CAPACITY {
            accepted.insert(token, (asked, identity.clone()));
        }
        Ok(Some(identity))
    }
}
