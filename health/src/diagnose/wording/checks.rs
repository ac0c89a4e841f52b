//! Words for what the checks of an investigation have shown.

use crate::Field;
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::record::checks::Seen;
use crate::text::words;

impl ProbeFacts<'_> {
    pub(crate) fn what_checks_show(&self) -> String {
        let checks = self.checks;
        let Some(saved) = checks.saved() else { return String::new() };
        let mut sentences = vec![self.parts_down(saved)];
        if saved.symptom.is_none() {
            sentences.push("The check passed during the investigation.".to_owned());
        }
        if let Some((amendments, reply)) = checks.fault_elsewhere() {
            let status = reply.symptom.and_then(Symptom::status);
            let answer = status.map_or("that it is not serving".to_owned(), |status| format!("HTTP {status}"));
            sentences.push(format!("With {}, the server answers {answer}.", Amendment::describe(amendments)));
            sentences.push(self.parts_down(reply));
        } else if let Some(correction) = checks.correction() {
            sentences.push(format!("The check passes with {}.", Amendment::describe(correction.amendments)));
            sentences.push(self.probes_left());
        } else if self.symptom == Symptom::Refused && saved.symptom == Some(Symptom::Refused) {
            sentences.push(self.ports_tried());
            let only_inside = |port: u16| format!("Port {port} answers, but only on the loopback address.");
            sentences.extend(checks.other_loopback_port().map(only_inside));
        }
        words::sentences(&sentences.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// The names come from a body, which not everyone may see.
    fn parts_down(&self, reply: &Seen) -> String {
        match reply.parts_down.as_slice() {
            [] => String::new(),
            names if self.case.evidence.may_quote_bodies => {
                format!("The server reports {} as down.", words::list(names.iter().map(|name| words::code(name))))
            }
            _ => "The server reports a part as down.".to_owned(),
        }
    }

    fn probes_left(&self) -> String {
        match self.checks.still_failing().as_slice() {
            [] => String::new(),
            left if self.checks.is_cut_short() => {
                format!(
                    "The server stopped before the {} could be checked, so investigate again.",
                    Field::list_probes(left)
                )
            }
            left => format!("No change made the {} pass.", Field::list_probes(left)),
        }
    }

    fn ports_tried(&self) -> String {
        let ports = |numbers: Vec<u16>, state: &str| match numbers[..] {
            [] => String::new(),
            [one] => format!("Port {one} is {state}."),
            _ => format!("Ports {} are {state}.", words::list(numbers)),
        };
        let closed = self.port.number.into_iter().chain(self.checks.closed_ports()).collect();
        words::sentences(&[&ports(closed, "closed"), &ports(self.checks.open_ports().collect(), "open")])
    }
}
