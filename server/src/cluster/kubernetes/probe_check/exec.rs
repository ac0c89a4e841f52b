//! Runs a command in a container, with no shell, input or terminal.

use health::probe_check::{Answer, Fault};
use health::redact::Unredacted;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::api::AttachParams;
use kube::{Api, Client};
use tokio::io::{self, AsyncRead, AsyncReadExt};
use tokio::time::{Instant, timeout};

use super::super::request::within;
use super::{OPENING_DEADLINE, READ_LIMIT, not_opened};
use crate::cluster::{Attempt, Attempted, ClusterError};

pub(crate) async fn run(client: Client, attempt: &Attempt<'_>, command: &[String]) -> Result<Attempted, ClusterError> {
    let pods = Api::<Pod>::namespaced(client, attempt.namespace);
    let parameters = AttachParams::default().container(attempt.container);
    let opening = async { pods.exec(attempt.pod, command.to_vec(), &parameters).await.map_err(not_opened) };
    let mut process = within(OPENING_DEADLINE, opening).await?;
    let start = Instant::now();
    let stdout = process.stdout();
    let stderr = process.stderr();
    let status = process.take_status();
    let finished = async { tokio::join!(head(stdout), head(stderr), async { status?.await }) };
    let answer = match timeout(attempt.max_wait, finished).await {
        Ok((mut output, errors, status)) => {
            output.extend(errors);
            output.truncate(READ_LIMIT);
            ended(status.unwrap_or_default(), Unredacted::new(output))
        }
        Err(_) => Answer::Fault(Fault::TimedOut),
    };
    Ok(Attempted { answer: Unredacted::new(answer), took: start.elapsed() })
}

/// Returns the start of the stream. The rest is read and dropped, because the command would otherwise block.
async fn head(stream: Option<impl AsyncRead + Unpin>) -> Vec<u8> {
    let mut kept = Vec::new();
    if let Some(mut stream) = stream {
        _ = (&mut stream).take(READ_LIMIT as u64).read_to_end(&mut kept).await;
        _ = io::copy(&mut stream, &mut io::sink()).await;
    }
    kept
}

fn ended(status: Status, output: Unredacted<Vec<u8>>) -> Answer {
    let mut causes = status.details.and_then(|details| details.causes).into_iter().flatten();
    let code =
        causes.find(|cause| cause.reason.as_deref() == Some("ExitCode")).and_then(|cause| cause.message?.parse().ok());
    match (status.status.as_deref(), code, status.message) {
        (Some("Success"), ..) => Answer::Exited { code: 0, output },
        (_, Some(code), _) => Answer::Exited { code, output },
        (_, _, Some(message)) => Answer::Fault(match message.split_once("unable to start container process: ") {
            Some((_, reason)) => Fault::CannotStart(reason.to_owned()),
            None if message.contains("OCI runtime exec failed") => Fault::CannotStart(message),
            None => Fault::NoWay(message),
        }),
        _ => Answer::Fault(Fault::NoWay("the command ended with no status".to_owned())),
    }
}
