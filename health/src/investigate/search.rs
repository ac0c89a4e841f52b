//! Looks for a change with which a failing probe passes, and which hides no fault.

use super::draft::Draft;
use super::inquiry::Inquiry;
use super::{Obstacle, Prober, Reply, body, paths};
use crate::model::amendment::Amendment;
use crate::probe_check::prober::NO_SUCH_PATH;
use crate::probe_check::{Answer, CrossCheck, Fault, Transport};
use crate::record::checks::{Amended, Asked};
use crate::{Handler, Seconds};

/// The search for a path leaves this many requests, to confirm a find and to try the other probes.
const RESERVE: usize = 6;
/// A check that times out is tried again with a timeout in this range of seconds.
const LONGER_TIMEOUT: (Seconds, Seconds) = (Seconds(10), Seconds(30));
const GRPC_UNIMPLEMENTED: u32 = 12;
const OTHER_HOST: &str = "With another host name";

pub(super) enum Found {
    Passed(Passed),
    /// A check has shown a fault of the server. A probe that passed somewhere else would hide it.
    Fault,
    Nothing,
}

pub(super) struct Passed {
    pub(super) draft: Draft,
    pub(super) reply: Reply,
    /// Whether it passed exactly as the kubelet would send it.
    pub(super) is_verified: bool,
}

impl Passed {
    pub(super) fn amended(&self) -> Amended {
        Amended { amendments: self.draft.amendments.clone(), is_verified: self.is_verified }
    }
}

impl Found {
    fn is_nothing(&self) -> bool {
        matches!(self, Found::Nothing)
    }
}

/// Looks for a change to `own`, which has failed with `reply`.
pub(super) async fn correction(
    inquiry: &mut Inquiry<'_, impl Prober>,
    own: &Draft,
    reply: &Reply,
) -> Result<Found, Obstacle> {
    let is_slow = reply.passes() || reply.answer == Answer::Fault(Fault::TimedOut);
    // A probe that has passed before has the right port, path and protocol.
    let may_be_mistaken = !inquiry.suspect.probe.has_passed && !reply.reports_fault() && !reply.passes();
    if may_be_mistaken && !reply.redirects.is_empty() && !is_slow {
        return attempt(inquiry, own.with(Amendment::forwarded_proto()), "With the header of a TLS proxy").await;
    }
    let mut may_want_other_scheme = reply.status() == Some(400);
    // A plain server with one worker can hang on a TLS handshake, so the host names are tried first.
    if may_be_mistaken && may_want_other_scheme && !body::asks_for_tls(&reply.excerpt) {
        for draft in with_other_hosts(inquiry, own) {
            let Some(answer) = inquiry.try_draft(&draft, OTHER_HOST).await? else { continue };
            may_want_other_scheme &= answer.status() == Some(400);
            if let Some(passed) = accept(inquiry, draft, &answer).await? {
                return Ok(Found::Passed(passed));
            }
        }
    }
    if may_be_mistaken
        && let Handler::Http(http) = own.saved.handler()
        && (reply.is_garbled() || may_want_other_scheme || (is_slow && http.https))
        && let flipped = own.with(Amendment::Scheme { https: !http.https })
        && let Some(answer) = inquiry.try_draft(&flipped, "The other scheme").await?
        && answer.status().is_some_and(|status| status != 400)
    {
        return match accept(inquiry, flipped.clone(), &answer).await? {
            Some(passed) => Ok(Found::Passed(passed)),
            None if answer.reports_fault() => Ok(fault(inquiry, &flipped, &answer)),
            None => elsewhere(inquiry, &flipped, &answer).await,
        };
    }
    if is_slow {
        with_longer_timeout(inquiry, own).await
    } else if may_be_mistaken {
        elsewhere(inquiry, own, reply).await
    } else {
        Ok(Found::Nothing)
    }
}

