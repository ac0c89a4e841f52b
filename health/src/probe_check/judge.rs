//! Decides how the kubelet would judge an answer.

use std::time::Duration;

use super::{CrossCheck, Outcome};
use crate::Seconds;
use crate::model::handler::TCP_CAVEAT;
use crate::model::output::Complaint;
use crate::redact::Unredacted;
use crate::text::words;

/// The trip through the API server may add this much time. An answer that is late by less than this proves nothing.
const PROXY_OVERHEAD: Duration = Duration::from_millis(750);
/// No trial waits more seconds than this, whatever the probe's timeout.
const MAX_WAIT: Seconds = Seconds(30);

/// What a pod answered. The cluster hands it over as [`Unredacted`], because the message of an error may quote a secret.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Answer {
    Http {
        status: u16,
        location: Option<Unredacted>,
        body: Unredacted<Vec<u8>>,
    },
    Connected,
    /// The `status` of a `HealthCheckResponse`.
    Serving(u64),
    GrpcError {
        code: u32,
        message: String,
    },
    Exited {
        code: i32,
        output: Unredacted<Vec<u8>>,
    },
    Fault(Fault),
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Fault {
    Refused,
    TimedOut,
    /// Something listens on the port, but it did not answer in this protocol.
    Broken(String),
    NotTls,
    /// The head of the response arrived with this status, but its body was cut off or timed out.
    BodyCutOff(u16),
    TooManyRedirects,
    CannotStart(String),
    /// probescope could not reach the pod. That does not show whether the kubelet can.
    NoWay(String),
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Judgement {
    pub outcome: Outcome,
    pub summary: String,
}

impl Answer {
    /// Returns whether nothing answered the request. The cause can be the container or a network policy.
    pub fn is_silence(&self) -> bool {
        matches!(self, Answer::Fault(Fault::Refused | Fault::TimedOut))
    }

    /// Returns the text in an error that the pod or the cluster wrote.
    pub fn message_mut(&mut self) -> Option<&mut String> {
        match self {
            Answer::GrpcError { message: text, .. }
            | Answer::Fault(Fault::Broken(text) | Fault::CannotStart(text) | Fault::NoWay(text)) => Some(text),
            _ => None,
        }
    }

    /// Returns the location that the kubelet would be redirected to, if any.
    pub fn redirect(&self) -> Option<&Unredacted> {
        match self {
            Answer::Http { status: 301..=303 | 307 | 308, location, .. } => location.as_ref(),
            _ => None,
        }
    }
}

impl Judgement {
    pub(crate) fn new(outcome: Outcome, summary: impl Into<String>) -> Self {
        Self { outcome, summary: summary.into() }
    }

    /// Judges the reply that the kubelet would get, as far as that is known.
    pub fn of(checked: &CrossCheck, timeout: Seconds) -> Self {
        let reply = checked.reply();
        let Judgement { outcome, summary } = judge(&reply.answer, reply.took, timeout);
        match checked {
            CrossCheck::Agrees(_) => Self { outcome, summary },
            CrossCheck::LoopbackOnly(_) => Self::new(
                outcome,
                format!(
                    "{summary} The server listens only on the loopback address. The kubelet connects to the pod's own address."
                ),
            ),
            CrossCheck::Doubtful(_, why) => Self::new(Outcome::Inconclusive, format!("{summary} {why}")),
        }
    }

    /// Makes a failure inconclusive. Use it when a saved probe passes for the kubelet but also fails from here.
    pub fn doubted(self, label: &str) -> Self {
        let summary = format!(
            "{} But the saved {label} also fails from here, and the kubelet reports no failure of it, so the way \
             to the pod may be at fault: a network policy, a mesh, or the address that it listens on.",
            self.summary
        );
        Self::new(Outcome::Inconclusive, summary)
    }
}

fn is_complaint(output: &[u8]) -> bool {
    Complaint::read(&String::from_utf8_lossy(output)).is_some()
}

fn limit(timeout: Seconds) -> Duration {
    timeout.clamp(Seconds(1), MAX_WAIT).duration()
}

/// Returns how long to wait for a probe with this `timeoutSeconds`.
pub fn max_wait(timeout: Seconds) -> Duration {
    limit(timeout) + PROXY_OVERHEAD
}

pub fn judge(answer: &Answer, took: Duration, timeout: Seconds) -> Judgement {
    use Outcome::{Errored, Failed, Inconclusive, Passed};
    let allowed = words::seconds(timeout);
    let (outcome, summary) = match answer {
        Answer::Http { status: status @ 200..=299, .. } => (Passed, format!("It answered {status}.")),
        Answer::Http { status: status @ 300..=399, .. } => (
            Passed,
            format!(
                "It answered {status}, with no redirect within the pod. The kubelet warns, and counts that as a pass."
            ),
        ),
        Answer::Http { status, .. } => (Failed, format!("It answered {status}, and only 200 to 399 pass.")),
        Answer::Connected => (Passed, format!("The port accepted a connection. {TCP_CAVEAT}")),
        Answer::Serving(1) => (Passed, "It answered SERVING.".to_owned()),
        Answer::Serving(status) => {
            let name = match status {
                2 => "NOT_SERVING",
                3 => "SERVICE_UNKNOWN",
                _ => "UNKNOWN",
            };
            (Failed, format!("It answered {name}, and only SERVING passes."))
        }
        Answer::GrpcError { code: 12, .. } => (Failed, "The server does not implement gRPC health checks.".to_owned()),
        Answer::GrpcError { code: 5, .. } => (Failed, "The server knows no service of that name.".to_owned()),
        Answer::GrpcError { code, message } => (Failed, format!("It answered with gRPC error {code}: {message}")),
        Answer::Exited { code: 0, output } if output.classify(is_complaint) => (
            Passed,
            "The command printed an error, but it exited with 0. The kubelet counts that as a pass, so this probe may never fail.".to_owned(),
        ),
        Answer::Exited { code: 0, .. } => (Passed, "The command exited with 0.".to_owned()),
        Answer::Exited { code, .. } => (Failed, format!("The command exited with {code}, and only 0 passes.")),
        Answer::Fault(fault) => match fault {
            Fault::Refused => (Failed, "The connection was refused.".to_owned()),
            Fault::TimedOut if timeout > MAX_WAIT => {
                (Inconclusive, format!("No answer came in {MAX_WAIT}. The kubelet would wait for {allowed}."))
            }
            Fault::TimedOut => (Failed, format!("No answer came within its timeout of {allowed}.")),
            Fault::Broken(why) => (Failed, format!("It gave no valid answer: {why}.")),
            Fault::NotTls => (Failed, "The probe uses HTTPS, and the port does not speak TLS.".to_owned()),
            Fault::BodyCutOff(status) => {
                (Errored, format!("It answered {status}, and the body did not arrive whole. The kubelet discards such a check."))
            }
            Fault::TooManyRedirects => (Failed, "It redirected 10 times, where the kubelet gives up.".to_owned()),
            Fault::CannotStart(why) => (Errored, format!("The command could not start: {why}")),
            Fault::NoWay(why) => (Inconclusive, format!("The pod could not be reached from here: {why}.")),
        },
    };
    if outcome == Passed && *answer != Answer::Connected && timeout <= MAX_WAIT && took > limit(timeout) {
        let late = format!(
            "{summary} But that took {} ms, just over its timeout of {allowed}, and some of it was the way through the API server.",
            took.as_millis()
        );
        return Judgement::new(Inconclusive, late);
    }
    Judgement { outcome, summary }
}
