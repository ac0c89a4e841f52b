//! The probe uses TLS on a plain port or plain HTTP on a TLS port, or is redirected to HTTPS.

use super::case::set_in_handler;
use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Diagnosis};
use crate::Handler;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "wrong-scheme",
    seen_when: "The probe uses TLS on a plain port, or the reverse, or is redirected to that",
    cure: Some("The other scheme"),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Option<Diagnosis> {
    let case = &failure.case;
    let container = failure.case.subject.container;
    let Handler::Http(http) = &failure.probe.handler else { return None };
    let port = container.resolve(&http.port)?;
    let named_for_tls = |name: &str| name.contains("https") || name.contains("tls");
    let looks_like_tls = port % 1000 == 443
        || container
            .ports
            .iter()
            .any(|declared| declared.number == port && declared.name.as_deref().is_some_and(named_for_tls));
    let redirected = failure.event.is_some_and(|event| event.text.starts_with("Get \"https://"));
    let (what, hint, scheme) = match (failure.symptom, http.https) {
        (Symptom::PlainAnswerToTls, true) => {
            (format!("speaks HTTPS to port {port}, which answers in plain HTTP"), "", Some("HTTP"))
        }
        (Symptom::TlsAnswerToPlain, false) => {
            (format!("speaks plain HTTP to port {port}, which answers in TLS"), "", Some("HTTPS"))
        }
        (Symptom::Status(400) | Symptom::Dropped, false) if looks_like_tls && !redirected => (
            format!("speaks plain HTTP to port {port}, which turns it away"),
            "the port looks meant for TLS, though the server may object to something else",
            Some("HTTPS"),
        ),
        (Symptom::PlainAnswerToTls | Symptom::Refused, false) if redirected => (
            format!("is redirected from port {port} to HTTPS, which the pod does not serve there"),
            "exempt the path from the redirect",
            None,
        ),
        _ => return None,
    };
    let cure = scheme.and_then(|scheme| {
        let fields = case.with_siblings(failure.kind, |other| {
            matches!(other, Handler::Http(sibling) if sibling.https == http.https && container.resolve(&sibling.port) == Some(port))
        });
        case.cure(format!("Use {scheme}."), &fields, |probe| set_in_handler(probe, "scheme", &scheme.into()))
    });
    Some(failure.diagnosis(Cause::WrongScheme, &what, hint).cured_by(cure))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new(
            "TLS to a plain port",
            unready(
                with(up(), json!({"httpGet": {"scheme": "HTTPS"}})),
                r#"Get "https://10.0.0.7:8080/up": http: server gave HTTP response to HTTPS client"#,
            ),
        ),
        Example::new("plain to a TLS port", unready(get("/up", 8443), "HTTP probe failed with statuscode: 400")),
    ]
}
