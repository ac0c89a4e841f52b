//! Shuts down within a time limit. It waits first for running requests, then for edits whose callers have left.

use std::io;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::service::EDIT_TASKS;

/// Both timeouts start at the signal. With the chart's preStop of 5 s, they fit in its grace period of 30 s.
const REQUEST_DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
const EDIT_DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

/// Waits for running requests and edits. `requests` completes when the last connection has closed.
pub(crate) async fn drain(requests: impl Future) {
    let began = Instant::now();
    tracing::info!("stopping: no new connections are taken");
    if timeout_at(began + REQUEST_DRAIN_TIMEOUT, requests).await.is_err() {
        tracing::warn!("some requests did not end in time, and are cut off");
    }
    EDIT_TASKS.close();
    if timeout_at(began + EDIT_DRAIN_TIMEOUT, EDIT_TASKS.wait()).await.is_err() {
        tracing::error!(edits = EDIT_TASKS.len(), "edits did not end in time, and may have been applied");
    }
}

/// Receives SIGTERM and Ctrl-C from the moment that it is created.
#[cfg(unix)]
pub(crate) struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    pub(crate) async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
pub(crate) struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    pub(crate) async fn next(&mut self) {
        _ = tokio::signal::ctrl_c().await;
    }
}
