//! Looks for a change with which a failing probe passes, and which hides no fault.

use super::draft::Draft;
use super::inquiry::Inquiry;
use super::{Obstacle, Prober, Reply, body, paths};
use crate::Handler;
use crate::assess::causes::{Fix, Mistake, Verdict};
use crate::model::amendment::Amendment;
use crate::trial::prober::NO_SUCH_PATH;
use crate::trial::{Answer, CrossCheck, Fault, Transport};

/// The search for a path leaves this many requests, to confirm a find and to try the other probes.
const RESERVE: usize = 6;
/// A check that times out is tried again with a timeout in this range of seconds.
const PATIENCE: (i64, i64) = (10, 30);
const GRPC_UNIMPLEMENTED: u32 = 12;

pub(super) enum Found {
    Fix(Passed, Mistake),
    Verdict(Verdict),
    Nothing,
}

pub(super) struct Passed {
    pub(super) draft: Draft,
    /// Whether it passed exactly as the kubelet would send it.
    pub(super) verified: bool,
}

/// What the same check got on the container's other ports.
#[derive(Default)]
struct OtherPorts {
    /// The ports that are known to be open or closed.
    tried: Vec<u16>,
    open: Vec<u16>,
    /// The ports that answered 404, and to which the probe may move.
    lack_path: Vec<u16>,
}

impl Passed {
    pub(super) fn add_to(&self, fix: &mut Fix) {
        fix.amendments.push((self.draft.field, self.draft.amendments.clone()));
        fix.verified &= self.verified;
    }
}

impl Found {
    fn is_nothing(&self) -> bool {
        matches!(self, Found::Nothing)
    }
}

pub(super) async fn mend(
    inquiry: &mut Inquiry<'_, impl Prober>,
    own: &Draft,
    reply: &Reply,
) -> Result<Found, Obstacle> {
    let is_slow = reply.passes() || reply.answer == Answer::Fault(Fault::TimedOut);
    // A probe that has passed before has the right port, path and protocol.
    let may_be_mistaken = !inquiry.suspect.suspicion.has_passed && !reply.is_sick() && !reply.passes();
    if may_be_mistaken && !reply.redirects.is_empty() && !is_slow {
        return attempt(
            inquiry,
            own.with(Amendment::forwarded_proto()),
            Mistake::Redirect,
            "With the header of a TLS proxy",
        )
        .await;
    }
    if may_be_mistaken
        && let Handler::Http(http) = own.saved.handler()
        && (reply.is_garbled() || reply.status() == Some(400) || (is_slow && http.https))
        && let flipped = own.with(Amendment::Scheme { https: !http.https })
        && let Some(answer) = inquiry.try_draft(&flipped, "The other scheme").await?
        && answer.status().is_some_and(|status| status != 400)
    {
        return Ok(match accept(inquiry, flipped.clone(), &answer).await? {
            Some(passed) => Found::Fix(passed, Mistake::Scheme),
            None if answer.is_sick() => sick(&flipped, &answer),
            None => match elsewhere(inquiry, &flipped, &answer).await? {
                Found::Fix(passed, _) => Found::Fix(passed, Mistake::Scheme),
                other => other,
            },
        });
    }
    match () {
        () if is_slow => with_patience(inquiry, own).await,
        () if may_be_mistaken => elsewhere(inquiry, own, reply).await,
        () => Ok(Found::Nothing),
    }
}

/// Tries the other ports, protocols, paths and host names, with the smallest change first.
async fn elsewhere(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft, reply: &Reply) -> Result<Found, Obstacle> {
    let suspect = inquiry.suspect;
    let status = reply.status();
    let is_closed = reply.is_silent();
    if status.is_some_and(|status| ![400, 401, 403, 404, 415, 421, 426].contains(&status)) {
        return Ok(Found::Nothing);
    }
    let mut ports = OtherPorts::default();
    let mut found = other_ports(inquiry, own, reply, &mut ports).await?;
    if found.is_nothing() && (reply.is_garbled() || matches!(status, Some(400 | 415 | 426))) {
        found = other_protocol(inquiry, own).await?;
    }
    if found.is_nothing() && status == Some(404) {
        found = usual_paths(inquiry, own, Mistake::Path).await?;
    }
    // A declared port that is closed may still open, so both its port and its path are not replaced at once.
    if status == Some(404) || (is_closed && !suspect.declares(own.saved_port)) {
        for port in ports.lack_path {
            if found.is_nothing() {
                found =
                    usual_paths(inquiry, &own.with(Amendment::Port(port)), Mistake::Port { is_closed, status }).await?;
            }
        }
    }
    if let Some(status @ (400 | 403 | 404 | 421)) = status {
        for host in ["localhost"].into_iter().chain(suspect.service_names.iter().map(String::as_str)) {
            if found.is_nothing() {
                let draft = own.with(Amendment::Header { name: "Host", value: host.to_owned() });
                found = attempt(inquiry, draft, Mistake::Header { status }, "With another host name").await?;
            }
        }
    }
    Ok(match found {
        Found::Nothing if is_closed => Found::Verdict(Verdict::Closed {
            others: ports.tried,
            open: ports.open,
            is_refused_outside: inquiry.is_refused_outside,
        }),
        Found::Nothing if reply.is_garbled() => Found::Verdict(Verdict::OtherProtocol),
        found => found,
    })
}

