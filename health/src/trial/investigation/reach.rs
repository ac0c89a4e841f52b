//! Finds out whether the saved probe's request arrives, by comparing the pod's own address with its loopback address.
//!
//! probescope does not stand where the kubelet stands. So a failure to reach the pod's address counts only if the
//! kubelet fails in the same way.

use serde_json::json;

use super::draft::Draft;
use super::inquiry::Inquiry;
use super::paths::NO_SUCH_PATH;
use super::{Obstacle, Prober, Reply};
use crate::assess::causes::{Symptom, Verdict};
use crate::text::words;
use crate::trial::{Answer, Fault, Transport};
use crate::{Handler, Setting};

const ON_LOOPBACK: &str = "The same check on the loopback address";
const AGAIN: &str = "The saved probe again";

pub(super) enum Reach {
    Blocked(Verdict),
    /// This is the best view of what the kubelet gets.
    Answered(Reply),
}

pub(super) async fn locate(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Reach, Obstacle> {
    let on_loopback = inquiry.suspect.is_checked_on_loopback;
    inquiry.prefers_loopback = on_loopback;
    let first = inquiry.send(own.setting(), on_loopback, "The saved probe").await?;
    let reach = match inquiry.suspect.first_transport() {
        _ if on_loopback => Reach::Answered(first),
        Transport::Proxy => from_address(inquiry, own, first).await?,
        _ => from_loopback(inquiry, own, first).await?,
    };
    match &reach {
        Reach::Answered(Reply { answer: Answer::Fault(Fault::NoWay(why)), .. }) => {
            Err(Obstacle(format!("The pod cannot be reached from here: {why}.")))
        }
        _ => Ok(reach),
    }
}

async fn from_address(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft, first: Reply) -> Result<Reach, Obstacle> {
    let suspect = inquiry.suspect;
    let symptom = suspect.suspicion.symptom;
    let kubelet_differs =
        matches!(symptom, Symptom::Status(_) | Symptom::Refused | Symptom::Timeout | Symptom::NoConnection);
    if matches!(first.answer, Answer::Fault(Fault::Broken(_))) && first.redirects.is_empty() {
        if let Some(proxy) = suspect.mesh_proxy {
            return Err(Obstacle(format!(
                "The connection was reset. The mesh proxy {} probably accepts only mutual TLS.",
                words::code(proxy)
            )));
        } else if kubelet_differs {
            return Err(Obstacle(
                "The connection was broken, which the kubelet does not report. A mesh or a firewall may be in the way."
                    .to_owned(),
            ));
        }
    }
    if suspect.mesh_proxy.is_some() {
        inquiry.prefers_loopback = true;
        return Ok(Reach::Answered(inquiry.send(own.setting(), true, ON_LOOPBACK).await?));
    }
    if first.is_silent() {
        let inner = inquiry.send(own.setting(), true, ON_LOOPBACK).await?;
        if inner.is_silent() {
            return Ok(Reach::Answered(inner));
        }
        // The server may have begun to listen between the two requests.
        let again = inquiry.send(own.setting(), false, AGAIN).await?;
        return Ok(if again.is_silent() { compare(inquiry, own, &again, inner) } else { Reach::Answered(again) });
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
            return Ok(Reach::Answered(inner));
        }
    }
    Ok(Reach::Answered(first))
}

async fn from_loopback(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft, first: Reply) -> Result<Reach, Obstacle> {
    let is_refused = first.is_silent() && first.answer == Answer::Fault(Fault::Refused);
    let is_known_open = inquiry.suspect.suspicion.symptom.is_answer() || first.is_silent();
    inquiry.prefers_loopback = inquiry.suspect.mesh_proxy.is_some();
    if inquiry.prefers_loopback || (is_known_open && !is_refused) {
        return Ok(Reach::Answered(first));
    }
    let outer = knock(inquiry, own.saved_port).await?;
    if outer.is_silent() == is_refused {
        return Ok(Reach::Answered(first));
    }
    // The server may have started or stopped between the two requests.
    let again = inquiry.send(own.setting(), true, AGAIN).await?;
    match (again.is_silent(), outer.is_silent()) {
        (true, false) => Err(Obstacle(
            "The server listens only on the pod's own address. probescope can send this probe only to the loopback address.".to_owned(),
        )),
        (false, true) => Ok(compare(inquiry, own, &outer, again)),
        _ => Ok(Reach::Answered(again)),
    }
}

/// Sends the saved probe once more, and returns whether its port answers now.
pub(super) async fn has_opened(inquiry: &mut Inquiry<'_, impl Prober>) -> Result<bool, Obstacle> {
    let own = inquiry.suspect.own().setting();
    Ok(inquiry.has_more_than(0) && !inquiry.send(own, inquiry.prefers_loopback, AGAIN).await?.is_silent())
}

/// Tests whether `port` is open on the pod's own address. Only HTTP can be sent there, and any reply shows an open port.
pub(super) async fn knock(inquiry: &mut Inquiry<'_, impl Prober>, port: u16) -> Result<Reply, Obstacle> {
    let probe = Setting::from_value(&json!({"httpGet": {"path": NO_SUCH_PATH, "port": port}, "timeoutSeconds": 2}));
    let probe = probe.unwrap_or_else(|| inquiry.suspect.own().saved);
    inquiry.send(probe, false, "Whether the port is open on the pod's address").await
}

/// Explains a port that is silent on the pod's address (`outer`), and answers on its loopback address (`inner`).
fn compare(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft, outer: &Reply, inner: Reply) -> Reach {
    let suspicion = &inquiry.suspect.suspicion;
    let is_refused = outer.answer == Answer::Fault(Fault::Refused);
    let no_connection = match (suspicion.symptom, own.saved.handler()) {
        (Symptom::NoConnection | Symptom::Unreachable, _) | (Symptom::Refused, Handler::Grpc { .. }) => true,
        // The kubelet has one message for a lost connection attempt and for a slow answer.
        (Symptom::Timeout | Symptom::Unknown, Handler::Http(_)) => !inner.took_over(1),
        _ => false,
    };
    if is_refused && matches!(suspicion.symptom, Symptom::Refused | Symptom::Unknown) {
        Reach::Blocked(Verdict::LoopbackOnly)
    } else if !is_refused && no_connection && !suspicion.is_reached {
        Reach::Blocked(Verdict::Unreachable)
    } else {
        inquiry.prefers_loopback = true;
        Reach::Answered(inner)
    }
}
