//! Classifies a failed check. Only the kubelet's own message is read, never the output of a command.

use crate::model::event::Signal;
use crate::{Event, Handler};

const BAD_STATUS: &str = "HTTP probe failed with statuscode: ";

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Symptom {
    Refused,
    Unreachable,
    /// The connection was accepted, then closed with no answer.
    Dropped,
    Status(u16),
    /// The head of the answer arrived, and its body did not. Only a check shows the status.
    CutBody(Option<u16>),
    /// The port is open, and did not answer a check in the protocol of the probe.
    OtherProtocol,
    /// The server gave some other answer that does not count as a pass.
    BadAnswer,
    PlainAnswerToTls,
    TlsAnswerToPlain,
    /// The server answered an HTTP/1.1 request with an HTTP/2 frame, as a gRPC server does.
    Http2Answer,
    WantsClientCertificate,
    Timeout,
    /// The timeout came before a connection was made.
    NoConnection,
    CannotStart,
    NonZeroExit,
    Unknown,
}

impl Symptom {
    pub(crate) fn of(handler: &Handler, event: &Event) -> Symptom {
        event.text.classify(|text| Symptom::read(handler, event.signal, text))
    }

    fn read(handler: &Handler, signal: Signal, text: &str) -> Symptom {
        let errored = matches!(signal, Signal::ProbeErrored(_));
        match handler {
            Handler::Exec { .. } => of_command(text, errored),
            // The kubelet reports an error, and no failure, only for a body that it cannot read.
            Handler::Http(_) if errored && of_connection(text).is_broken_off() => Symptom::CutBody(None),
            // A mesh can turn a gRPC probe into an HTTP probe of its proxy.
            _ if text.starts_with("HTTP probe failed") || text.starts_with("Get \"") => of_connection(text),
            Handler::Grpc { .. } if text.starts_with("timeout: failed to connect") => Symptom::Refused,
            Handler::Grpc { .. } if text.starts_with("timeout:") => Symptom::Timeout,
            Handler::Grpc { .. } if text.starts_with("error: failed to connect") => Symptom::Refused,
            Handler::Grpc { .. } if !errored => Symptom::BadAnswer,
            _ => of_connection(text),
        }
    }

    pub(crate) fn status(self) -> Option<u16> {
        match self {
            Symptom::Status(code) | Symptom::CutBody(Some(code)) => Some(code),
            _ => None,
        }
    }

    /// Returns whether the answer shows which protocol the server speaks.
    pub(crate) fn names_protocol(self) -> bool {
        use Symptom::{Http2Answer, PlainAnswerToTls, TlsAnswerToPlain, WantsClientCertificate};
        matches!(self, PlainAnswerToTls | TlsAnswerToPlain | Http2Answer | WantsClientCertificate)
    }

    fn is_broken_off(self) -> bool {
        matches!(self, Symptom::Dropped | Symptom::Timeout)
    }

    /// Returns whether the server sent something, which shows that its port is open to the kubelet.
    pub(crate) fn is_answer(self) -> bool {
        !self.is_silence() && !matches!(self, Symptom::Timeout | Symptom::NoConnection)
    }

    /// Returns whether nothing answered the request, as when a container is not listening yet.
    pub(crate) fn is_silence(self) -> bool {
        matches!(self, Symptom::Refused | Symptom::Unreachable | Symptom::Dropped | Symptom::Unknown)
    }
}

fn of_command(text: &str, errored: bool) -> Symptom {
    const MISSING: [&str; 5] =
        ["not found in", "no such file or directory", "permission denied", "exec format error", "cannot find the file"];
    // Docker, crun and runc under CRI-O report a command that cannot start as a failure, not an error.
    let from_runtime = errored
        || text.starts_with("OCI runtime exec failed")
        || text.starts_with("executable file `")
        || (text.starts_with("time=\"") && text.contains("msg=\"exec failed: "));
    if from_runtime && MISSING.iter().any(|phrase| text.to_lowercase().contains(phrase)) {
        Symptom::CannotStart
    } else if text.starts_with("command timed out") {
        Symptom::Timeout
    } else if from_runtime {
        Symptom::Unknown
    } else {
        Symptom::NonZeroExit
    }
}

