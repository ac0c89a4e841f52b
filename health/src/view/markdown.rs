//! Writes a diagnosis or an incident as Markdown, for a chat or a post-mortem. It uses only redacted text.

use super::Detail;
use super::activity::Incident;
use crate::text::words;
use crate::{Diagnosis, Time};

const MAX_LISTED_WORKLOADS: usize = 30;

pub fn diagnosis(detail: &Detail, diagnosis: &Diagnosis) -> String {
    let key = &detail.key;
    let ready = detail.ready.map(|ready| format!(", with {ready} of {} ready", words::count(detail.wanted, "pod")));
    let mut lines = vec![
        format!("**{}** ({})", prose(&diagnosis.title), diagnosis.certainty.label()),
        String::new(),
        format!(
            "- {} {} in cluster {} is {}{}.",
            key.kind.title(),
            words::code(&format!("{}/{}", key.namespace, key.name)),
            words::code(&detail.cluster),
            detail.health.slug().replace('-', " "),
            ready.unwrap_or_default()
        ),
    ];
    lines.extend(diagnosis.since.map(|since| format!("- Since: {}", since.in_utc())));
    lines.push(format!("- Cause: `{}`. {}", diagnosis.cause.slug(), prose(&diagnosis.summary)));
    lines.extend(diagnosis.advice.as_ref().map(|advice| format!("- Advice: {}", prose(advice))));
    lines.extend(diagnosis.fix.as_ref().map(|cure| {
        format!("- Fix ({}): {}", if cure.verified { "verified" } else { "not verified" }, prose(&cure.summary))
    }));
    for clue in &diagnosis.clues {
        let source = format!("From the {} of {}:", clue.source.label(), words::code(&clue.pod));
        lines.extend([String::new(), source, String::new(), fenced(&clue.text)]);
    }
    if !diagnosis.evidence.is_empty() {
        lines.extend([String::new(), fenced(&diagnosis.evidence.join("\n"))]);
    }
    lines.join("\n")
}

pub fn incident(incident: &Incident) -> String {
    let span = |started: Time, ended: Option<Time>| match ended {
        Some(ended) => format!("{} to {} ({})", started.in_utc(), ended.in_utc(), words::lasted(ended - started)),
        None => format!("since {}, still failing", started.in_utc()),
    };
    let mut lines = vec![format!("**{}**: {}", prose(&incident.title()), span(incident.started_at, incident.ended_at))];
    lines.extend(incident.progress().map(|progress| format!("({progress})")));
    lines.push(String::new());
    for one in incident.workloads.iter().take(MAX_LISTED_WORKLOADS) {
        let name = words::code(&format!("{}/{}", one.key.namespace, one.key.name));
        let title = one.title.as_deref().map_or("The cause is not known".to_owned(), prose);
        let output = one.output.as_deref().map(|output| format!(" Probe result: {}.", words::code(output)));
        let rebuilt = if one.rebuilt { " It may have begun earlier." } else { "" };
        let when = span(one.started_at, one.ended_at);
        lines.push(format!(
            "- {} {name}, {when}.{rebuilt} {title}.{}",
            one.key.kind.title(),
            output.unwrap_or_default()
        ));
    }
    let more = incident.total.saturating_sub(MAX_LISTED_WORKLOADS);
    lines.extend((more > 0).then(|| format!("- And {more} more.")));
    let facts: Vec<String> =
        incident.together().into_iter().chain(incident.shared.iter().map(|fact| prose(&fact.text))).collect();
    if !facts.is_empty() {
        lines.extend([String::new(), format!("Facts: {}", facts.join(" "))]);
    }
    lines.extend(incident.guess.iter().flat_map(|guess| [String::new(), format!("Guess: {guess}")]));
    lines.join("\n")
}

/// Escapes what Markdown would read as a link, an image, HTML or emphasis. Names between backticks stay as they are.
fn prose(text: &str) -> String {
    let mut is_code = false;
    let mut escaped = String::new();
    for character in text.chars() {
        is_code ^= character == '`';
        escaped.extend((!is_code && "\\[]<>*_".contains(character)).then_some('\\'));
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// The fence is longer than any run of backticks in `text`, so that a pod's output cannot close it.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_pod_cannot_become_markup() {
        assert_eq!(prose("![x](y) <b>\n# `a_[b]`"), "!\\[x\\](y) \\<b\\> # `a_[b]`");
        assert_eq!(fenced("a\n````\n[x](y)"), "`````\na\n````\n[x](y)\n`````");
    }
}
