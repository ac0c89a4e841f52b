//! Finds out whether the saved probe's request arrives, by comparing the pod's own address with its loopback address.
//!
//! probescope does not stand where the kubelet stands. So a failure to reach the pod's address counts only if the
//! kubelet fails in the same way.

use super::draft::Draft;
use super::inquiry::Inquiry;
use super::{Obstacle, Prober, Reply};
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::probe_check::{Answer, Fault, Transport};
use crate::record::checks::{Asked, Seen};
use crate::{Handler, Seconds};

const ON_LOOPBACK: &str = "The same check on the loopback address";
const AGAIN: &str = "The saved probe again";

/// Returns the best view of what the kubelet gets, or `None` if what has been noted leaves nothing to search for.
pub(super) async fn locate(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Option<Reply>, Obstacle> {
    let on_loopback = inquiry.suspect.starts_on_loopback;
    inquiry.prefers_loopback = on_loopback;
    let has_no_reply = matches!(inquiry.suspect.probe.symptom, Symptom::Unknown | Symptom::Refused);
    if has_no_reply && !inquiry.may_send(own) {
        // The kubelet sends this very request again and again, and only its reply can show the protocol.
        let reply = inquiry.send(own.setting(), true, ON_LOOPBACK).await?;
        inquiry.is_understood = matches!(reply.answer, Answer::Http { .. } | Answer::Serving(_));
    }
    if !inquiry.may_send(own) {
        return without_http(inquiry, own).await;
    }
    let first = inquiry.send(own.setting(), on_loopback, "The saved probe").await?;
    let reach = match inquiry.suspect.first_transport() {
        _ if on_loopback => Some(trusted(inquiry, first)?),
        Transport::Proxy => from_address(inquiry, own, first).await?,
        _ => from_loopback(inquiry, own, first).await?,
    };
    match &reach {
        Some(Reply { answer: Answer::Fault(Fault::NoWay(why)), .. }) => {
            Err(Obstacle(format!("The pod cannot be reached from here: {why}.")))
        }
        _ => Ok(reach),
    }
}

/// Looks at a probe that sends HTTP or gRPC to a port of another protocol. Only a connection is made.
async fn without_http(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Option<Reply>, Obstacle> {
    let tcp = own.with(Amendment::ToTcp(own.saved_port)).setting();
    let reply = inquiry.send(tcp, true, "Only a connection, because the port is for another protocol").await?;
    if !reply.passes() {
        return Ok(Some(trusted(inquiry, reply)?));
    }
    inquiry.note_seen(own, Asked::Saved, Seen { symptom: Some(Symptom::OtherProtocol), ..Seen::default() });
    Ok(None)
}

/// Returns the reply of a port-forward, unless it is a refusal that a sandbox may have caused.
fn trusted(inquiry: &Inquiry<'_, impl Prober>, inner: Reply) -> Result<Reply, Obstacle> {
    match inquiry.target().sandbox_remark().filter(|_| inner.is_refused()) {
        Some(remark) => Err(Obstacle(remark)),
        None => Ok(inner),
    }
}

async fn from_address(
    inquiry: &mut Inquiry<'_, impl Prober>,
    own: &Draft,
    first: Reply,
) -> Result<Option<Reply>, Obstacle> {
    let suspect = inquiry.suspect;
    let symptom = suspect.probe.symptom;
    let kubelet_differs =
        matches!(symptom, Symptom::Status(_) | Symptom::Refused | Symptom::Timeout | Symptom::NoConnection);
    if matches!(first.answer, Answer::Fault(Fault::Broken(_))) && first.redirects.is_empty() {
        if let Some(mesh) = inquiry.target().mesh() {
            return Err(Obstacle(format!("The connection was reset. {mesh} probably accepts only mutual TLS.")));
        } else if kubelet_differs {
            return Err(Obstacle(
                "The connection was broken, which the kubelet does not report. A mesh or a firewall may be in the way."
                    .to_owned(),
            ));
        }
    }
    if inquiry.target().mesh().is_some() {
        inquiry.prefers_loopback = true;
        let inner = inquiry.send(own.setting(), true, ON_LOOPBACK).await?;
        return Ok(Some(trusted(inquiry, inner)?));
    }
    if first.is_silent() {
        inquiry.note(own, Asked::OnPodAddress, &first);
        let inner = inquiry.send(own.setting(), true, ON_LOOPBACK).await?;
        if inner.is_silent() {
            // A slow server that a port-forward cannot reach is refused there, and times out on the pod's address.
            let is_slow = first.answer == Answer::Fault(Fault::TimedOut) && symptom != Symptom::Refused;
            let is_known = inner.is_refused() && (is_slow || first.is_refused());
            return Ok(Some(if is_known { first } else { trusted(inquiry, inner)? }));
        }
        // The server may have begun to listen between the two requests.
        let again = inquiry.send(own.setting(), false, AGAIN).await?;
        return Ok(if again.is_silent() { compare(inquiry, own, &again, inner) } else { Some(again) });
    }
    // The API server's proxy sends another `Host` header than the kubelet does. A port-forward sends the same one.
    let is_redirect = first.status().is_some_and(|status| (300..400).contains(&status));
    let agrees = |reply: &Reply| match symptom {
        Symptom::Status(status) => reply.status() == Some(status),
        _ => !reply.passes(),
    };
    if (symptom.is_answer() || is_redirect) && !agrees(&first) {
        let inner = inquiry.send(own.setting(), true, ON_LOOPBACK).await?;
        if agrees(&inner) && !inner.is_silent() {
            inquiry.prefers_loopback = true;
            return Ok(Some(inner));
        }
    }
    Ok(Some(first))
}

async fn from_loopback(
    inquiry: &mut Inquiry<'_, impl Prober>,
    own: &Draft,
    first: Reply,
) -> Result<Option<Reply>, Obstacle> {
    let is_refused = first.is_refused();
    let is_known_open = inquiry.suspect.probe.symptom.is_answer() || first.is_silent();
    inquiry.prefers_loopback = inquiry.target().mesh().is_some();
    if inquiry.prefers_loopback || (is_known_open && !is_refused) {
        return Ok(Some(trusted(inquiry, first)?));
    }
    if !inquiry.may_get_http(own.saved_port) {
        // Nothing can be sent to the pod's own address, so the kubelet's refusal stands in for that.
        let probe = &inquiry.suspect.probe;
        if !first.passes() || probe.symptom != Symptom::Refused || probe.has_passed {
            return Ok(Some(trusted(inquiry, first)?));
        }
        inquiry.note(own, Asked::OnLoopback, &first);
        return Ok(None);
    }
    let outer = inquiry.check_address(own.saved_port).await?;
    if outer.is_silent() {
        inquiry.note(own, Asked::OnPodAddress, &outer);
    }
    if outer.is_silent() == is_refused {
        return Ok(Some(if outer.is_refused() { first } else { trusted(inquiry, first)? }));
    }
    // The server may have started or stopped between the two requests.
    let again = inquiry.send(own.setting(), true, AGAIN).await?;
    match (again.is_silent(), outer.is_silent()) {
        (true, false) => {
            let why = inquiry.target().sandbox_remark();
            let why = why.as_deref().unwrap_or("The server listens only on the pod's own address.");
            Err(Obstacle(format!("{why} probescope can send this probe only through a port-forward.")))
        }
        (false, true) => Ok(compare(inquiry, own, &outer, again)),
        _ => Ok(Some(again)),
    }
}

/// Sends the saved probe once more, and returns whether its port answers now.
pub(super) async fn has_opened(inquiry: &mut Inquiry<'_, impl Prober>) -> Result<bool, Obstacle> {
    let own = inquiry.suspect.own();
    let own = if inquiry.may_send(&own) { own } else { own.with(Amendment::ToTcp(own.saved_port)) }.setting();
    Ok(inquiry.has_more_than(0) && !inquiry.send(own, inquiry.prefers_loopback, AGAIN).await?.is_silent())
}

/// Takes a port that is silent on the pod's address (`outer`), and answers on its loopback address (`inner`). If the
/// kubelet gets further than probescope does, the search goes on with `inner`.
fn compare(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft, outer: &Reply, inner: Reply) -> Option<Reply> {
    let probe = &inquiry.suspect.probe;
    let is_refused = outer.answer == Answer::Fault(Fault::Refused);
    let no_connection = match (probe.symptom, own.saved.handler()) {
        (Symptom::NoConnection | Symptom::Unreachable, _) | (Symptom::Refused, Handler::Grpc { .. }) => true,
        // The kubelet has one message for a lost connection attempt and for a slow answer.
        (Symptom::Timeout | Symptom::Unknown, Handler::Http(_)) => !inner.took_over(Seconds(1)),
        _ => false,
    };
    let kubelet_agrees = if is_refused {
        matches!(probe.symptom, Symptom::Refused | Symptom::Unknown)
    } else {
        no_connection && !probe.is_reached
    };
    if !kubelet_agrees {
        inquiry.prefers_loopback = true;
        return Some(inner);
    }
    inquiry.note(own, Asked::OnPodAddress, outer);
    inquiry.note(own, Asked::OnLoopback, &inner);
    None
}
