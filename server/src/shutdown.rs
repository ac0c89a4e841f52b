//! Stops in order and in bounded time: first the requests under way, then the edits whose callers have gone.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use crate::metrics;
use crate::service::{Outcome, ServiceError};

/// Both run from the signal. With the chart's preStop of 5 s, they fit in its grace period of 30 s.
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);
const EDIT_PATIENCE: Duration = Duration::from_secs(20);

/// Each edit under way holds a receiver.
static EDITS: LazyLock<watch::Sender<()>> = LazyLock::new(|| watch::Sender::new(()));

/// Runs an edit on a task that a shutdown waits for, and counts its outcome.
pub fn spawn_edit(
    cluster: String,
    edit: impl Future<Output = Result<Outcome, ServiceError>> + Send + 'static,
) -> JoinHandle<Result<Outcome, ServiceError>> {
    let under_way = EDITS.subscribe();
    tokio::spawn(async move {
        let result = edit.await;
        metrics::edit_ended(&cluster, &result);
        drop(under_way);
        result
    })
}

/// `requests` ends when the last connection has.
pub async fn drain(requests: impl Future) {
    let began = Instant::now();
    tracing::info!("stopping: no new connections are taken");
    if timeout_at(began + REQUEST_PATIENCE, requests).await.is_err() {
        tracing::warn!("some requests did not end in time, and are cut off");
    }
    if timeout_at(began + EDIT_PATIENCE, EDITS.closed()).await.is_err() {
        tracing::error!(edits = EDITS.receiver_count(), "edits did not end in time, and may have been applied");
    }
}

/// SIGTERM and Ctrl-C, heard from the moment at which this is made.
#[cfg(unix)]
pub struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    pub async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
pub struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    pub async fn next(&mut self) {
        _ = tokio::signal::ctrl_c().await;
    }
}
