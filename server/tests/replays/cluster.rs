//! The cluster of a recording. It answers an investigation's requests, live or from what was recorded.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use health::Key;
use health::probe_check::{Answer, Call, Fault};
use health::redact::Unredacted;
use k8s_openapi::api::core::v1::Event;
use parking_lot::Mutex;
use probescope::cluster::{Attempt, Attempted, Cluster, ClusterError, LogRequest, LogTail, Page, Patched, Permission};
use probescope::index::WatchTarget;
use serde_json::Value;

use crate::player::Player;
use crate::recording::{Entry, What};

pub(crate) struct RecordedCluster {
    pub(crate) player: Arc<Player>,
    /// The real cluster, while a recording is made.
    pub(crate) live: Option<Arc<dyn Cluster>>,
    /// In a replay, each answer is removed when it has been given.
    pub(crate) answers: Mutex<Vec<Entry>>,
}

fn describe(attempt: &Attempt<'_>) -> String {
    let call = match attempt.call {
        Call::Http(request) => {
            let scheme = if request.https { "https" } else { "http" };
            let headers = request.headers.iter().filter(|(name, _)| name != "user-agent" && name != "accept");
            let headers: String = headers.map(|(name, value)| format!(" {name}={value}")).collect();
            format!("{scheme} {}{}{headers}", request.port, request.target)
        }
        Call::Tcp { port } => format!("tcp {port}"),
        Call::Grpc { port, service } => format!("grpc {port}/{service}"),
        Call::Exec { .. } => panic!("an investigation runs no command"),
    };
    format!("{} {} {call}", attempt.pod, attempt.transport.subresource())
}

fn absent<T>() -> Result<T, ClusterError> {
    Err(ClusterError::NoAnswer("a recording does not hold that".to_owned()))
}

impl RecordedCluster {
    /// Returns the answer that came nearest to the present. Of several in one second, it is the first.
    fn take_answer(&self, asked: &str) -> (Answer, Duration) {
        let now = self.player.store.now();
        let mut answers = self.answers.lock();
        let fits = |entry: &Entry| matches!(&entry.what, What::Answered { request, .. } if request == asked);
        let places: Vec<usize> = (0..answers.len()).filter(|&place| fits(&answers[place])).collect();
        let nearest = places.iter().min_by_key(|&&place| answers[place].at.0.abs_diff(now.0));
        let &place = nearest.unwrap_or_else(|| panic!("`{asked}` was not recorded: run `./dev record`"));
        let entry = if places.len() > 1 { answers.remove(place) } else { answers[place].clone() };
        let What::Answered { answer, took_ms, .. } = entry.what else { unreachable!() };
        (answer.into(), Duration::from_millis(took_ms))
    }
}

#[async_trait]
impl Cluster for RecordedCluster {
    async fn attempt(&self, attempt: &Attempt<'_>) -> Result<Attempted, ClusterError> {
        let request = describe(attempt);
        let Some(live) = &self.live else {
            let (answer, took) = self.take_answer(&request);
            tokio::time::sleep(took.min(attempt.max_wait)).await;
            let answer = if took > attempt.max_wait { Answer::Fault(Fault::TimedOut) } else { answer };
            return Ok(Attempted { answer: Unredacted::new(answer), took });
        };
        let at = self.player.store.now();
        let attempted = live.attempt(attempt).await?;
        let took_ms = attempted.took.as_millis().try_into().unwrap();
        let what = What::Answered { request, answer: attempted.answer.expose_secrets().clone().into(), took_ms };
        self.answers.lock().push(Entry { at, what });
        Ok(attempted)
    }

    async fn get(&self, key: &Key) -> Result<Value, ClusterError> {
        let id = (key.kind.api_version(), key.kind.name().to_owned(), key.name.clone());
        self.player.object(&id).map_or_else(absent, Ok)
    }

    async fn may(&self, _: &Permission) -> Result<bool, ClusterError> {
        Ok(true)
    }

    async fn user(&self) -> Result<String, ClusterError> {
        Ok("admin".to_owned())
    }

    async fn list(&self, _: &WatchTarget, _: &str) -> Result<Page, ClusterError> {
        absent()
    }

    async fn patch(&self, _: &Key, _: &[Value], _: bool) -> Result<Patched, ClusterError> {
        absent()
    }

    async fn logs(&self, _: &LogRequest) -> Result<LogTail, ClusterError> {
        absent()
    }

    async fn record(&self, _: &str, _: &Event) -> Result<(), ClusterError> {
        absent()
    }

    fn is_local(&self) -> bool {
        true
    }
}