/// Tries the other ports, protocols, paths and host names, with the smallest change first.
async fn elsewhere(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft, reply: &Reply) -> Result<Found, Obstacle> {
    let suspect = inquiry.suspect;
    let status = reply.status();
    if status.is_some_and(|status| ![400, 401, 403, 404, 415, 421, 426].contains(&status)) {
        return Ok(Found::Nothing);
    }
    let mut lack_path = Vec::new();
    let mut found = other_ports(inquiry, own, reply, &mut lack_path).await?;
    if found.is_nothing() && (reply.is_garbled() || matches!(status, Some(400 | 415 | 426))) {
        found = other_protocol(inquiry, own).await?;
    }
    if found.is_nothing() && status == Some(404) {
        found = other_paths(inquiry, own, true).await?;
    }
    // A declared port that is closed may still open, so both its port and its path are not replaced at once.
    if status == Some(404) || (reply.is_silent() && !suspect.declares(own.saved_port)) {
        for port in lack_path {
            if found.is_nothing() {
                found = other_paths(inquiry, &own.with(Amendment::Port(port)), false).await?;
            }
        }
    }
    if let Some(400 | 403 | 404 | 421) = status {
        for draft in with_other_hosts(inquiry, own) {
            if found.is_nothing() {
                found = attempt(inquiry, draft, OTHER_HOST).await?;
            }
        }
    }
    // Most servers that need a login leave their health path open.
    if found.is_nothing() && matches!(status, Some(401 | 403)) {
        found = other_paths(inquiry, own, false).await?;
    }
    Ok(found)
}

fn with_other_hosts(inquiry: &Inquiry<'_, impl Prober>, own: &Draft) -> Vec<Draft> {
    let hosts = ["localhost"].into_iter().chain(inquiry.suspect.service_names.iter().map(String::as_str));
    hosts.map(|host| own.with(Amendment::Header { name: "Host", value: host.to_owned() })).collect()
}

/// `lack_path` gets the ports that answered 404, and to which the probe may move.
async fn other_ports(
    inquiry: &mut Inquiry<'_, impl Prober>,
    own: &Draft,
    reply: &Reply,
    lack_path: &mut Vec<u16>,
) -> Result<Found, Obstacle> {
    let suspect = inquiry.suspect;
    let is_tcp = matches!(own.saved.handler(), Handler::Tcp { .. });
    let hints = inquiry.hints;
    for port in suspect.other_ports(own.saved_port).into_iter().chain(hints.ports.iter().map(|hinted| hinted.number)) {
        let hinted = hints.port(port);
        let draft = own.with(Amendment::Port(port));
        if !inquiry.may_send(&draft) {
            continue;
        }
        let Some(answer) = inquiry.try_draft(&draft, "The same check on another port").await? else {
            return Err(Obstacle("There are too many ports to try.".to_owned()));
        };
        let may_be_sandbox = answer.transport == Transport::PortForward && inquiry.target().sandbox_remark().is_some();
        if let Some(hinted) = hinted.filter(|_| !shows_open_port(&answer)) {
            if hinted.is_on_loopback && reply.is_silent() && answer.transport == Transport::Proxy {
                on_loopback(inquiry, &draft).await?;
            }
            continue;
        }
        if !(answer.is_silent() && may_be_sandbox) {
            inquiry.note(&draft, Asked::OnOtherPort(port), &answer);
        }
        let is_side = hinted.is_some_and(|hinted| hinted.is_side);
        let may_open_later =
            suspect.may_open_after(own.saved_port, port) || (is_side && suspect.declares(own.saved_port));
        if (reply.is_silent() && may_open_later) || (is_tcp && (is_side || suspect.is_auxiliary(port))) {
            continue;
        }
        if answer.reports_fault() {
            return Ok(fault(inquiry, &draft, &answer));
        }
        lack_path.extend((answer.status() == Some(404)).then_some(port));
        if let Some(passed) = accept(inquiry, draft, &answer).await? {
            return Ok(Found::Passed(passed));
        }
    }
    Ok(Found::Nothing)
}

fn shows_open_port(reply: &Reply) -> bool {
    reply.passes()
        || reply.is_garbled()
        || matches!(reply.answer, Answer::Http { .. } | Answer::Serving(_) | Answer::GrpcError { .. })
}

/// Tries a port that is said to be open only on the loopback address. No probe can move there.
async fn on_loopback(inquiry: &mut Inquiry<'_, impl Prober>, draft: &Draft) -> Result<(), Obstacle> {
    if inquiry.has_more_than(RESERVE) {
        let reply = inquiry.send(draft.setting(), true, "The same check on that port of the loopback address").await?;
        if shows_open_port(&reply) {
            inquiry.note(draft, Asked::OnOtherLoopbackPort(draft.port()), &reply);
        }
    }
    Ok(())
}

