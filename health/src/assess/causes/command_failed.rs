//! The probe's command runs and exits with a code other than 0.

use super::failure::Failure;
use super::{Cause, CauseFacts, Certainty, Cure, Diagnosis, killed_while_starting};
use crate::Handler;
use crate::model::output::Complaint;
use crate::text::words;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "command-failed",
    seen_when: "The command exits with a code other than 0",
    cure: Some(
        "`127.0.0.1` for a `localhost` that means IPv6. More time to start, if it is killed before any pass and its output shows no other reason",
    ),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let case = &failure.case;
    let said = failure.event.and_then(|event| case.quote(event));
    let what = match said {
        Some(said) => format!("runs a command that fails. The command prints {said}"),
        None => format!("runs {}, which fails with no output", failure.action()),
    };
    let diagnosis = |certainty, title: &str, why: &str| {
        failure.diagnosis(Cause::CommandFailed, certainty, &failure.title(title), &what, why)
    };
    if let Some(name) = case.subject.container.unexpanded_variable(failure.field()) {
        let variable = words::code(&format!("$({name})"));
        let why = format!(
            "The command uses {variable}. In a probe, the kubelet expands only env variables that have a literal value."
        );
        let advice = format!("Run the command with `sh -c`, and write {}.", words::code(&format!("\"${name}\"")));
        return diagnosis(Certainty::Likely, "uses a variable that has no value there", &why).advising(&advice);
    }
    let starting = failure.kills_before_first_pass();
    let more_time = |diagnosis: Diagnosis| match starting {
        true => {
            diagnosis.advising(&killed_while_starting::advice(failure)).cured_by(killed_while_starting::cure(failure))
        }
        false => diagnosis,
    };
    match failure.event.and_then(|event| Complaint::read(&event.text)) {
        Some(Complaint::NeedsPassword) => {
            diagnosis(Certainty::Likely, "has no valid password", "The server asks the command for a password.")
                .advising("Give the command the password through an env variable from a Secret.")
        }
        Some(Complaint::MissingProgram) => diagnosis(
            Certainty::Likely,
            "needs a missing program",
            "The shell cannot find a program that the command uses.",
        )
        .advising("Add the program to the image, or use an HTTP, TCP or gRPC probe."),
        Some(Complaint::RefusedOnIpv6) => {
            let why = "The command connects to the IPv6 address `::1`. The server probably listens only on IPv4.";
            diagnosis(Certainty::Likely, "connects to the IPv6 loopback address", why).cured_by(use_ipv4(failure))
        }
        Some(Complaint::Refused) => {
            let start = if starting { "the server starts slowly" } else { "the server is not running" };
            let localhost = if names_localhost(&failure.probe.handler) {
                "`localhost` may mean `::1` here, and the server may listen only on IPv4."
            } else {
                ""
            };
            let why = format!("Its connection is refused. Either {start}, or the command uses the wrong address.");
            more_time(diagnosis(Certainty::Possible, "command cannot connect", &words::sentences(&[&why, localhost])))
        }
        Some(Complaint::Loading) => more_time(diagnosis(
            Certainty::Likely,
            "fails while the server loads",
            "The server says that it is still starting.",
        )),
        _ if starting => more_time(diagnosis(
            Certainty::Possible,
            "command fails",
            "Either the container starts slowly, or the check is wrong.",
        )),
        _ => diagnosis(Certainty::Confirmed, "command fails", ""),
    }
}

fn names_localhost(handler: &Handler) -> bool {
    matches!(handler, Handler::Exec { command } if command.iter().any(|argument| argument.contains("localhost")))
}

fn use_ipv4(failure: &Failure<'_>) -> Option<Cure> {
    let fields = failure.case.with_siblings(failure.kind, names_localhost);
    failure.case.cure("Use `127.0.0.1` in place of `localhost`.".to_owned(), &fields, |probe| {
        let arguments = probe.pointer_mut("/exec/command").and_then(|command| command.as_array_mut());
        for argument in arguments.into_iter().flatten() {
            if let Some(text) = argument.as_str() {
                *argument = text.replace("localhost", "127.0.0.1").into();
            }
        }
    })
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a command that prints a network error", unready(exec(&["check"]), REFUSED)),
        Example::new(
            "a store that is still loading",
            looping(json!({"livenessProbe": exec(&["check"])}), "LOADING the data set"),
        ),
        Example::new(
            "a tool that needs a password",
            looping(json!({"livenessProbe": exec(&["check"])}), "NOAUTH Authentication required."),
        ),
        Example::new(
            "localhost as IPv6",
            unready(exec(&["check", "localhost:80"]), "dial tcp [::1]:80: connect: connection refused"),
        ),
        Example::new(
            "a script without its program",
            unready(exec(&["sh", "-c", "curl -f localhost"]), "sh: 1: curl: not found"),
        ),
    ]
}
