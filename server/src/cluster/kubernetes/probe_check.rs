//! Reaches a pod in one of three ways: `pods/proxy`, `pods/portforward` or `pods/exec`.

mod exec;
mod grpc;
mod http;
mod proxy;
mod tls;
mod tunnel;

use std::error::Error;
use std::time::Duration;

use health::probe_check::{Answer, Call, Fault, OUTPUT_LIMIT, Transport};
use kube::Client;

use super::request::{no_answer, refusal};
use crate::cluster::{Attempt, Attempted, ClusterError};

/// The deadline for opening a port-forward or an exec. That time does not count toward the probe's timeout.
const OPENING_DEADLINE: Duration = Duration::from_secs(10);
/// More output is read than is shown, so that a credential that crosses the limit is still recognised.
const READ_LIMIT: usize = OUTPUT_LIMIT + 4096;

pub(crate) async fn attempt(client: Client, attempt: &Attempt<'_>) -> Result<Attempted, ClusterError> {
    match attempt.call {
        Call::Http(request) if attempt.transport == Transport::Proxy && request.transport() == Transport::Proxy => {
            proxy::get(&client, attempt, request).await
        }
        Call::Http(request) => {
            tunnel::through(client, attempt, request.port, |stream| http::get(stream, attempt.host, request)).await
        }
        Call::Tcp { port } => tunnel::through(client, attempt, *port, tunnel::stays_open).await,
        Call::Grpc { port, service } => {
            let authority = format!("{}:{port}", attempt.host);
            tunnel::through(client, attempt, *port, |stream| grpc::check(stream, &authority, service)).await
        }
        Call::Exec { command } => exec::run(client, attempt, command).await,
    }
}

fn not_opened(error: kube::Error) -> ClusterError {
    match error {
        kube::Error::Api(status) => refusal(status.code, &serde_json::to_vec(&status).unwrap_or_default()),
        other => no_answer(other),
    }
}

fn broken(error: impl Error) -> Answer {
    Answer::Fault(Fault::Broken(error.to_string()))
}
