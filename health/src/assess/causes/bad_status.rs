//! The container answers the probe, but not with success.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Cure, Diagnosis, killed_while_starting};
use crate::model::amendment::Amendment;
use crate::model::event::Signal;
use crate::model::template::Relay;
use crate::text::words;
use crate::{Handler, ProbeKind, redact};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "bad-status",
    seen_when: "The container answers, but not with success",
    cure: Some(
        "For a 404, another probe's path. For a 503 that kills it before any pass, more time to start. After an investigation, the port, path or header that passed",
    ),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let action = failure.action();
    let Symptom::Status(code) = failure.symptom else {
        let said = failure.event.and_then(|event| failure.case.quote(event)).unwrap_or_default();
        let what = format!("gets an answer to {action} that does not pass");
        let title = failure.title("gets a failing answer");
        return failure.diagnosis(
            Cause::BadStatus,
            Certainty::Confirmed,
            &title,
            &what,
            &format!("The kubelet says {said}."),
        );
    };
    let cure = match code {
        404 => sibling_path(failure),
        503 if failure.kills_before_first_pass() => killed_while_starting::cure(failure),
        _ => None,
    };
    let title = failure.title(&format!("gets HTTP {code}"));
    let what = format!("gets HTTP {code} from {action}");
    let (certainty, why) = match failure.relay_caveat().as_str() {
        "" => (Certainty::Confirmed, meaning(failure, code)),
        caveat => {
            (Certainty::Possible, format!("{caveat} So either nothing listens, or the check fails in the server."))
        }
    };
    let diagnosis = failure.diagnosis(Cause::BadStatus, certainty, &title, &what, &why);
    diagnosis.advising(advice(failure, code)).cured_by(cure)
}

pub(super) fn meaning(failure: &Failure<'_>, code: u16) -> String {
    let owner =
        failure.port_owner().map(|owner| format!("This port belongs to the container {}.", words::code(&owner.name)));
    words::sentences(&[meaning_of_status(failure, code), &owner.unwrap_or_default()])
}

fn meaning_of_status(failure: &Failure<'_>, code: u16) -> &'static str {
    match code {
        404 if failure.has_passed() => "This check passed before, so the path is right.",
        404 => "The server on this port has no such path. The path or the port may be wrong.",
        401 | 403 => "The path needs a login, and the probe has none that works.",
        400 | 421 => "The server may reject the pod's address as a `Host` header. Or it may expect HTTPS.",
        405 => "The path does not accept `GET`.",
        429 => "The server counts the checks against a rate limit.",
        500.. if failure.kills_before_first_pass() => {
            "Either it is still starting, or a service that it needs is down."
        }
        502..=504 => "The server says that it is unavailable, or that a service that it needs is down.",
        500.. => "The check fails inside the server.",
        _ => "Only a status from 200 to 399 passes.",
    }
}

pub(super) fn advice(failure: &Failure<'_>, code: u16) -> &'static str {
    match code {
        401 | 403 => "Serve the health check without a login.",
        429 => "Exempt the health check from the rate limit.",
        404 if !failure.has_passed() => "",
        404 | 500.. => "Read the container's log to see why the check fails.",
        _ => "",
    }
}

fn sibling_path(failure: &Failure<'_>) -> Option<Cure> {
    let case = &failure.case;
    let subject = failure.case.subject;
    let Handler::Http(own) = &failure.probe.handler else { return None };
    let same_server = |handler: &Handler| match handler {
        Handler::Http(other) => (case.port_of(handler) == failure.port()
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
            // Knative's proxy fails while the container restarts, so only an earlier pass tells about its path.
            if subject.container.relay(kind.field()) == Some(Relay::QueueProxy) {
                let proxy_started = case.pod().status(Relay::QueueProxy.container())?.running_since()?;
                return (passes || case.pod().ready_changed > Some(proxy_started + 1)).then_some((kind, path));
            }
            (passes || failures.all(|event| Symptom::of(handler, event).is_silence())).then_some((kind, path))
        })?;
    let fields = case.with_siblings(failure.kind, |other| same_server(other).as_ref() == Some(&own.path));
    let summary = format!("Use the path {}, as the {} does.", words::code(&redact::text(&path)), kind.field().label());
    case.amend(summary, &fields, &Amendment::Path(path))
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
        Example::new(
            "a crash loop whose last exit the kubelet has dropped",
            (pod(with(live(), json!({"readinessProbe": up()}))).running(195).status(json!({"restartCount": 4})))
                .fails(Readiness, NOT_FOUND, 15, 1, 50)
                .fails(Liveness, NOT_FOUND, 10, 2, 52)
                .killed_often(Liveness, 4, 12, 185),
        ),
        Example::new(
            "a second outage that lasts",
            [(true, 5), (false, 20), (true, 33), (false, 190)]
                .into_iter()
                .fold(unready(up(), NOT_FOUND), |pod, (ready, when)| pod.turns(ready, when))
                .fails(Readiness, NOT_FOUND, 8, 10, 199),
        ),
        Example::new(
            "the greeting of a database",
            unready(up(), r#"Get "http://10.0.0.7:8080/up": malformed HTTP response "J\x00\x00\x00""#),
        ),
    ]
}
