//! The probe uses TLS on a plain port or the reverse, or is redirected to HTTPS.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::Handler;
use crate::model::amendment::Amendment;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "wrong-scheme",
    seen_when: "The probe uses TLS on a plain port, or the reverse, or is redirected to HTTPS",
    cure: Some("The other scheme. For a redirect, the header `X-Forwarded-Proto`"),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Option<Diagnosis> {
    let case = &failure.case;
    let Handler::Http(http) = &failure.probe.handler else { return None };
    let port = failure.port()?;
    let named_for_tls = |name: &str| name.contains("https") || name.contains("tls");
    let looks_like_tls = port % 1000 == 443
        || (case.subject.container.ports.iter())
            .any(|declared| declared.number == port && declared.name.as_deref().is_some_and(named_for_tls));
    let redirected = failure.event.is_some_and(|event| event.text.starts_with("Get \"https://"));
    let fields = case.with_siblings(failure.kind, |other| {
        matches!(other, Handler::Http(sibling) if sibling.https == http.https && case.port_of(other) == Some(port))
    });
    let (certainty, why) = match (failure.symptom, http.https) {
        (Symptom::PlainAnswerToTls, true) => (Certainty::Confirmed, "The port answers in plain HTTP."),
        (Symptom::TlsAnswerToPlain, false) => (Certainty::Confirmed, "The port answers in TLS."),
        (Symptom::Status(400) | Symptom::Dropped, false) if looks_like_tls && !redirected => (
            Certainty::Likely,
            "The server rejects the request. The port's name or number suggests that it expects HTTPS.",
        ),
        (Symptom::PlainAnswerToTls | Symptom::Refused, false) if redirected => {
            let what = format!("is redirected from port {port} to HTTPS");
            let why = "The kubelet follows the redirect, and the pod does not serve HTTPS there.";
            let summary = "If the server trusts a proxy's header, send `X-Forwarded-Proto: https`.".to_owned();
            let diagnosis =
                failure.diagnosis(Cause::WrongScheme, Certainty::Confirmed, &redirect_title(failure), &what, why);
            let cure = case.amend(summary, &fields, &Amendment::forwarded_proto());
            return Some(diagnosis.advising("Exempt the health check from the redirect.").cured_by(cure));
        }
        _ => return None,
    };
    let what = format!("sends {} to port {port}", name(http.https));
    let cure = case.amend(format!("Use {}.", name(!http.https)), &fields, &Amendment::Scheme { https: !http.https });
    Some(failure.diagnosis(Cause::WrongScheme, certainty, &title(failure), &what, why).cured_by(cure))
}

pub(super) fn name(https: bool) -> &'static str {
    if https { "HTTPS" } else { "plain HTTP" }
}

pub(super) fn title(failure: &Failure<'_>) -> String {
    failure.title("uses the wrong scheme")
}

pub(super) fn redirect_title(failure: &Failure<'_>) -> String {
    failure.title("is redirected to HTTPS")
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
        Example::new(
            "a redirect to HTTPS",
            unready(up(), r#"Get "https://10.0.0.7:8080/up": http: server gave HTTP response to HTTPS client"#),
        ),
    ]
}
