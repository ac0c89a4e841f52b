//! The cluster of a recording. It answers an investigation's requests, live or from what was recorded.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use health::probe_check::{Answer, Call, Fault};
use health::record::logs::LoggedLife;
use health::record::readings::Content;
use health::record::throttling::Throttling;
use health::redact::Unredacted;
use health::{Key, Time};
use k8s_openapi::api::core::v1::Event;
use parking_lot::Mutex;
use probescope::cluster::{Attempt, Attempted, Cluster, ClusterError, LogRequest, LogTail, Page, Patched, Permission};
use probescope::counters::throttling::ThrottlingSource;
use probescope::index::{Node, WatchTarget};
use probescope::service::{Authorized, Backend, BackendOptions};
use serde_json::Value;

use crate::player::Player;
use crate::recording::{Entry, What};

pub(crate) struct RecordedCluster {
    pub(crate) player: Arc<Player>,
    /// The real cluster, while a recording is made.
    pub(crate) live: Option<Arc<dyn Cluster>>,
    /// In a replay, each answer is removed when it has been given.
    pub(crate) answers: Mutex<Vec<Entry>>,
    /// The entries that hold logs and throttling.
    pub(crate) node: Arc<Mutex<Vec<Entry>>>,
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

pub(crate) fn statuses(pod: &Value) -> impl Iterator<Item = &Value> {
    ["containerStatuses", "initContainerStatuses"]
        .into_iter()
        .filter_map(|list| pod["status"][list].as_array())
        .flatten()
}

/// Returns the container whose log the kubelet gives.
pub(crate) fn container_id(status: &Value, previous: bool) -> Option<&str> {
    match previous || status["state"].get("waiting").is_some() {
        true => status["lastState"]["terminated"]["containerID"].as_str(),
        false => status["containerID"].as_str(),
    }
}

impl RecordedCluster {
    pub(crate) fn dashboard(self: &Arc<Self>) -> Authorized {
        let options = BackendOptions { throttling: Some(self.clone()), ..BackendOptions::default() };
        Backend::new(self.clone(), self.player.store.clone(), options).with_own_rights()
    }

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

    async fn logs(&self, request: &LogRequest) -> Result<LogTail, ClusterError> {
        let Some(pod) = self.player.pod(&request.pod) else { return absent() };
        let wanted = statuses(&pod).find(|status| status["name"] == *request.container);
        let wanted = wanted.and_then(|status| container_id(status, request.previous));
        let whole = self.node.lock().iter().find_map(|entry| match &entry.what {
            What::Log { container_id, text } if Some(container_id.as_str()) == wanted => Some(text.clone()),
            _ => None,
        });
        let Some(whole) = whole else { return absent() };
        let now = self.player.store.now();
        let lines = whole.split_inclusive('\n').filter_map(|line| {
            let (stamp, text) = line.split_once(' ')?;
            let at: Time = serde_json::from_value(stamp.into()).unwrap();
            (at <= now).then_some(if request.timestamps { line } else { text })
        });
        Ok(LogTail { text: Unredacted::new(lines.collect()), truncated: false })
    }

    async fn record(&self, _: &str, _: &Event) -> Result<(), ClusterError> {
        absent()
    }

    fn is_local(&self) -> bool {
        true
    }
}

#[async_trait]
impl ThrottlingSource for RecordedCluster {
    async fn read(&self, _: &Node, _: &str, life: &LoggedLife) -> Result<Content, String> {
        let now = self.player.store.now();
        let newest =
            self.node.lock().iter().rev().filter(|entry| entry.at <= now).find_map(|entry| match &entry.what {
                What::Throttled(pod, container, periods, throttled)
                    if (pod, container) == (&life.pod, &life.container) =>
                {
                    Some(Throttling::new(*periods, *throttled))
                }
                _ => None,
            });
        newest.map(Content::TotalThrottling).ok_or_else(|| "A recording does not hold that".to_owned())
    }
}