/// Returns the HTTP status in the kubelet's message about a failed check.
pub(crate) fn http_status(message: &str) -> Option<u16> {
    message.strip_prefix(BAD_STATUS)?.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

fn of_connection(text: &str) -> Symptom {
    if text.starts_with(BAD_STATUS) {
        return http_status(text).map_or(Symptom::BadAnswer, Symptom::Status);
    }
    // The URL and any text quoted from a malformed answer are not the kubelet's words, so they are split off.
    let error = text.strip_prefix("Get \"").and_then(|rest| rest.split_once("\": ")).map_or(text, |(_, error)| error);
    let (error, quoted) = error.split_once('"').unwrap_or((error, ""));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
    if says(&["malformed HTTP"]) {
        if quoted.starts_with("\\x15\\x03") {
            Symptom::TlsAnswerToPlain
        } else if is_http2(error, quoted) {
            Symptom::Http2Answer
        } else {
            Symptom::BadAnswer
        }
    } else if says(&["remote error: tls: bad certificate", "remote error: tls: certificate required"]) {
        Symptom::WantsClientCertificate
    } else if says(&["HTTP response to HTTPS client", "does not look like a TLS handshake"]) {
        Symptom::PlainAnswerToTls
    } else if says(&["connection refused", "actively refused"]) {
        Symptom::Refused
    } else if says(&[
        "no route to host",
        "network is unreachable",
        "no such host",
        "unreachable host",
        "unreachable network",
    ]) {
        Symptom::Unreachable
    } else if says(&["dial tcp"]) && says(&["i/o timeout", "did not properly respond"]) {
        Symptom::NoConnection
    } else if says(&["deadline exceeded", "timeout", "Timeout"]) {
        Symptom::Timeout
    } else if says(&["connection reset", "EOF", "broken pipe", "server closed", "forcibly closed"]) {
        Symptom::Dropped
    } else if says(&["redirects", "tls: "]) {
        Symptom::BadAnswer
    } else {
        Symptom::Unknown
    }
}

/// Returns whether the bytes that Go quotes from a malformed response are HTTP/2.
///
/// A server opens with a SETTINGS frame: a length of three bytes, the type 4, no flags, and stream 0. Its length and
/// content differ between servers. If the bytes hold a space, Go quotes only the word after it, as a status code.
fn is_http2(error: &str, quoted: &str) -> bool {
    const STREAM_ZERO: &str = r"\x00\x00\x00\x00\x00";
    let Some(after_length) = quoted.strip_prefix(r"\x00\x00").filter(|_| !error.contains("status code")) else {
        // Netty explains in its GOAWAY frame that it got an "Unexpected HTTP/1.x request".
        return error.contains("status code") && (quoted.starts_with("HTTP/1.x") || quoted.contains(r"\x00\x00"));
    };
    let width = match after_length.as_bytes() {
        [b'\\', b'x', ..] => 4,
        [b'\\', ..] => 2,
        _ => 1,
    };
    // Go writes the type of a GOAWAY frame, 7, as `\a`.
    let rest = after_length.get(width..).and_then(|rest| rest.strip_prefix(r"\x04").or(rest.strip_prefix(r"\a")));
    rest.is_some_and(|rest| rest.starts_with(STREAM_ZERO))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Probe;
    use crate::assess::tests::examples::{Value, event, exec, grpc, up};

    #[test]
    fn the_words_of_other_runtimes_and_of_windows_are_understood() {
        let windows = |error: &str| format!(r#"failed: Get "http://10.0.0.7:8080/up": {error}"#);
        let dial = |error: &str| windows(&format!("dial tcp 10.0.0.7:8080: connectex: {error}"));
        let command = || exec(&["check"]);
        let cases: [(Value, String, Symptom); 9] = [
            (
                up(),
                dial("No connection could be made because the target machine actively refused it."),
                Symptom::Refused,
            ),
            (
                up(),
                dial("A connection attempt failed because the connected party did not properly respond"),
                Symptom::NoConnection,
            ),
            (up(), dial("A socket operation was attempted to an unreachable network."), Symptom::Unreachable),
            (
                up(),
                windows("wsarecv: An existing connection was forcibly closed by the remote host."),
                Symptom::Dropped,
            ),
            (
                command(),
                "errored: hcs::System::CreateProcess: The system cannot find the file specified.".into(),
                Symptom::CannotStart,
            ),
            (
                command(),
                "failed: executable file `/check` not found: No such file or directory".into(),
                Symptom::CannotStart,
            ),
            (
                command(),
                r#"failed: time="1" level=error msg="exec failed: executable file not found in $PATH""#.into(),
                Symptom::CannotStart,
            ),
            (command(), "failed: cat: /tmp/ok: No such file or directory".into(), Symptom::NonZeroExit),
            (grpc(), "failed: HTTP probe failed with statuscode: 500".into(), Symptom::Status(500)),
        ];
        for (probe, message, symptom) in cases {
            let event = event("Unhealthy", &format!("Readiness probe {message}"), 1, 1, 1).unwrap();
            assert_eq!(Symptom::of(&Probe::read(&probe).0.handler, &event), symptom, "{message}");
        }
    }
}