async fn other_ports(
    inquiry: &mut Inquiry<'_, impl Prober>,
    own: &Draft,
    reply: &Reply,
    ports: &mut OtherPorts,
) -> Result<Found, Obstacle> {
    let suspect = inquiry.suspect;
    let is_closed = reply.is_silent();
    let is_tcp = matches!(own.saved.handler(), Handler::Tcp { .. });
    for port in suspect.other_ports(own.saved_port) {
        let draft = own.with(Amendment::Port(port));
        if !inquiry.may_send(&draft) {
            continue;
        }
        let Some(answer) = inquiry.try_draft(&draft, "The same check on another port").await? else {
            return Err(Obstacle("There are too many ports to try.".to_owned()));
        };
        let may_be_sandbox = answer.transport == Transport::PortForward && inquiry.target().sandbox_remark().is_some();
        ports.tried.extend((!(answer.is_silent() && may_be_sandbox)).then_some(port));
        ports.open.extend((!answer.is_silent()).then_some(port));
        // The pod would become ready while the port that gets its traffic is still closed.
        let hides_closed_port = is_closed && suspect.gets_traffic(own.saved_port) && !suspect.gets_traffic(port);
        if hides_closed_port || (is_tcp && suspect.is_auxiliary(port)) {
            continue;
        }
        if answer.is_sick() {
            return Ok(sick(&draft, &answer));
        }
        ports.lack_path.extend((answer.status() == Some(404)).then_some(port));
        if let Some(passed) = accept(inquiry, draft, &answer).await? {
            return Ok(Found::Fix(passed, Mistake::Port { is_closed, status: reply.status() }));
        }
    }
    Ok(Found::Nothing)
}

