//! Shuts down within a time limit. It waits first for running requests, then for edits whose callers have left.

use std::io;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use crate::repository::scratch::exit_without_drafts;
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

/// While the result lives, a signal removes the private copies of a repository before it ends the program. A signal
/// that has been caught once is never fatal again, so only a subcommand asks for the hang-up too.
pub(crate) fn remove_drafts_on_signal(on_hang_up: bool) -> io::Result<AbortOnDropHandle<()>> {
    let mut signals = Signals::listen()?;
    let hang_up = hang_up(on_hang_up)?;
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        let number = tokio::select! {
            number = signals.next() => number,
            number = hang_up => number,
        };
        // A shell reports a program that a signal has ended in the same way.
        exit_without_drafts(128 + number)
    })))
}

#[cfg(unix)]
fn hang_up(is_wanted: bool) -> io::Result<impl Future<Output = i32>> {
    use tokio::signal::unix::{SignalKind, signal};
    let signal = is_wanted.then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async {
        match signal {
            Some(mut signal) => signal.recv().await.map_or(0, |()| SignalKind::hangup().as_raw_value()),
            None => std::future::pending().await,
        }
    })
}

#[cfg(not(unix))]
fn hang_up(_: bool) -> io::Result<impl Future<Output = i32>> {
    Ok(std::future::pending())
}

const SIGINT: i32 = 2;

/// Receives SIGTERM and Ctrl-C from the moment that it is created.
#[cfg(unix)]
pub(crate) struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    /// Returns the number of the signal.
    pub(crate) async fn next(&mut self) -> i32 {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => tokio::signal::unix::SignalKind::terminate().as_raw_value(),
            _ = interrupt.recv() => SIGINT,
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

    pub(crate) async fn next(&mut self) -> i32 {
        _ = tokio::signal::ctrl_c().await;
        SIGINT
    }
}