async fn other_protocol(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Found, Obstacle> {
    if !matches!(own.saved.handler(), Handler::Http(_)) {
        return other_paths(inquiry, own, false).await;
    }
    let grpc = own.with(Amendment::ToGrpc(own.saved_port));
    let reply = inquiry.try_draft(&grpc, "gRPC in place of HTTP").await?;
    let has_no_health_service =
        reply.is_some_and(|reply| matches!(reply.answer, Answer::GrpcError { code: GRPC_UNIMPLEMENTED, .. }));
    let draft = if has_no_health_service { own.with(Amendment::ToTcp(own.saved_port)) } else { grpc };
    attempt(inquiry, draft, "A TCP check, as the server has no gRPC health service").await
}

/// Returns each path to try with the reason for it, the likeliest first.
fn candidates(inquiry: &Inquiry<'_, impl Prober>, base: &Draft, has_rarer: bool) -> Vec<(String, &'static str)> {
    let (suspect, saved, field) = (inquiry.suspect, base.saved_path(), base.field);
    let is_on_own_server = base.port() == base.saved_port && matches!(base.saved.handler(), Handler::Http(_));
    let respelt = if is_on_own_server { paths::respellings(saved) } else { Vec::new() };
    let mut all = Vec::from_iter(respelt.into_iter().map(|path| (path, "The same path in another spelling")));
    // Another container's health path says nothing about this container.
    if !(suspect.probe.asks_neighbour && base.port() == suspect.own().saved_port) {
        let program = paths::of_program(suspect.image_name(), field);
        let prefixed = inquiry.hints.prefixes.iter().flat_map(|prefix| paths::under(prefix, saved, program, field));
        all.extend(prefixed.map(|path| (path, "Under the prefix that the log, the arguments or the env name")));
        all.extend(program.map(|path| (path.to_owned(), "The health path of this program")));
        let rarer = paths::rarer(field).into_iter().filter(|_| has_rarer);
        all.extend(paths::usual(field).into_iter().chain(rarer).map(|path| (path.to_owned(), "A usual health path")));
    }
    all.retain(|(path, _)| path != saved);
    all
}

async fn other_paths(inquiry: &mut Inquiry<'_, impl Prober>, base: &Draft, has_rarer: bool) -> Result<Found, Obstacle> {
    for (path, purpose) in candidates(inquiry, base, has_rarer) {
        let draft = on_path(base, &path);
        let reply = match inquiry.has_more_than(RESERVE) {
            true => inquiry.try_draft(&draft, purpose).await?,
            false => None,
        };
        let Some(reply) = reply.filter(|reply| reply.status().is_some()) else { break };
        // A later path may pass, but moving there would hide the fault that this one reports.
        if reply.reports_fault() {
            return Ok(fault(inquiry, &draft, &reply));
        }
        if let Some(passed) = accept(inquiry, draft, &reply).await? {
            return Ok(Found::Passed(passed));
        }
        if reply.passes() && passes_any_path(inquiry, base).await? {
            break;
        }
    }
    Ok(Found::Nothing)
}

fn on_path(base: &Draft, path: &str) -> Draft {
    base.with(match base.saved.handler() {
        Handler::Http(_) => Amendment::Path(path.to_owned()),
        _ => Amendment::ToHttp { port: base.port(), path: path.to_owned() },
    })
}

/// Tells a server that is always slow from one that hangs. One slow answer could also be the end of a long task.
async fn with_longer_timeout(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Found, Obstacle> {
    let timeout = own.timeout();
    let seconds = (timeout * 3).clamp(LONGER_TIMEOUT.0, LONGER_TIMEOUT.1);
    let probe = own.with(Amendment::Timeout(seconds)).setting();
    let mut slow_passes = Vec::new();
    for _ in 0..2 {
        let reply = inquiry.send(probe.clone(), inquiry.prefers_loopback, "With a longer timeout").await?;
        if reply.answer == Answer::Fault(Fault::TimedOut) {
            inquiry.note(own, Asked::WithTimeout(seconds), &reply);
            return Ok(Found::Fault);
        }
        if !reply.passes() || !reply.took_over(timeout) {
            inquiry.note(own, Asked::Saved, &reply);
            return Ok(Found::Nothing);
        }
        // Another probe often makes the same check, and a crash loop leaves little time to repeat a slow one.
        inquiry.remember(&probe, reply.clone());
        slow_passes.push(reply);
    }
    Ok(slow_passes.into_iter().max_by_key(|reply| reply.took).map_or(Found::Nothing, |reply| {
        Found::Passed(Passed { draft: own.with(Amendment::Timeout(twice(reply.took_ms()))), reply, is_verified: true })
    }))
}

/// Returns twice `millis`, in whole seconds.
fn twice(millis: u32) -> Seconds {
    Seconds(millis.div_ceil(500).into())
}

/// Finds a check for the probes that restart the container, which passes while their own check reports a fault.
pub(super) async fn independent_check(inquiry: &mut Inquiry<'_, impl Prober>) -> Result<(), Obstacle> {
    let own = inquiry.suspect.own();
    let other_paths =
        paths::LIVENESS.into_iter().filter(|path| *path != own.saved_path()).map(|path| on_path(&own, path));
    let drafts: Vec<Draft> =
        other_paths.chain([on_path(&own, paths::PLAIN[0]), own.with(Amendment::ToTcp(own.saved_port))]).collect();
    for draft in drafts {
        if let Found::Passed(passed) = attempt(inquiry, draft, "A check that needs no other service").await? {
            for &field in &inquiry.suspect.probe.dependent {
                let draft = Draft { field, ..passed.draft.clone() };
                inquiry.note(&draft, Asked::Independent(passed.amended()), &passed.reply);
            }
            break;
        }
    }
    Ok(())
}

async fn attempt(
    inquiry: &mut Inquiry<'_, impl Prober>,
    draft: Draft,
    purpose: &'static str,
) -> Result<Found, Obstacle> {
    let Some(reply) = inquiry.try_draft(&draft, purpose).await? else { return Ok(Found::Nothing) };
    Ok(accept(inquiry, draft, &reply).await?.map_or(Found::Nothing, Found::Passed))
}

/// Returns the draft as a fix, if `reply` passes and the endpoint is a real health check that the kubelet can reach.
pub(super) async fn accept(
    inquiry: &mut Inquiry<'_, impl Prober>,
    mut draft: Draft,
    reply: &Reply,
) -> Result<Option<Passed>, Obstacle> {
    if !is_health_check(inquiry, &draft, reply).await? {
        return Ok(None);
    }
    let mut reply = reply.clone();
    let mut is_certain = true;
    // The way to the saved port is known already, and a port-forward sends the kubelet's host name.
    if reply.transport == Transport::Proxy || draft.port() != draft.saved_port {
        let checked = inquiry.cross_check(&draft, reply).await;
        is_certain = matches!(checked, CrossCheck::Agrees(_));
        reply = checked.reply().clone();
        if reply.may_reject_host() {
            draft = draft.with(Amendment::localhost());
            let Some(again) = inquiry.try_draft(&draft, OTHER_HOST).await? else { return Ok(None) };
            reply = again;
        }
        if !is_health_check(inquiry, &draft, &reply).await? {
            return Ok(None);
        }
    }
    let is_verified = is_certain && !draft.withholds_parts();
    if reply.took_over(draft.timeout()) {
        draft = draft.with(Amendment::Timeout(twice(reply.took_ms())));
    }
    Ok(Some(Passed { draft, reply, is_verified }))
}

async fn is_health_check(
    inquiry: &mut Inquiry<'_, impl Prober>,
    draft: &Draft,
    reply: &Reply,
) -> Result<bool, Obstacle> {
    let Answer::Http { status: 200..300, .. } = &reply.answer else {
        return Ok(reply.status().is_none() && reply.passes());
    };
    let changes_port = draft.port() != draft.saved_port;
    let path = draft.new_path().unwrap_or(draft.saved_path());
    let moves = changes_port || draft.new_path().is_some();
    // Any other redirect may lead to a login page.
    let stays = reply.redirects.iter().all(|target| target.trim_end_matches('/') == path.trim_end_matches('/'));
    let is_guess = draft.new_path().is_some() || (changes_port && inquiry.suspect.is_auxiliary(draft.port()));
    let body = reply.excerpt.text.as_bytes();
    let is_page = is_guess && body::is_page(path, body);
    let is_plausible = stays && !is_page && !body::says_down(body);
    Ok(is_plausible && !(moves && passes_any_path(inquiry, draft).await?))
}

/// If no request is left to find out, the answer is yes.
async fn passes_any_path(inquiry: &mut Inquiry<'_, impl Prober>, draft: &Draft) -> Result<bool, Obstacle> {
    let reply = inquiry.try_draft(&on_path(draft, NO_SUCH_PATH), "A path that should not exist").await?;
    Ok(reply.is_none_or(|reply| reply.redirects.is_empty() && matches!(reply.status(), Some(200..300))))
}

fn fault(inquiry: &mut Inquiry<'_, impl Prober>, draft: &Draft, reply: &Reply) -> Found {
    inquiry.note(draft, Asked::Elsewhere(draft.amendments.clone()), reply);
    Found::Fault
}
