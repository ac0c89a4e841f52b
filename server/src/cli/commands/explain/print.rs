//! Prints an explanation as text or as JSON. All text passes through [`inert`], because a pod controls the output of
//! its probes.

use health::investigate::Step;
use health::record::directory::Dependent;
use health::rules::{Finding, Severity};
use health::text::words;
use health::view::{ClusterStatus, LogExcerpt};
use health::{Diagnosis, Health, redact};
use serde_json::{Value, json};

pub(crate) use crate::report_formats::inert;
use crate::service::Explanation;

const BODY_LIMIT: usize = 400;
const PLAIN: &str = "";
const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "1;31";
const GREEN: &str = "1;32";
const YELLOW: &str = "1;33";

/// The workloads that are failing or at risk, worst first, and those with a doubtful Service or a failed hook.
pub(crate) struct Problems {
    pub(crate) items: Vec<Explanation>,
    /// The number of all workloads that were read.
    pub(crate) total: u32,
    /// Whether the context chose the namespace, because the command line names none.
    pub(crate) is_default_namespace: bool,
    pub(crate) status: ClusterStatus,
}

impl Problems {
    pub(crate) fn json(&self) -> String {
        let items: Vec<Value> = self.items.iter().map(value).collect();
        json(
            &json!({"items": items, "checked": self.total, "namespaces": self.status.namespaces, "gaps": self.status.gaps}),
        )
    }

    /// What could not be read in the whole cluster is said once, at the end.
    pub(crate) fn text(self, colour: bool) -> String {
        let Problems { mut items, total, is_default_namespace, status } = self;
        let mut out = Terminal { text: String::new(), colour };
        for item in &mut items {
            item.gaps.retain(|gap| status.gaps.iter().all(|common| common.message != *gap));
            out.text += &text(item, colour);
            out.text.push('\n');
        }
        let place =
            if status.namespaces.is_empty() { String::new() } else { format!(" in {}", status.namespaces.join(", ")) };
        let count = |health: Health| items.iter().filter(|item| item.detail.health == health).count();
        let others = items.iter().filter(|item| !item.detail.health.is_problem());
        let (doubts, hooks): (Vec<_>, Vec<_>) = others.partition(|item| item.detail.service_doubts().next().is_some());
        let notes = [(doubts.len(), "may not be reached by a Service"), (hooks.len(), "had a failed preStop hook")];
        let notes = notes.iter().filter(|(count, _)| *count > 0).map(|(count, note)| format!("{count} {note}"));
        let notes = notes.collect::<Vec<_>>().join(", ");
        let result = match (count(Health::Failing), count(Health::AtRisk)) {
            (0, 0) if !notes.is_empty() => notes,
            (failing, at_risk) if !notes.is_empty() => format!("{failing} failing, {at_risk} at risk, {notes}"),
            (0, 0) if total == 0 => "There is nothing to explain".to_owned(),
            (0, 0) if status.gaps.is_empty() => "No problem found".to_owned(),
            (0, 0) => "No problem found in what could be read".to_owned(),
            (failing, at_risk) => format!("{failing} failing, {at_risk} at risk"),
        };
        out.line(&[(
            BOLD,
            &format!("Checked {}{place} on {}. {result}.", words::count(total, "workload"), status.name),
        )]);
        if is_default_namespace {
            out.line(&[(PLAIN, "Only the context's own namespace was read. Use -n for another one, or -A for all.")]);
        }
        status.gaps.iter().for_each(|gap| out.line(&[(PLAIN, "  "), (PLAIN, &gap.message)]));
        out.text
    }
}

/// Returns the workload as the HTTP API gives it, and adds `gaps`, `checks`, `logs` and the `command` of each fix.
pub(crate) fn value(explanation: &Explanation) -> Value {
    let mut value = json!(explanation.detail);
    for (place, command) in explanation.commands.iter().enumerate() {
        if let Some(cure) = value.pointer_mut(&format!("/diagnoses/{place}/cure")).filter(|cure| cure.is_object()) {
            cure["command"] = json!(command);
        }
    }
    value["gaps"] = explanation.gaps.iter().map(|message| json!({"message": message})).collect();
    value["checks"] = json!(explanation.checks);
    value["logs"] = json!(explanation.logs);
    value
}

pub(crate) fn json(value: &Value) -> String {
    format!("{value:#}").lines().map(|line| inert(line) + "\n").collect()
}