async fn other_protocol(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Found, Obstacle> {
    if !matches!(own.saved.handler(), Handler::Http(_)) {
        return usual_paths(inquiry, own, Mistake::Protocol).await;
    }
    let grpc = own.with(Amendment::ToGrpc(own.saved_port));
    let reply = inquiry.try_draft(&grpc, "gRPC in place of HTTP").await?;
    let has_no_health_service =
        reply.is_some_and(|reply| matches!(reply.answer, Answer::GrpcError { code: GRPC_UNIMPLEMENTED, .. }));
    let draft = if has_no_health_service { own.with(Amendment::ToTcp(own.saved_port)) } else { grpc };
    attempt(inquiry, draft, Mistake::Protocol, "A TCP check, as the server has no gRPC health service").await
}

async fn usual_paths(
    inquiry: &mut Inquiry<'_, impl Prober>,
    base: &Draft,
    mistake: Mistake,
) -> Result<Found, Obstacle> {
    let respelt = if mistake == Mistake::Path { paths::respellings(base.saved_path()) } else { Vec::new() };
    let respelt = respelt.iter().map(|path| (path.as_str(), "The same path in another spelling"));
    // Another container's health path says nothing about this container.
    let is_neighbour = inquiry.suspect.suspicion.asks_neighbour && base.port() == inquiry.suspect.own().saved_port;
    let usual =
        paths::usual(base.field).into_iter().filter(|_| !is_neighbour).map(|path| (path, "A usual health path"));
    let candidates: Vec<_> = respelt.chain(usual).filter(|(path, _)| *path != base.saved_path()).collect();
    for (path, purpose) in candidates {
        let draft = on_path(base, path);
        let reply = match inquiry.has_more_than(RESERVE) {
            true => inquiry.try_draft(&draft, purpose).await?,
            false => None,
        };
        let Some(reply) = reply.filter(|reply| reply.status().is_some()) else { break };
        // A later path may pass, but moving there would hide the fault that this one reports.
        if reply.is_sick() {
            return Ok(sick(&draft, &reply));
        }
        if let Some(passed) = accept(inquiry, draft, &reply).await? {
            return Ok(Found::Fix(passed, mistake));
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
async fn with_patience(inquiry: &mut Inquiry<'_, impl Prober>, own: &Draft) -> Result<Found, Obstacle> {
    let timeout = own.timeout();
    let seconds = timeout.saturating_mul(3).clamp(PATIENCE.0, PATIENCE.1);
    let mut longest = 0;
    for _ in 0..2 {
        let probe = own.with(Amendment::Timeout(seconds)).setting();
        let reply = inquiry.send(probe.clone(), inquiry.prefers_loopback, "With a longer timeout").await?;
        if reply.answer == Answer::Fault(Fault::TimedOut) {
            return Ok(Found::Verdict(Verdict::Hangs(seconds)));
        }
        if !reply.passes() || !reply.took_over(timeout) {
            return Ok(if reply.is_sick() {
                Found::Verdict(super::describe(inquiry, &reply))
            } else {
                Found::Verdict(Verdict::NothingNew)
            });
        }
        longest = longest.max(u32::try_from(reply.took.as_millis()).unwrap_or(u32::MAX));
        // Another probe often makes the same check, and a crash loop leaves little time to repeat a slow one.
        inquiry.remember(&probe, reply);
    }
    let draft = own.with(Amendment::Timeout(twice(longest)));
    Ok(Found::Fix(Passed { draft, verified: true }, Mistake::Timeout { took_ms: longest }))
}

/// Returns twice `millis`, in whole seconds.
fn twice(millis: u32) -> i64 {
    i64::from(millis.div_ceil(500))
}

/// Finds a check for the probes that restart the container, which passes while their own check reports a fault.
pub(super) async fn independent_check(inquiry: &mut Inquiry<'_, impl Prober>) -> Result<Option<Fix>, Obstacle> {
    let own = inquiry.suspect.own();
    let other_paths =
        paths::LIVENESS.into_iter().filter(|path| *path != own.saved_path()).map(|path| on_path(&own, path));
    let drafts: Vec<Draft> =
        other_paths.chain([on_path(&own, paths::PLAIN[0]), own.with(Amendment::ToTcp(own.saved_port))]).collect();
    for draft in drafts {
        if let Found::Fix(passed, _) =
            attempt(inquiry, draft, Mistake::Path, "A check that needs no other service").await?
        {
            let amendments =
                inquiry.suspect.suspicion.dependent.iter().map(|field| (*field, passed.draft.amendments.clone()));
            return Ok(Some(Fix { amendments: amendments.collect(), verified: passed.verified, ..Fix::default() }));
        }
    }
    Ok(None)
}

async fn attempt(
    inquiry: &mut Inquiry<'_, impl Prober>,
    draft: Draft,
    mistake: Mistake,
    purpose: &'static str,
) -> Result<Found, Obstacle> {
    let Some(reply) = inquiry.try_draft(&draft, purpose).await? else { return Ok(Found::Nothing) };
    Ok(accept(inquiry, draft, &reply).await?.map_or(Found::Nothing, |passed| Found::Fix(passed, mistake)))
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
            let Some(again) = inquiry.try_draft(&draft, "With another host name").await? else { return Ok(None) };
            reply = again;
        }
        if !is_health_check(inquiry, &draft, &reply).await? {
            return Ok(None);
        }
    }
    let verified = is_certain && !draft.withholds_parts();
    if reply.took_over(draft.timeout()) {
        draft = draft.with(Amendment::Timeout(twice(u32::try_from(reply.took.as_millis()).unwrap_or(u32::MAX))));
    }
    Ok(Some(Passed { draft, verified }))
}

async fn is_health_check(
    inquiry: &mut Inquiry<'_, impl Prober>,
    draft: &Draft,
    reply: &Reply,
) -> Result<bool, Obstacle> {
    let Answer::Http { status: 200..300, body, .. } = &reply.answer else {
        return Ok(reply.status().is_none() && reply.passes());
    };
    let changes_port = draft.port() != draft.saved_port;
    let path = draft.new_path().unwrap_or(draft.saved_path());
    let moves = changes_port || draft.new_path().is_some();
    // Any other redirect may lead to a login page.
    let stays = reply.redirects.iter().all(|target| target.trim_end_matches('/') == path.trim_end_matches('/'));
    let is_guess = draft.new_path().is_some() || (changes_port && inquiry.suspect.is_auxiliary(draft.port()));
    let is_page = is_guess && body::is_page(path, body);
    let is_plausible = stays && !is_page && !body::says_down(body);
    Ok(is_plausible && !(moves && passes_any_path(inquiry, draft).await?))
}

/// If no request is left to find out, the answer is yes.
async fn passes_any_path(inquiry: &mut Inquiry<'_, impl Prober>, draft: &Draft) -> Result<bool, Obstacle> {
    let reply = inquiry.try_draft(&on_path(draft, NO_SUCH_PATH), "A path that should not exist").await?;
    Ok(reply.is_none_or(|reply| reply.redirects.is_empty() && matches!(reply.status(), Some(200..300))))
}

fn sick(draft: &Draft, reply: &Reply) -> Found {
    let down = match &reply.answer {
        Answer::Http { body, .. } => body::parts_down(body),
        _ => Vec::new(),
    };
    Found::Verdict(Verdict::FailsElsewhere { amendments: draft.amendments.clone(), status: reply.status(), down })
}
