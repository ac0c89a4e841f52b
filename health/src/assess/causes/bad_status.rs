//! The container answers the probe, but not with success.

use super::case::set_in_handler;
use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Cure, Diagnosis, killed_while_starting};
use crate::model::event::Signal;
use crate::{Handler, ProbeKind, redact};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "bad-status",
    seen_when: "The container answers, but not with success",
    cure: Some("For a 404, another probe's path. For a 503 that kills it before any pass, a startup budget"),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let action = failure.case.action(failure.kind.field());
    let Symptom::Status(code) = failure.symptom else {
        let said = failure.event.and_then(|event| failure.case.quote(event)).unwrap_or_default();
        return failure.diagnosis(Cause::BadStatus, &format!("gets a bad answer from {action} (“{said}”)"), "");
    };
    let hint = match code {
        404 if failure.has_passed() => "it passed before",
        404 => "the server has no such path",
        401 | 403 => "the path wants a login, and the probe has none that works",
        400 | 421 => "the server may reject the pod's address as a Host header, or expect TLS",
        405 => "the path does not take GET",
        429 => "the server counts probes against a rate limit",
        500.. if failure.kills_before_first_pass() => "it is still starting, or something that it depends on is down",
        502..=504 => "the server says that it, or something that it depends on, is unavailable",
        500.. => "the check fails inside the server",
        _ => "only 200 to 399 pass",
    };
    let cure = match code {
        404 => sibling_path(failure),
        503 if failure.kills_before_first_pass() => killed_while_starting::cure(failure)
            .map(|cure| Cure { summary: format!("If it is only slow to start: {}", cure.summary), ..cure }),
        _ => None,
    };
    failure.diagnosis(Cause::BadStatus, &format!("gets {code} from {action}"), hint).cured_by(cure)
}

fn sibling_path(failure: &Failure<'_>) -> Option<Cure> {
    let case = &failure.case;
    let subject = failure.case.subject;
    let Handler::Http(own) = &failure.probe.handler else { return None };
    let same_server = |handler: &Handler| match handler {
        Handler::Http(other) => (subject.container.resolve(&other.port) == subject.container.resolve(&own.port)
            && (&other.host, other.https) == (&own.host, own.https))
            .then(|| other.path.clone()),
        _ => None,
    };
    // A path that has passed before exists, so its 404 is how the application reports a failure.
    if failure.has_passed() {
        return None;
    }
    let (kind, path) =
        [ProbeKind::Liveness, ProbeKind::Readiness, ProbeKind::Startup].into_iter().find_map(|kind| {
            let handler = &subject.container.probe(kind)?.handler;
            let path = same_server(handler).filter(|path| *path != own.path)?;
            let passes = kind == ProbeKind::Readiness && subject.status.is_some_and(|status| status.ready);
            let mut failures = subject.events().filter(|event| event.signal == Signal::ProbeFailed(kind));
            (passes || failures.all(|event| Symptom::of(handler, event).is_silence())).then_some((kind, path))
        })?;
    let fields = case.with_siblings(failure.kind, |other| same_server(other).as_ref() == Some(&own.path));
    let summary = format!("Ask for {}, as the {} does.", redact::text(&path), kind.field().label());
    case.cure(summary, &fields, |probe| set_in_handler(probe, "path", &path.as_str().into()))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a gRPC refusal", unready(grpc(), r#"service unhealthy (responded with "NOT_SERVING")"#)),
        Example::new("a dependency", unready(up(), "HTTP probe failed with statuscode: 503")),
        Example::new(
            "a 404 between the refusals of each start",
            looping(live(), NOT_FOUND).fails(Liveness, REFUSED, 4, 1, 170),
        ),
    ]
}
