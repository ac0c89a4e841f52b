//! Asks the questions of one investigation, and remembers the replies so that none is asked twice.

use super::draft::Draft;
use super::{Hints, Look, Suspect, body};
use crate::clues;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::probe_check::{
    Answer, CrossCheck, Fault, Obstacle, Prober, Question, Reply, Target, Transport, cross_check,
};
use crate::record::checks::{Asked, Check, Seen};
use crate::{Handler, Seconds, Setting};

/// A changed probe gets at least this many seconds, so that a slow API server does not hide a good fix.
const MIN_DRAFT_TIMEOUT: Seconds = Seconds(3);

pub(super) struct Inquiry<'a, P> {
    pub(super) suspect: &'a Suspect,
    pub(super) hints: &'a Hints,
    prober: &'a mut P,
    /// This is set once the pod's own address is known to answer probescope differently from the kubelet.
    pub(super) prefers_loopback: bool,
    pub(super) look: Look,
    /// Whether the saved probe is known to get an answer in its own protocol. That overrules the port's name.
    pub(super) is_understood: bool,
    replies: Vec<(Handler, Reply)>,
}

impl<'a, P: Prober> Inquiry<'a, P> {
    pub(super) fn new(suspect: &'a Suspect, hints: &'a Hints, prober: &'a mut P) -> Self {
        let is_understood = matches!(suspect.probe.symptom, Symptom::Status(_));
        let look = Look { field: suspect.probe.kind.field(), checks: Vec::new() };
        Self { suspect, hints, prober, prefers_loopback: false, look, is_understood, replies: Vec::new() }
    }

    pub(super) fn target(&self) -> &Target {
        self.prober.target()
    }

    /// Returns whether HTTP and gRPC may go to `port`.
    pub(super) fn may_get_http(&self, port: u16) -> bool {
        self.target().protocol_of(port).may_get_http() || (self.is_understood && port == self.suspect.own().saved_port)
    }

    pub(super) fn may_send(&self, draft: &Draft) -> bool {
        matches!(draft.setting().handler(), Handler::Tcp { .. }) || self.may_get_http(draft.port())
    }

    /// Finds out whether the kubelet would get `reply` too. If the host name matters, later requests use the right one.
    pub(super) async fn cross_check(&mut self, draft: &Draft, reply: Reply) -> CrossCheck {
        let first_transport = reply.transport;
        let checked = cross_check(self.prober, draft.field, &patient(draft), reply).await;
        self.prefers_loopback |= first_transport == Transport::Proxy && checked.reply().transport != first_transport;
        checked
    }

    /// Tests whether `port` is open on the pod's own address. Only HTTP can be sent there.
    pub(super) async fn check_address(&mut self, port: u16) -> Result<Reply, Obstacle> {
        self.prober.send(&Question::whether_open(port)?).await
    }

    pub(super) async fn send(
        &mut self,
        probe: Setting,
        on_loopback: bool,
        purpose: &'static str,
    ) -> Result<Reply, Obstacle> {
        self.prober.send(&Question { probe, on_loopback, purpose }).await
    }

    /// Sends a draft, unless the same request was sent before. Returns `None` if no request is left, or if
    /// the port is for another protocol.
    pub(super) async fn try_draft(&mut self, draft: &Draft, purpose: &'static str) -> Result<Option<Reply>, Obstacle> {
        let probe = patient(draft);
        if let Some((_, reply)) = self.replies.iter().find(|(handler, _)| handler == probe.handler()) {
            return Ok(Some(reply.clone()));
        }
        if !self.has_more_than(0) || !self.may_send(draft) {
            return Ok(None);
        }
        let mut reply = self.send(probe.clone(), self.prefers_loopback, purpose).await?;
        if reply.transport == Transport::Proxy && reply.may_reject_host() {
            reply = self.cross_check(draft, reply).await.reply().clone();
        }
        self.remember(&probe, reply.clone());
        Ok(Some(reply))
    }

    /// Keeps what `draft` got as a fact for the diagnosis.
    pub(super) fn note(&mut self, draft: &Draft, asked: Asked, reply: &Reply) {
        let is_redirected = !reply.redirects.is_empty();
        let symptom = match &reply.answer {
            _ if !self.fails(draft, reply) => None,
            _ if reply.passes() => Some(Symptom::Timeout),
            Answer::Http { status, .. } => Some(Symptom::Status(*status)),
            Answer::Fault(Fault::BodyCutOff(status)) => Some(Symptom::CutBody(Some(*status))),
            Answer::Serving(_) | Answer::GrpcError { .. } => Some(Symptom::BadAnswer),
            Answer::Fault(Fault::TimedOut) => Some(Symptom::Timeout),
            // What a redirect has led to says nothing about the probe's own port.
            _ if is_redirected => Some(Symptom::Unknown),
            _ if reply.is_refused() => Some(Symptom::Refused),
            _ if reply.is_garbled() => Some(Symptom::OtherProtocol),
            _ => Some(Symptom::Unknown),
        };
        let parts_down = match &reply.answer {
            Answer::Http { .. } if !reply.passes() => body::parts_down(&reply.excerpt),
            _ => Vec::new(),
        };
        // The body of a 404 or a redirect only repeats its status.
        let is_servers_fault = reply.status().is_some_and(|status| status >= 500);
        let error = is_servers_fault.then(|| clues::read_output(&reply.excerpt.text)).flatten().map(Box::new);
        self.note_seen(draft, asked, Seen { symptom, is_redirected, took_ms: reply.took_ms(), parts_down, error });
    }

    pub(super) fn note_seen(&mut self, draft: &Draft, asked: Asked, reply: Seen) {
        self.look.checks.push(Check { field: draft.field, asked, reply });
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
        !reply.passes() || (self.suspect.probe.symptom == Symptom::Timeout && reply.took_over(draft.timeout()))
    }
}

fn patient(draft: &Draft) -> Setting {
    draft.with(Amendment::Timeout(draft.timeout().max(MIN_DRAFT_TIMEOUT))).setting()
}
