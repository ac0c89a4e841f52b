//! Asks RBAC what one caller may do, and caches the answers briefly for pages.

mod pace;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, Shared};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use self::pace::Pace;
use crate::cluster::{Cluster, ClusterError, Permission};

/// How long an answer is cached. An open page reloads within 5 s, so it loses a revoked right within 30 s.
const LIFETIME: Duration = Duration::from_secs(24);
/// An answer this old is refreshed in the background when it is used, so that the next page need not wait.
pub(super) const RENEWAL_AGE: Duration = Duration::from_secs(18);
const FAILURE_LIFETIME: Duration = Duration::from_secs(2);
/// An expired answer about a list is remembered for this long, to decide what to ask first.
const MEMORY: Duration = Duration::from_secs(3_600);
/// This is enough for every kind in several thousand namespaces.
const CAPACITY: usize = 50_000;
const MAX_CONCURRENT_REVIEWS: usize = 24;
/// A page stops waiting when no answer has come for this long.
const REVIEW_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) type Answer = Result<bool, ClusterError>;
type Asking = Shared<BoxFuture<'static, Answer>>;

pub(crate) struct Rights {
    cluster: Arc<dyn Cluster>,
    known: Mutex<HashMap<Permission, Known>>,
    turns: Semaphore,
    /// Limits the reviews that no page has to wait for.
    pub(super) pace: Pace,
}

#[derive(Default)]
struct Known {
    /// The latest answer, and the time at which it was requested.
    answer: Option<(Instant, Answer)>,
    asking: Option<Asking>,
}

impl Known {
    fn recent(&self) -> Option<&(Instant, Answer)> {
        let lifetime =
            |answer: &Answer| answer.as_ref().err().map_or(LIFETIME, |error| error.retry_after().max(FAILURE_LIFETIME));
        self.answer.as_ref().filter(|(asked, answer)| asked.elapsed() < lifetime(answer))
    }

    /// Returns the age of the latest answer, and whether it allowed the request. The answer may have expired.
    fn latest(&self) -> Option<(Duration, bool)> {
        let (asked, answer) = self.answer.as_ref()?;
        Some((asked.elapsed(), *answer.as_ref().ok()?)).filter(|(age, _)| *age < MEMORY)
    }
}

impl Rights {
    pub(crate) fn new(cluster: Arc<dyn Cluster>) -> Arc<Self> {
        Arc::new(Self {
            cluster,
            known: Mutex::default(),
            turns: Semaphore::new(MAX_CONCURRENT_REVIEWS),
            pace: Pace::default(),
        })
    }

    pub(crate) fn cluster(&self) -> Arc<dyn Cluster> {
        self.cluster.clone()
    }

    /// Asks the cluster without reading the cache, as is needed before a write.
    pub(crate) async fn allows(&self, permission: &Permission) -> Answer {
        let asked = Instant::now();
        let answer = self.cluster.may(permission).await;
        let mut known = self.known.lock();
        make_room(&mut known);
        let entry = known.entry(permission.clone()).or_default();
        if entry.answer.as_ref().is_none_or(|(earlier, _)| *earlier <= asked) {
            entry.answer = Some((if answer.is_ok() { asked } else { Instant::now() }, answer.clone()));
        }
        answer
    }

    /// Checks a permission for a page. Returns `None` if there is no cached answer and none arrives in time.
    pub(crate) async fn for_page(self: &Arc<Self>, permission: Permission, reachable: bool) -> Option<bool> {
        let holds = |permission| self.recent(vec![permission], reachable).map(|mut answers| answers.pop()?.ok());
        // All namespaces are checked first. That answer covers every object, so a user with that right seldom waits for
        // a review.
        let everywhere = Permission { namespace: String::new(), name: String::new(), ..permission.clone() };
        Some(holds(everywhere).await? || holds(permission).await?)
    }

    /// Returns an answer for each of `permissions`, in order. Concurrent requests for one permission share one review.
    pub(crate) async fn recent(self: &Arc<Self>, permissions: Vec<Permission>, reachable: bool) -> Vec<Answer> {
        let mut awaited = FuturesUnordered::new();
        let mut answers: Vec<Option<Answer>> = Vec::new();
        {
            let mut known = self.known.lock();
            make_room(&mut known);
            for (place, permission) in permissions.into_iter().enumerate() {
                let entry = known.entry(permission.clone()).or_default();
                let recent = entry.recent().cloned();
                if reachable
                    && recent.as_ref().is_none_or(|(asked, answer)| answer.is_ok() && asked.elapsed() > RENEWAL_AGE)
                {
                    let asking = entry.asking.get_or_insert_with(|| self.ask(permission));
                    awaited.extend(recent.is_none().then(|| asking.clone().map(move |answer| (place, answer))));
                }
                answers.push(recent.map(|(_, answer)| answer));
            }
        }
        while let Ok(Some((place, answer))) = timeout(REVIEW_TIMEOUT, awaited.next()).await {
            answers[place] = Some(answer);
        }
        answers.into_iter().map(|answer| answer.unwrap_or_else(|| Err(silence()))).collect()
    }

    /// Returns the age of the latest answer, and whether it allowed the request. The answer may have expired.
    pub(super) fn latest(&self, permission: &Permission) -> Option<(Duration, bool)> {
        self.known.lock().get(permission)?.latest()
    }

    /// Starts a review on its own task, so that the answer is cached even if the page has been closed.
    fn ask(self: &Arc<Self>, permission: Permission) -> Asking {
        let rights = self.clone();
        let task = tokio::spawn(async move {
            let _turn = rights.turns.acquire().await;
            let answer = rights.allows(&permission).await;
            rights.known.lock().entry(permission).or_default().asking = None;
            answer
        });
        task.map(|answer| answer.unwrap_or_else(|_| Err(silence()))).boxed().shared()
    }
}

fn silence() -> ClusterError {
    ClusterError::NoAnswer("the API server is not answering".to_owned())
}

fn make_room(known: &mut HashMap<Permission, Known>) {
    if known.len() >= known.capacity() {
        known.retain(|permission, entry| {
            entry.asking.is_some()
                || entry.recent().is_some()
                || (permission.verb == "list" && entry.latest().is_some())
        });
    }
    if known.len() >= CAPACITY {
        known.retain(|_, entry| entry.asking.is_some());
    }
}
