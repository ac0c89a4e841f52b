//! The probe's command has a mistake that its text or its output shows.

use crate::Handler;
use crate::diagnose::Fix;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::output::Complaint;
use crate::model::symptom::Symptom;
use crate::text::words;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.symptom != Symptom::NonZeroExit {
        return None;
    }
    let likely = |clause: &str, title: &str| Claim::new(Support::Likely, clause).titled(facts.title(title));
    if let Some(name) = facts.case.subject.container.unexpanded_variable(facts.field()) {
        let variable = words::code(&format!("$({name})"));
        let claim = likely(&format!("{variable} has no value there"), "uses a variable that has no value there");
        let claim = claim.because("In a probe, the kubelet expands only env variables that have a literal value.");
        let advice = format!("Run the command with `sh -c`, and write {}.", words::code(&format!("\"${name}\"")));
        return Some(claim.advising(advice));
    }
    Some(match facts.complaint()? {
        Complaint::NeedsPassword => likely("the server asks the command for a password", "has no valid password")
            .advising(match names_variable(&facts.probe.handler) {
                true => "The command uses a variable. Check that the container has it, and that it is not empty.",
                false => "Give the command the password through an env variable from a Secret.",
            }),
        Complaint::MissingProgram => {
            likely("the shell cannot find a program that the command uses", "needs a missing program")
                .advising("Add the program to the image, or use an HTTP, TCP or gRPC probe.")
        }
        Complaint::RefusedOnIpv6 => likely("the server listens only on IPv4", "connects to the IPv6 loopback address")
            .because("The command connects to the IPv6 address `::1`.")
            .corrected_by(use_ipv4(facts)),
        Complaint::Refused => {
            let claim = Claim::new(Support::Possible, "the command uses the wrong address");
            let grounds = if names_localhost(&facts.probe.handler) { "`localhost` may mean `::1` here." } else { "" };
            claim.because(grounds).titled(facts.title("command cannot connect"))
        }
        Complaint::WrongPassword | Complaint::Loading | Complaint::Other => return None,
    })
}

fn names_variable(handler: &Handler) -> bool {
    let has_password = |argument: &String| argument.contains('$') && argument.to_ascii_lowercase().contains("pass");
    matches!(handler, Handler::Exec { command } if command.iter().any(has_password))
}

fn names_localhost(handler: &Handler) -> bool {
    matches!(handler, Handler::Exec { command } if command.iter().any(|argument| argument.contains("localhost")))
}

fn use_ipv4(facts: &ProbeFacts<'_>) -> Option<Fix> {
    let fields = facts.case.with_siblings(facts.kind, names_localhost);
    facts.case.fix("Use `127.0.0.1` in place of `localhost`.".to_owned(), &fields, |probe| {
        let arguments = probe.pointer_mut("/exec/command").and_then(|command| command.as_array_mut());
        for argument in arguments.into_iter().flatten() {
            if let Some(text) = argument.as_str() {
                *argument = text.replace("localhost", "127.0.0.1").into();
            }
        }
    })
}
