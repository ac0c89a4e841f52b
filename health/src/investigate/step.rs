//! One check of an investigation, as it is shown.

use serde::Serialize;

use super::{Obstacle, Question, Reply};
use crate::probe_check::{Answer, Outcome, Transport, judge};
use crate::redact::MASK;
use crate::{Handler, Setting};

/// All text in a check is redacted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub pod: String,
    pub container: String,
    /// Why the check was made.
    pub purpose: &'static str,
    /// A shell command that repeats the check, or `null` if nothing was sent. A command for `127.0.0.1` needs a
    /// port-forward.
    pub command: Option<String>,
    pub transport: Option<Transport>,
    /// The result is `inconclusive` if the check could not be made.
    pub result: Outcome,
    pub summary: String,
    pub status: Option<u16>,
    /// The start of the body, 10 KiB at most.
    pub body: String,
}

impl Step {
    /// `address` is the pod's IP address, if it is known.
    pub fn sent(pod: &str, container: &str, address: Option<&str>, question: &Question, reply: &Reply) -> Step {
        let judgement = judge(&reply.answer, reply.took, question.probe.probe().timeout);
        let (summary, body) = match &reply.answer {
            Answer::Http { status, .. } => {
                (format!("HTTP {status} in {} ms.", reply.took.as_millis()), reply.excerpt.text.clone())
            }
            _ => (judgement.summary, String::new()),
        };
        let redirect = reply.redirects.last().map(|path| format!("Redirected to {path}. ")).unwrap_or_default();
        let host = match address {
            _ if reply.transport == Transport::PortForward => "127.0.0.1".to_owned(),
            Some(address) if address.contains(':') => format!("[{address}]"),
            address => address.unwrap_or("POD_IP").to_owned(),
        };
        Step {
            pod: pod.to_owned(),
            container: container.to_owned(),
            purpose: question.purpose,
            command: command(&question.probe.redacted(), &host, !reply.redirects.is_empty()),
            transport: Some(reply.transport),
            result: judgement.outcome,
            summary: redirect + &summary,
            status: reply.status(),
            body,
        }
    }

    /// Returns the check without anything that the server wrote, for a caller who could not have sent the request.
    pub fn without_answer(&self) -> Step {
        let summary = match (self.transport, self.status) {
            (None, _) => return self.clone(),
            (_, Some(status)) => format!("HTTP {status}."),
            (_, None) => "The answer is shown only to users who may send this request.".to_owned(),
        };
        Step { summary, body: String::new(), ..self.clone() }
    }

    /// Returns the check without its address and its answer, for a request that used a hint.
    pub fn without_hint(&self) -> Step {
        Step {
            purpose: "A port or path that the log, the arguments or the env name",
            command: Some(MASK.to_owned()),
            result: Outcome::Failed,
            summary: "The address is hidden, because no health check is known there.".to_owned(),
            status: None,
            body: String::new(),
            ..self.clone()
        }
    }

    pub fn not_sent(pod: &str, container: &str, Obstacle(reason): &Obstacle) -> Step {
        Step {
            pod: pod.to_owned(),
            container: container.to_owned(),
            purpose: "The saved probe",
            command: None,
            transport: None,
            result: Outcome::Inconclusive,
            summary: format!("Could not check. {reason}"),
            status: None,
            body: String::new(),
        }
    }
}

fn command(probe: &Setting, host: &str, was_redirected: bool) -> Option<String> {
    let port = probe.handler().port()?.to_string();
    let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
    let words = match probe.handler() {
        Handler::Http(http) => {
            let flags = format!("-i{}{}", if http.https { "k" } else { "" }, if was_redirected { "L" } else { "" });
            let headers = http.headers.iter().flat_map(|(name, value)| ["-H".to_owned(), format!("{name}: {value}")]);
            let scheme = if http.https { "https" } else { "http" };
            let url = format!("{scheme}://{host}:{port}/{}", http.path.trim_start_matches('/'));
            owned(&["curl", &flags]).into_iter().chain(headers).chain([url]).collect()
        }
        Handler::Grpc { service, .. } => {
            let service = service.iter().flat_map(|name| owned(&["-service", name]));
            owned(&["grpc_health_probe", "-addr", &format!("{host}:{port}")]).into_iter().chain(service).collect()
        }
        _ => owned(&["nc", "-z", host, &port]),
    };
    Some(shell_words::join(words))
}
