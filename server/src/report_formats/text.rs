//! Prints findings in the style of compiler errors.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use health::rules::Severity;
use health::text::words;
use health::view::report::{Comparison, Entry, Located, Report, Totals, advice, place};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    for entry in &report.workloads {
        entry.findings.iter().filter(|found| found.is_new()).try_for_each(|found| write_finding(entry, found, out))?;
        for waived in &entry.waived {
            let rule = &waived.finding.rule;
            let subject = entry.subject(&waived.finding);
            writeln!(out, "{DIM}waived[{rule}]: {}: {}{DIM:#}\n", inert(&subject), inert(&waived.reason))?;
        }
    }
    report.comparison.iter().try_for_each(|comparison| write_comparison(comparison, out))?;
    let totals = Totals::of(report);
    let cluster =
        report.cluster.as_ref().map(|name| format!(" in {} ({})", inert(name), inert(&report.scope.describe())));
    let workloads = words::count(totals.all.workloads, "workload");
    let cluster = cluster.unwrap_or_default();
    let time = report.snapshot.as_ref().map(|_| format!(" at {}", report.time.in_utc())).unwrap_or_default();
    let mut partial = if report.unread.is_empty() { "" } else { " Not everything could be read." }.to_owned();
    let unrendered = report.unread.iter().filter(|unread| unread.elsewhere && report.snapshot.is_none()).count();
    partial.extend(
        (unrendered > 0).then(|| format!(" Objects of Flux and Argo CD that were not rendered in full: {unrendered}.")),
    );
    let known = report.findings().filter(|(_, found)| !found.is_new()).count();
    let new = report.findings().count() - known;
    let baseline =
        if known == 0 { String::new() } else { format!(" In the baseline and not shown: {known}. New: {new}.") };
    writeln!(out, "{BOLD}Checked {workloads}{cluster}{time}: {}.{baseline}{partial}{BOLD:#}", totals.by_severity())
}

/// The new findings are only counted, because they stand above in full.
fn write_comparison(comparison: &Comparison, out: &mut impl Write) -> io::Result<()> {
    let when = comparison.time.map(|time| format!(" of {}", time.in_utc())).unwrap_or_default();
    writeln!(out, "{BOLD}Compared with the baseline{when}{BOLD:#}")?;
    comparison.scope_differences.iter().try_for_each(|note| writeln!(out, "  {}", inert(note)))?;
    for change in &comparison.coverage {
        let [then, now] = comparison.shares(change);
        writeln!(out, "  Have a {}: {then} then, {now} now", change.field.label())?;
    }
    for (place, (heading, items)) in comparison.lists().into_iter().enumerate() {
        writeln!(out, "  {heading}: {}", items.len())?;
        items.iter().filter(|_| place > 0).try_for_each(|item| writeln!(out, "    {}", inert(&item.describe())))?;
    }
    writeln!(out)
}

fn write_finding(entry: &Entry, found: &Located, out: &mut impl Write) -> io::Result<()> {
    let Located { finding, file, line, excerpt, .. } = found;
    let colour = match finding.severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    let tone = colour.on_default().bold();
    let severity = finding.severity.name();
    let rule = &finding.rule;
    if let Some(place) = place(file.as_deref().or(entry.file.as_deref()), *line) {
        write!(out, "{BOLD}{}:{BOLD:#} ", inert(&place))?;
    }
    writeln!(out, "{tone}{severity}[{rule}]{tone:#}: {}", inert(&entry.subject(finding)))?;
    let width = excerpt.iter().map(|shown| shown.number).max().unwrap_or(0).to_string().len();
    for shown in excerpt {
        let mark = if Some(shown.number) == *line { '>' } else { ' ' };
        writeln!(out, "  {tone}{mark}{tone:#} {DIM}{:>width$} |{DIM:#} {}", shown.number, inert(&shown.text))?;
    }
    writeln!(out, "  {}", inert(&finding.message))?;
    found.reach().into_iter().try_for_each(|reach| writeln!(out, "  {}", inert(&reach)))?;
    for step in advice(finding) {
        writeln!(out, "  {BOLD}fix:{BOLD:#} {}", inert(&step))?;
    }
    writeln!(out)
}

/// Escapes control characters and characters that reorder text in a terminal. It uses JSON escapes, so JSON text keeps
/// its meaning.
pub(crate) fn inert(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let escape = |c: char| match c.is_control() || reorders(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    text.chars().map(escape).collect()
}
