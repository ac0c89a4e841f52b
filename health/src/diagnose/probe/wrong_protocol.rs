//! The probe speaks a protocol that the server on its port does not accept.

use crate::Handler;
use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;

const CLAUSE: &str = "the port speaks another protocol";
const ADVICE: &str = "Find out which protocol this port speaks, and whether it needs TLS. More time cannot help.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let port = facts.port.number?;
    let leading = |support| {
        Claim::new(support, CLAUSE).named(Cause::WrongProtocol).titled(facts.title("uses the wrong protocol"))
    };
    if let Some(Amendment::ToGrpc(_) | Amendment::ToTcp(_) | Amendment::ToHttp { .. }) = facts.checks.first_amendment()
    {
        return Some(leading(Support::Proven).corrected_by(facts.checked_fix()));
    }
    let is_open_question = !facts.port.has_been_open && facts.checks.saved().is_none();
    let is_grpc = matches!(facts.probe.handler, Handler::Grpc { .. });
    match facts.symptom {
        Symptom::Http2Answer => {
            let summary = "Use a gRPC probe. The server must have the gRPC health service.".to_owned();
            let fix = facts.case.amend(summary, &facts.fields_on_same_port(), &Amendment::ToGrpc(port));
            let claim = Claim::new(Support::Proven, "the server answers in HTTP/2, as a gRPC server does");
            Some(claim.titled(facts.title("sends HTTP to a gRPC port")).corrected_by(fix))
        }
        Symptom::OtherProtocol => Some(leading(Support::Likely).because("The port is open.").advising(ADVICE)),
        Symptom::Dropped if is_open_question => Some(Claim::new(Support::Possible, CLAUSE)),
        // The kubelet has one message for a closed port, and for one that fails the gRPC handshake.
        Symptom::Refused if is_open_question && is_grpc => {
            Some(Claim::new(Support::Possible, "the port does not speak gRPC without TLS"))
        }
        _ => None,
    }
}
