//! The way in which Try, an investigation and a recommendation send a request to a pod.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Answer, Excerpt, Fault, Target, Transport};
use crate::{Seconds, Setting};

/// A server that passes this path passes any path, so its answers say nothing about its health.
pub(crate) const NO_SUCH_PATH: &str = "/probescope-no-such-path";

/// Sends requests to one pod.
pub trait Prober: Send {
    /// Sends the probe, and follows its redirects.
    fn send(&mut self, question: &Question) -> impl Future<Output = Result<Reply, Obstacle>> + Send;

    fn requests_left(&self) -> usize;

    fn target(&self) -> &Target;
}

pub struct Question {
    pub probe: Setting,
    /// Whether the request must go to the pod's loopback address, even if it could go to the pod's own address.
    pub on_loopback: bool,
    pub purpose: &'static str,
}

/// It comes from [`Redactor::reply`](super::Redactor::reply), so its messages and paths may be shown.
#[derive(Clone, Debug)]
pub struct Reply {
    pub answer: Answer,
    pub excerpt: Excerpt,
    pub took: Duration,
    pub transport: Transport,
    /// The paths that the request was redirected to.
    pub redirects: Vec<String>,
}

/// The reason why an investigation cannot go on, in whole sentences. It then draws no conclusion.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Obstacle(pub String);

impl Question {
    /// Asks whether `port` is open on the pod's own address. Any reply to the request shows that it is.
    pub(crate) fn whether_open(port: u16) -> Result<Question, Obstacle> {
        let probe = json!({"httpGet": {"path": NO_SUCH_PATH, "port": port}, "timeoutSeconds": 2});
        Question::new(&probe, false, "Whether the port is open on the pod's address")
    }

    pub(crate) fn new(probe: &Value, on_loopback: bool, purpose: &'static str) -> Result<Question, Obstacle> {
        let probe = Setting::from_value(probe).ok_or_else(|| Obstacle("There is no probe to send.".to_owned()))?;
        Ok(Question { probe, on_loopback, purpose })
    }
}

impl Reply {
    pub(crate) fn status(&self) -> Option<u16> {
        match self.answer {
            Answer::Http { status, .. } => Some(status),
            _ => None,
        }
    }

    pub(crate) fn passes(&self) -> bool {
        matches!(self.answer, Answer::Http { status: 200..=399, .. } | Answer::Connected | Answer::Serving(1))
    }

    /// Returns whether nothing is known to listen on the port.
    pub(crate) fn is_silent(&self) -> bool {
        self.redirects.is_empty() && (self.answer.is_silence() || matches!(self.answer, Answer::Fault(Fault::NoWay(_))))
    }

    /// Returns whether the probe's own port refused the connection, and not one that a redirect led to.
    pub(crate) fn is_refused(&self) -> bool {
        self.redirects.is_empty() && self.answer == Answer::Fault(Fault::Refused)
    }

    /// Returns whether the status is one with which a server turns away a host name.
    pub(crate) fn may_reject_host(&self) -> bool {
        matches!(self.status(), Some(400 | 403 | 421))
    }

    /// Returns whether the server understood the check, and reported a fault.
    pub(crate) fn reports_fault(&self) -> bool {
        matches!(
            self.answer,
            Answer::Http { status: 500.., .. } | Answer::Fault(Fault::BodyCutOff(500..)) | Answer::Serving(0 | 2..)
        )
    }

    /// Returns whether something answered, but not in the protocol of the request.
    pub(crate) fn is_garbled(&self) -> bool {
        matches!(self.answer, Answer::Fault(Fault::Broken(_) | Fault::NotTls))
    }

    pub(crate) fn took_ms(&self) -> u32 {
        u32::try_from(self.took.as_millis()).unwrap_or(u32::MAX)
    }

    pub(crate) fn took_over(&self, seconds: Seconds) -> bool {
        self.answer != Answer::Connected && self.took > seconds.duration()
    }
}
