//! Writes a report as CSV, with a row for each container. Every row names its source, because rows get pasted
//! elsewhere.

use std::io::{self, Write};

use health::rules::Finding;
use health::view::report::{Entry, Report, Settings};
use health::{Field, Handler, ProbeKind, Setting, Timing};

const OF_REPORT: [&str; 5] = ["cluster", "time", "scope", "probescope", "complete"];
const OF_CONTAINER: [&str; 8] = ["namespace", "kind", "name", "file", "line", "health", "container", "sidecar"];

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let headings = headings();
    table.write_record(&headings)?;
    let of_report = [
        report.time.to_string(),
        report.scope.describe(),
        report.probescope.to_owned(),
        report.unread.is_empty().to_string(),
    ];
    let mut write_row = |cluster: Option<&String>, mut cells: Vec<String>, last: [String; 2]| {
        let cluster = cell(cluster.or(report.cluster.as_ref()));
        cells.resize(headings.len() - OF_REPORT.len() - last.len(), String::new());
        table.write_record([cluster].into_iter().chain(of_report.clone()).chain(cells).chain(last).map(defused))
    };
    for entry in &report.workloads {
        entry.containers.iter().try_for_each(|container| {
            write_row(entry.cluster.as_ref(), row(entry, container), [String::new(), cell(entry.source.as_ref())])
        })?;
    }
    report.unread.iter().try_for_each(|unread| write_row(None, Vec::new(), [unread.describe(), String::new()]))?;
    if report.workloads.is_empty() && report.unread.is_empty() {
        write_row(None, Vec::new(), Default::default())?;
    }
    table.flush()
}

fn headings() -> Vec<String> {
    let mut headings: Vec<String> = OF_REPORT.into_iter().chain(OF_CONTAINER).map(str::to_owned).collect();
    for key in ProbeKind::ALL.map(|kind| kind.field().key()) {
        let parts = ["httpHeaders"].into_iter().chain(Timing::ALL.map(Timing::key)).chain([Field::Grace.key()]);
        headings.push(key.to_owned());
        headings.extend(parts.map(|part| format!("{key}.{part}")));
    }
    headings
        .extend(Field::HOOKS.iter().flat_map(|hook| [hook.key().to_owned(), format!("{}.httpHeaders", hook.key())]));
    let rest = [Field::StopSignal, Field::Grace, Field::ProgressDeadline].map(Field::key);
    headings.extend(rest.into_iter().chain(["findings", "waived", "unread", "source"]).map(str::to_owned));
    headings
}

fn row(entry: &Entry, container: &Settings) -> Vec<String> {
    let mut cells = vec![
        entry.key.namespace.clone(),
        entry.key.kind.slug().to_owned(),
        entry.key.name.clone(),
        cell(entry.file.as_ref()),
        cell(entry.line),
        cell(entry.health.map(|health| health.slug())),
        container.name.clone(),
        container.sidecar.to_string(),
    ];
    for (kind, setting) in health::ProbeKind::ALL.into_iter().zip(container.probes()) {
        let probe = setting.map(Setting::probe);
        // Kubernetes' defaults do not apply to a probe that Knative polls itself.
        let polled = setting.is_some_and(|setting| entry.limits.is_aggressive(kind.field(), &setting.value()));
        let applies = |timing: Timing| !polled || matches!(timing, Timing::Delay | Timing::Successes);
        cells.extend(handler(setting));
        cells.extend(
            Timing::ALL.map(|timing| cell(probe.filter(|_| applies(timing)).map(|probe| probe.timing(timing)))),
        );
        cells.push(cell(probe.and_then(|probe| probe.grace).map(|grace| grace.0)));
    }
    cells.extend(container.hooks().into_iter().flat_map(handler));
    // A finding that names no listed container appears on every row of the workload.
    let concerns = |finding: &Finding| {
        let named = entry.containers.iter().find(|container| Some(&container.name) == finding.container.as_ref());
        named.is_none_or(|named| named.name == container.name)
    };
    let findings = entry.all_findings().map(|found| &found.finding).filter(|finding| concerns(finding));
    let waived = entry.waived.iter().filter(|waived| concerns(&waived.finding));
    cells.extend([
        container.signal(),
        entry.termination_grace_period_seconds.0.to_string(),
        cell(entry.progress_deadline_seconds.map(|deadline| deadline.0)),
        findings
            .map(|finding| format!("{}: {}", finding.severity.name(), finding.rule))
            .collect::<Vec<_>>()
            .join(" | "),
        waived.map(|waived| format!("{}: {}", waived.finding.rule, waived.reason)).collect::<Vec<_>>().join(" | "),
    ]);
    cells
}

/// Returns two cells: the handler's action and its HTTP headers.
fn handler(setting: Option<&Setting>) -> [String; 2] {
    let handler = setting.map(Setting::handler);
    let headers = match handler {
        Some(Handler::Http(http)) => http.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect(),
        _ => Vec::new(),
    };
    [cell(handler), headers.join(" | ")]
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Escapes text that a spreadsheet would run as a formula. Text after a semicolon is escaped too, because a semicolon
/// starts a new cell where it is the list separator.
fn defused(cell: String) -> String {
    let defuse = |part: &str| {
        let start = part.trim_start_matches(|character: char| character.is_whitespace() || character == '"');
        if start.starts_with(['=', '+', '-', '@']) { format!("'{part}") } else { part.to_owned() }
    };
    cell.replace(char::is_control, " ").split(';').map(defuse).collect::<Vec<_>>().join(";")
}