pub(crate) fn text(
    Explanation { detail, commands, gaps, failed_hook, checks, logs }: &Explanation,
    colour: bool,
) -> String {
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
    for service in detail.services.iter().flatten() {
        out.line(&[(PLAIN, "  "), (PLAIN, &service.describe(detail.wanted))]);
    }
    for (diagnosis, command) in detail.diagnoses.iter().zip(commands) {
        out.diagnosis(diagnosis, command.as_deref());
    }
    if detail.service_doubts().next().is_some() {
        out.heading("A Service may not reach these pods. See the findings.");
        let can_be_tested = detail.service_doubts().any(|finding| detail.pod_to_test(finding).is_some());
        if can_be_tested && checks.is_empty() {
            out.line(&[(PLAIN, "  To test its port, name the workload and add --investigate.")]);
        } else if can_be_tested && checks.iter().all(|step| step.command.is_some()) {
            out.line(&[(PLAIN, "  The checks did not find its port closed. Any answer shows that a port is open.")]);
        }
    } else if let Some(failed_hook) = failed_hook {
        out.heading(failed_hook);
    } else if detail.diagnoses.is_empty() {
        out.heading(match detail.health {
            Health::Unknown => "The pods cannot be read, so it is not known whether there is a problem.",
            Health::Idle => "No problem found. The workload wants no pods.",
            Health::Starting => "No problem found. The pods are still starting.",
            Health::Failing | Health::AtRisk => {
                "No pod shows a fault now, but the workload is at risk. See the findings."
            }
            Health::Healthy => "No problem found.",
        });
    }
    if !detail.dependents.is_empty() {
        out.heading("These fail because of it");
    }
    for Dependent { key, .. } in &detail.dependents {
        out.line(&[(PLAIN, &format!("  {}/{} in {}", key.kind.slug(), key.name, key.namespace))]);
    }
    if !checks.is_empty() {
        out.heading("Checks");
    }
    checks.iter().for_each(|step| out.check(step));
    logs.iter().for_each(|log| out.log(log));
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

pub(crate) fn check(step: &Step) -> String {
    step.command.as_ref().map_or_else(|| step.summary.clone(), |command| format!("{command}  # {}", step.summary))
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
        self.line(&[(RED, &diagnosis.title), (PLAIN, &format!(" ({})", diagnosis.certainty.label()))]);
        let since = diagnosis.since.map(|since| format!(", since {since}")).unwrap_or_default();
        self.line(&[(DIM, &format!("  {}{container}{pods}{since}", diagnosis.cause.slug()))]);
        self.line(&[(PLAIN, "  "), (PLAIN, &diagnosis.summary)]);
        for clue in &diagnosis.clues {
            self.line(&[(PLAIN, &format!("  From the {} of {}:", clue.source.label(), clue.pod))]);
            clue.text.lines().for_each(|line| self.line(&[(DIM, "  | "), (BOLD, &line.replace('\t', " "))]));
        }
        if !diagnosis.clues.is_empty() && !diagnosis.evidence.is_empty() {
            self.line(&[(DIM, "  Evidence:")]);
        }
        diagnosis.evidence.iter().for_each(|evidence| self.quote(evidence.lines()));
        if let Some(advice) = &diagnosis.advice {
            self.line(&[(BOLD, "  Advice: "), (PLAIN, advice)]);
        }
        if let Some(rollback) = &diagnosis.rollback {
            self.line(&[(BOLD, "  Roll back: "), (PLAIN, rollback)]);
        }
        if let Some(cure) = &diagnosis.fix {
            let proof = if cure.verified { " (verified on a live pod)" } else { " (not verified)" };
            self.line(&[(BOLD, "  Fix: "), (PLAIN, &cure.summary), (DIM, proof)]);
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

    /// Each line gets a prefix, so that a pod's output cannot be mistaken for a fix.
    fn quote<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        lines.for_each(|line| self.line(&[(DIM, "  | "), (DIM, &line.replace('\t', " "))]));
    }

    fn check(&mut self, step: &Step) {
        self.line(&[(PLAIN, "  "), (PLAIN, &check(step))]);
        // The body of a 404 only repeats its status.
        let body = words::shorten(step.body.trim(), BODY_LIMIT);
        self.quote(body.lines().filter(|_| step.status != Some(404)));
    }

    fn log(&mut self, log: &LogExcerpt) {
        let when = if log.previous { ", before its last restart" } else { "" };
        self.heading(&format!("Log of {} in {}{when}", log.container, log.pod));
        match (log.text.as_deref(), &log.error) {
            (Some(""), _) => self.line(&[(PLAIN, "  The log is empty.")]),
            (Some(text), _) => self.quote(text.lines()),
            (None, error) => self.line(&[(PLAIN, "  "), (PLAIN, error.as_deref().unwrap_or_default())]),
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
