//! The probe speaks a protocol that the server on its port does not accept.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::model::amendment::Amendment;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "wrong-protocol",
    seen_when: "An HTTP probe gets an HTTP/2 frame, or the server wants a client certificate. After an investigation, also a gRPC probe on a port that speaks something else",
    cure: Some("A handler that the server accepts"),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Option<Diagnosis> {
    let port = failure.port()?;
    let amend =
        |summary: &str, amendment| failure.case.amend(summary.to_owned(), &failure.fields_on_same_port(), &amendment);
    match failure.symptom {
        Symptom::Http2Answer => {
            let what = format!("sends HTTP/1.1 to port {port}");
            let why = "The server answers in HTTP/2, as a gRPC server does.";
            let title = failure.title("sends HTTP to a gRPC port");
            let cure =
                amend("Use a gRPC probe. The server must have the gRPC health service.", Amendment::ToGrpc(port));
            Some(failure.diagnosis(Cause::WrongProtocol, Certainty::Confirmed, &title, &what, why).cured_by(cure))
        }
        Symptom::WantsClientCertificate => {
            let what = format!("is rejected on port {port}");
            let why = "The server wants a client certificate. The kubelet cannot present one.";
            let title = failure.title("has no client certificate");
            let cure = amend("Use a TCP probe.", Amendment::ToTcp(port));
            let diagnosis = failure.diagnosis(Cause::WrongProtocol, Certainty::Confirmed, &title, &what, why);
            let advice =
                "Serve the health check on a port that needs no certificate, or use an exec probe that has one.";
            Some(diagnosis.advising(advice).cured_by(cure))
        }
        _ => None,
    }
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let answered = |bytes: &str| {
        let error = r#"Get "http://10.0.0.7:8080/up": net/http: HTTP/1.x transport connection broken: malformed HTTP"#;
        unready(up(), &format!("{error} {bytes}"))
    };
    let https = with(up(), json!({"httpGet": {"scheme": "HTTPS"}}));
    vec![
        Example::new(
            "a Go gRPC server",
            answered(r#"response "\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x05\x00\x00@\x00""#),
        ),
        Example::new("a Node gRPC server", answered(r#"response "\x00\x00\x00\x04\x00\x00\x00\x00\x00""#)),
        Example::new(
            "a Python gRPC server",
            answered(r#"response "\x00\x00$\x04\x00\x00\x00\x00\x00\x00\x03\x7f\xff\xff\xff""#),
        ),
        Example::new("a frame of twelve bytes", answered(r#"response "\x00\x00\f\x04\x00\x00\x00\x00\x00\x00\x04""#)),
        Example::new("a Java gRPC server", answered(r#"status code "HTTP/1.x""#)),
        Example::new(
            "a client certificate",
            unready(https, r#"Get "https://10.0.0.7:8080/up": remote error: tls: certificate required"#),
        ),
    ]
}
