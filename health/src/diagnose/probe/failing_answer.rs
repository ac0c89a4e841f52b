//! The server gets the check, and means its failing answer.

use crate::diagnose::Fix;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::event::Signal;
use crate::model::symptom::Symptom;
use crate::text::words;
use crate::{Handler, ProbeKind, Seconds, redact};

const READ_LOG: &str = "Read the container's log to see why the check fails.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let code = match facts.symptom {
        Symptom::Status(code) => code,
        Symptom::BadAnswer => return Some(Claim::new(Support::Plain, "")),
        _ => return None,
    };
    if code < 500 && facts.checks.saved().is_some_and(|reply| reply.is_redirected) {
        let claim = Claim::new(Support::Plain, "the server redirects the check, and the new address gives that answer");
        let advice = "Serve the health check with no redirect. If it leads to a login, exempt the path from that.";
        return Some(claim.titled(facts.title("is redirected, and then fails")).advising(advice));
    }
    let read_log = facts.output.unless_log_is_read(READ_LOG);
    let (meaning, advice) = match code {
        404 if facts.has_passed => ("the server no longer has this path", read_log),
        404 => ("the server on this port has no such path", ""),
        401 | 403 => {
            ("the path needs a login, and the probe has none that works", "Serve the health check without a login.")
        }
        400 | 421 => ("the server rejects the request, such as for its `Host` header", ""),
        405 => ("the path does not accept `GET`", ""),
        429 => ("the server counts the checks against a rate limit", "Exempt the health check from the rate limit."),
        502..=504 => ("the server is unavailable", read_log),
        500.. => ("the check fails inside the server", read_log),
        _ => ("only a status from 200 to 399 passes", ""),
    };
    let may_be_mistyped = code == 404 && !facts.has_passed;
    let was_searched = may_be_mistyped && facts.checks.saved().is_some();
    let owner =
        facts.port.owner.map(|owner| format!("This port belongs to the container {}.", words::code(&owner.name)));
    let search = if was_searched { "No other path or port gave a safe health check." } else { "" };
    let passed = if code == 404 && facts.has_passed { "This check passed before, on the same path." } else { "" };
    let grounds = words::sentences(&[&owner.unwrap_or_default(), search, passed]);
    let claim = Claim::new(Support::Plain, meaning).because(grounds);
    // The investigation has tried the paths of the other probes.
    let fix = if may_be_mistyped && !was_searched { path_of_sibling(facts) } else { None };
    Some(claim.advising(advice).loosened_by(fix))
}

/// Borrows the path of another probe on the same server, if that probe is not known to fail too.
fn path_of_sibling(facts: &ProbeFacts<'_>) -> Option<Fix> {
    let case = &facts.case;
    let Handler::Http(own) = &facts.probe.handler else { return None };
    let path_on_same_server = |handler: &Handler| {
        let Handler::Http(other) = handler else { return None };
        let is_same =
            case.port_of(handler) == facts.port.number && (&other.host, other.https) == (&own.host, own.https);
        is_same.then(|| other.path.clone())
    };
    let (kind, path) =
        [ProbeKind::Liveness, ProbeKind::Readiness, ProbeKind::Startup].into_iter().find_map(|kind| {
            let handler = &case.subject.container.probe(kind)?.handler;
            let path = path_on_same_server(handler).filter(|path| *path != own.path)?;
            has_good_path(facts, kind, handler).then_some((kind, path))
        })?;
    let fields = case.with_siblings(facts.kind, |other| path_on_same_server(other).as_ref() == Some(&own.path));
    let summary = format!("Use the path {}, as the {} does.", words::code(&redact::text(&path)), kind.field().label());
    case.amend(summary, &fields, &Amendment::Path(path))
}

fn has_good_path(facts: &ProbeFacts<'_>, kind: ProbeKind, handler: &Handler) -> bool {
    let subject = facts.case.subject;
    let pod = facts.case.pod();
    if kind == ProbeKind::Readiness && subject.status.is_some_and(|status| status.ready) {
        return true;
    }
    let reporter = subject.container.reporter(kind);
    if reporter != facts.case.name() {
        // The proxy that runs this probe fails while the container restarts, so only an earlier pass tells.
        let proxy_started = pod.status(reporter).and_then(|status| status.running_since());
        return proxy_started.zip(pod.ready_changed).is_some_and(|(started, changed)| changed > started + Seconds(1));
    }
    let mut failures = subject.events().filter(|event| event.signal == Signal::ProbeFailed(kind));
    failures.all(|event| Symptom::of(handler, event).is_silence())
}
