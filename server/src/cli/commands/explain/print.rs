//! Prints an explanation as text or as JSON. All text passes through [`inert`], because a pod controls the output of
//! its probes.

use health::rules::{Finding, Severity};
use health::text::words;
use health::{Diagnosis, Health, redact};
use serde_json::json;

pub(crate) use crate::export::inert;
use crate::service::Explanation;

const PLAIN: &str = "";
const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "1;31";
const GREEN: &str = "1;32";
const YELLOW: &str = "1;33";

/// Returns the workload as the HTTP API gives it, and adds `gaps` and the `command` of each cure.
pub(crate) fn json(explanation: &Explanation) -> String {
    let mut value = json!(explanation.detail);
    for (place, command) in explanation.commands.iter().enumerate() {
        if let Some(cure) = value.pointer_mut(&format!("/diagnoses/{place}/cure")).filter(|cure| cure.is_object()) {
            cure["command"] = json!(command);
        }
    }
    value["gaps"] = explanation.gaps.iter().map(|message| json!({"message": message})).collect();
    format!("{value:#}").lines().map(|line| inert(line) + "\n").collect()
}

pub(crate) fn text(Explanation { detail, commands, gaps }: &Explanation, colour: bool) -> String {
    let mut out = Terminal { text: String::new(), colour };
    let key = &detail.key;
    let style = match detail.health {
        Health::Failing => RED,
        Health::AtRisk => YELLOW,
        Health::Healthy => GREEN,
        _ => BOLD,
    };
    let ready = detail.ready.map_or("?".to_owned(), |ready| ready.to_string());
    out.line(&[
        (BOLD, &format!("{}/{}", key.kind.slug(), key.name)),
        (PLAIN, &format!(" in {} on {}: ", key.namespace, detail.cluster)),
        (style, detail.health.slug()),
        (PLAIN, &format!(", {ready}/{} ready", detail.wanted)),
    ]);
    for (diagnosis, command) in detail.diagnoses.iter().zip(commands) {
        out.diagnosis(diagnosis, command.as_deref());
    }
    if detail.diagnoses.is_empty() {
        out.heading(match detail.health {
            Health::Unknown => "No diagnosis: its pods cannot be seen.",
            Health::Idle => "No diagnosis: it wants no pods.",
            Health::Starting => "No diagnosis: its pods are still within their start-up.",
            _ => "No diagnosis: nothing that was read shows a fault.",
        });
    }
    if !detail.findings.findings.is_empty() || !detail.findings.waived.is_empty() {
        out.heading("Findings");
    }
    detail.findings.findings.iter().for_each(|finding| out.finding(finding));
    for waived in &detail.findings.waived {
        out.line(&[(DIM, &format!("  waived {}: {}", waived.finding.rule, waived.reason))]);
    }
    if !gaps.is_empty() {
        out.heading("Could not be read");
    }
    gaps.iter().for_each(|gap| out.line(&[(PLAIN, "  "), (PLAIN, gap)]));
    out.text
}

struct Terminal {
    text: String,
    colour: bool,
}

impl Terminal {
    fn line(&mut self, parts: &[(&str, &str)]) {
        for (style, text) in parts {
            self.text += &match self.colour && *style != PLAIN {
                true => format!("\x1b[{style}m{}\x1b[0m", inert(text)),
                false => inert(text),
            };
        }
        self.text.push('\n');
    }

    fn heading(&mut self, text: &str) {
        self.line(&[]);
        self.line(&[(BOLD, text)]);
    }

    fn diagnosis(&mut self, diagnosis: &Diagnosis, command: Option<&str>) {
        let container = diagnosis.container.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        let pods =
            if diagnosis.pods > 1 { format!(", {}", words::count(diagnosis.pods, "pod")) } else { String::new() };
        self.line(&[]);
        self.line(&[(RED, diagnosis.cause.slug()), (PLAIN, &container), (PLAIN, &pods)]);
        self.line(&[(PLAIN, "  "), (PLAIN, &diagnosis.summary)]);
        // Each line gets a prefix, so that a probe's output cannot be mistaken for a cure.
        for line in diagnosis.evidence.iter().flat_map(|evidence| evidence.lines()) {
            self.line(&[(DIM, "  | "), (DIM, &line.replace('\t', " "))]);
        }
        if let Some(rollback) = &diagnosis.rollback {
            self.line(&[(BOLD, "  Roll back: "), (PLAIN, rollback)]);
        }
        if let Some(cure) = &diagnosis.cure {
            self.line(&[(BOLD, "  Cure: "), (PLAIN, &cure.summary)]);
        }
        if let Some(command) = command {
            self.line(&[(PLAIN, "    "), (PLAIN, command)]);
            if command.contains(redact::MASK) {
                self.line(&[(
                    DIM,
                    "    Credentials are hidden: put them back before you run it, or use the dashboard.",
                )]);
            }
        }
    }

    fn finding(&mut self, finding: &Finding) {
        let style = match finding.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Note => DIM,
        };
        let rest = format!(" {}: {}", finding.rule, finding.message);
        self.line(&[(PLAIN, "  "), (style, finding.severity.name()), (PLAIN, &rest)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_colour_reaches_a_terminal() {
        let mut out = Terminal { text: String::new(), colour: true };
        out.line(&[(RED, "a\x1b[2J"), (PLAIN, "\u{9b}\r\n\u{202e}é")]);
        assert_eq!(out.text, "\x1b[1;31ma\\u001b[2J\x1b[0m\\u009b\\u000d\\u000a\\u202eé\n");
    }
}
