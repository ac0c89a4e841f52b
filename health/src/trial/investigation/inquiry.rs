//! Asks the questions of one investigation, and remembers the replies so that none is asked twice.

use std::time::Duration;

use super::Suspect;
use super::draft::Draft;
use crate::assess::causes::Symptom;
use crate::model::amendment::Amendment;
use crate::trial::{Answer, Fault, Transport};
use crate::{Handler, Setting};

/// A changed probe gets at least this many seconds, so that a slow API server does not hide a good fix.
const MIN_DRAFT_TIMEOUT: i64 = 3;

/// Sends requests to one pod.
pub trait Prober: Send {
    /// Sends the probe, and follows its redirects. The body of the reply must be redacted.
    fn send(&mut self, question: &Question) -> impl Future<Output = Result<Reply, Obstacle>> + Send;

    fn requests_left(&self) -> usize;
}

pub struct Question {
    pub probe: Setting,
    /// Whether the request must go to the pod's loopback address, even if it could go to the pod's own address.
    pub on_loopback: bool,
    pub purpose: &'static str,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub answer: Answer,
    pub took: Duration,
    pub transport: Transport,
    /// The paths that the request was redirected to.
    pub redirects: Vec<String>,
}

/// The reason why an investigation cannot go on, in whole sentences. It then draws no conclusion.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Obstacle(pub String);

pub(super) struct Inquiry<'a, P> {
    pub(super) suspect: &'a Suspect,
    prober: &'a mut P,
    /// This is set once the pod's own address is known to answer probescope differently from the kubelet.
    pub(super) prefers_loopback: bool,
    replies: Vec<(Handler, Reply)>,
}

impl Reply {
    pub(super) fn status(&self) -> Option<u16> {
        match self.answer {
            Answer::Http { status, .. } => Some(status),
            _ => None,
        }
    }

    pub(super) fn passes(&self) -> bool {
        matches!(self.answer, Answer::Http { status: 200..=399, .. } | Answer::Connected | Answer::Serving(1))
    }

    /// Returns whether nothing is known to listen on the port.
    pub(super) fn is_silent(&self) -> bool {
        self.redirects.is_empty() && (self.answer.is_silence() || matches!(self.answer, Answer::Fault(Fault::NoWay(_))))
    }

    /// Returns whether the server understood the check, and reported a fault.
    pub(super) fn is_sick(&self) -> bool {
        matches!(self.answer, Answer::Http { status: 500.., .. } | Answer::Serving(0 | 2..))
    }

    /// Returns whether something answered, but not in the protocol of the request.
    pub(super) fn is_garbled(&self) -> bool {
        matches!(self.answer, Answer::Fault(Fault::Broken(_) | Fault::NotTls))
    }

    pub(super) fn took_over(&self, seconds: i64) -> bool {
        self.answer != Answer::Connected && self.took > Duration::from_secs(seconds.unsigned_abs())
    }
}

impl<'a, P: Prober> Inquiry<'a, P> {
    pub(super) fn new(suspect: &'a Suspect, prober: &'a mut P) -> Self {
        Self { suspect, prober, prefers_loopback: false, replies: Vec::new() }
    }

    pub(super) async fn send(
        &mut self,
        probe: Setting,
        on_loopback: bool,
        purpose: &'static str,
    ) -> Result<Reply, Obstacle> {
        self.prober.send(&Question { probe, on_loopback, purpose }).await
    }

    /// Sends a draft, unless the same request was sent before. Returns `None` if no request is left.
    pub(super) async fn try_draft(&mut self, draft: &Draft, purpose: &'static str) -> Result<Option<Reply>, Obstacle> {
        let probe = draft.with(Amendment::Timeout(draft.timeout().max(MIN_DRAFT_TIMEOUT))).setting();
        if let Some((_, reply)) = self.replies.iter().find(|(handler, _)| handler == probe.handler()) {
            return Ok(Some(reply.clone()));
        }
        if !self.has_more_than(0) {
            return Ok(None);
        }
        let reply = self.send(probe.clone(), self.prefers_loopback, purpose).await?;
        self.remember(&probe, reply.clone());
        Ok(Some(reply))
    }

    pub(super) fn remember(&mut self, probe: &Setting, reply: Reply) {
        self.replies.push((probe.handler().clone(), reply));
    }

    pub(super) fn has_more_than(&self, requests: usize) -> bool {
        self.prober.requests_left() > requests
    }

    /// Returns whether the kubelet would count `reply` as a failure. The trip through the API server takes time too, so
    /// a late reply counts only if the kubelet has seen timeouts.
    pub(super) fn fails(&self, draft: &Draft, reply: &Reply) -> bool {
        !reply.passes() || (self.suspect.suspicion.symptom == Symptom::Timeout && reply.took_over(draft.timeout()))
    }
}
