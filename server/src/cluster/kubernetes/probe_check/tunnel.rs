//! Opens a port-forward, which the container runtime connects to the pod's loopback.

use std::pin::pin;
use std::time::Duration;

use futures::FutureExt;
use health::probe_check::{Answer, Fault};
use health::redact::Unredacted;
use k8s_openapi::api::core::v1::Pod;
use kube::api::Portforwarder;
use kube::{Api, Client};
use tokio::io::{AsyncReadExt, DuplexStream};
use tokio::time::{Instant, sleep_until, timeout};

use super::super::request::within;
use super::{OPENING_DEADLINE, not_opened};
use crate::cluster::{Attempt, Attempted, ClusterError};

/// A port-forward reports a failure to connect, but never a success. This long without a failure counts as a success.
const SETTLE: Duration = Duration::from_secs(1);
/// This margin lets a protocol client that checks the deadline itself report how far it got.
const DEADLINE_MARGIN: Duration = Duration::from_millis(20);

pub(crate) struct Stream {
    pub(crate) io: DuplexStream,
    pub(crate) deadline: Instant,
}

/// Aborts the forwarding task, which kube would leave running when its handle is dropped.
struct AbortOnDrop(Portforwarder);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub(crate) async fn through<Talk: Future<Output = Answer>>(
    client: Client,
    attempt: &Attempt<'_>,
    port: u16,
    talk: impl FnOnce(Stream) -> Talk,
) -> Result<Attempted, ClusterError> {
    let pods = Api::<Pod>::namespaced(client, attempt.namespace);
    let opening = async { pods.portforward(attempt.pod, &[port]).await.map_err(not_opened) };
    let mut forward = AbortOnDrop(within(OPENING_DEADLINE, opening).await?);
    let (Some(io), Some(error)) = (forward.0.take_stream(port), forward.0.take_error(port)) else {
        return Err(ClusterError::NoAnswer("the port-forward has no stream".to_owned()));
    };
    let start = Instant::now();
    let deadline = start + attempt.max_wait;
    let mut error = pin!(error.fuse());
    let answer = tokio::select! {
        biased;
        answer = talk(Stream { io, deadline }) => match answer {
            // The stream may close just before the error that explains it arrives.
            Answer::Fault(Fault::Broken(_) | Fault::NoWay(_)) => {
                timeout(SETTLE, &mut error).await.ok().flatten().map_or(answer, |message| fault(&message))
            }
            answer => answer,
        },
        Some(message) = &mut error => fault(&message),
        () = sleep_until(deadline + DEADLINE_MARGIN) => Answer::Fault(Fault::TimedOut),
    };
    Ok(Attempted { answer: Unredacted::new(answer), took: start.elapsed() })
}

/// Runs a TCP probe. It passes if the port sends data, closes cleanly, or no failure is reported.
pub(crate) async fn stays_open(mut stream: Stream) -> Answer {
    let settled = Instant::now() + SETTLE;
    if !matches!(timeout(SETTLE, stream.io.read(&mut [0])).await, Ok(Ok(1))) {
        sleep_until(settled).await;
    }
    Answer::Connected
}

fn fault(message: &str) -> Answer {
    let lower = message.to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    // The last phrase of each list is that of Windows.
    Answer::Fault(if says(&["connection refused", "actively refused"]) {
        Fault::Refused
    } else if says(&["connection reset", "broken pipe", "forcibly closed"]) {
        Fault::Broken("the connection was reset".to_owned())
    } else {
        Fault::NoWay(message.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_port_is_known_on_linux_and_on_windows() {
        for message in [
            "dial tcp4 127.0.0.1:80: connect: connection refused",
            "connectex: No connection could be made because the target machine actively refused it.",
        ] {
            assert_eq!(fault(message), Answer::Fault(Fault::Refused));
        }
    }
}
