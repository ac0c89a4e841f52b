//! Writes a report as SARIF 2.1.0. Waived findings are not listed as results, because code scanning would raise them
//! even when they are marked as suppressed.

use std::path::Path;

use health::rules::{RULES, Rule};
use health::view::report::{Entry, Located, Report, Unread, advice};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

pub(crate) fn log(report: &Report) -> Value {
    let waived = report.workloads.iter().flat_map(|entry| {
        let subject = |finding| entry.subject(finding);
        entry.waived.iter().map(
            move |waived| json!({"rule": waived.finding.rule, "on": subject(&waived.finding), "reason": waived.reason}),
        )
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "probescope", "version": report.probescope, "rules": Value::from_iter(RULES.iter().map(rule))}},
            "invocations": [{
                "executionSuccessful": report.unread.iter().all(|unread| unread.elsewhere),
                "endTimeUtc": report.time,
                "toolExecutionNotifications": Value::from_iter(report.unread.iter().map(notification)),
            }],
            "results": Value::from_iter(report.findings().map(|(entry, found)| result(entry, found))),
            "properties": {"cluster": report.cluster, "scope": report.scope.describe(), "waived": Value::from_iter(waived)},
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    let Rule { name, summary, explanation, bad, good, .. } = rule;
    let markdown = format!("{explanation}\n\nBad:\n\n```yaml{bad}```\n\nGood:\n\n```yaml{good}```\n");
    json!({
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": explanation.replace('\n', " ")},
        "help": {"text": explanation, "markdown": markdown},
        "defaultConfiguration": {"level": rule.severity},
    })
}

fn result(entry: &Entry, found: &Located) -> Value {
    let Located { finding, file, line, .. } = found;
    let reach = found.reach().map(|reach| format!(" ({reach})")).unwrap_or_default();
    let steps = advice(finding);
    let fix = if steps.is_empty() { String::new() } else { format!(" Fix: {}", steps.join("; ")) };
    // Code scanning refuses a result with no file, so a result from a cluster uses the workload's path as its file.
    let name = format!("{}/{}/{}", entry.key.namespace, entry.key.kind.slug(), entry.key.name);
    let mut location = location(file.as_deref().or(entry.file.as_deref()).unwrap_or(&name), *line);
    location["logicalLocations"] = json!([{"fullyQualifiedName": name, "kind": "resource"}]);
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.name == finding.rule),
        "level": finding.severity,
        "message": message(&format!("{}: {}{reach}{fix}", entry.subject(finding), finding.message)),
        "locations": [location],
    });
    if found.in_baseline.is_some() {
        result["baselineState"] = if found.is_new() { "new" } else { "unchanged" }.into();
    }
    result
}

fn notification(unread: &Unread) -> Value {
    let locations = unread.file.iter().map(|file| location(file, unread.line));
    let level = if unread.elsewhere { "warning" } else { "error" };
    json!({"level": level, "message": message(&unread.message), "locations": Value::from_iter(locations)})
}

/// Builds a SARIF message. It breaks up `[text](target)`, which would be shown as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn location(file: &str, line: Option<u32>) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line.unwrap_or(1)}}})
}

/// Returns the URI of a file. It is relative to the working folder if possible, as code scanning expects.
fn uri(file: &str) -> String {
    let path = Path::new(file);
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(text.trim_start_matches('/'), URI_PATH);
    if path.is_absolute() { format!("file:///{encoded}") } else { encoded.to_string() }
}
