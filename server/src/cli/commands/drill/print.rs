//! Prints the plan and the result of a drill.

use health::drill::{Failures, Moment, MomentKind, Route};
use serde_json::json;

use super::run::Outcome;
use super::traffic::Endpoint;
use crate::report_formats::inert;
use crate::service::drill::{Conclusion, Plan};

/// The number of characters in the line of time.
const WIDTH: usize = 36;
const ONE_SAMPLE: &str = "One clean drill is one sample. Another pod, or more load, can give another result.";
const UNPROVEN_ROUTE: &str = "No Service, Ingress or route shows that the URL leads to this workload.";

pub(super) fn plan(plan: &Plan, cluster: &str, endpoint: &Endpoint, rate: u32, route: &Route) -> String {
    let Plan { key, pod, ready, .. } = plan;
    let steps = [
        format!("This drill of {}/{} in {} on {cluster} will:", key.kind.slug(), key.name, key.namespace),
        format!("  1. Send {rate} GET requests a second to {}", endpoint.redacted()),
        format!("  2. Evict {pod}, one of {ready} ready pods. Real requests to it can fail."),
        "  3. Go on until that pod is gone and its replacement is ready.".to_owned(),
    ];
    lines(steps.into_iter().chain([describe(route)]).chain(endpoint.caution().map(str::to_owned)))
}

pub(super) fn json(outcome: &Outcome, conclusion: &Conclusion) -> String {
    let Conclusion { verdict, fix, command, cautions } = conclusion;
    let value = json!({
        "pod": outcome.record.pod,
        "result": result(outcome),
        "complete": outcome.is_complete,
        "sent": outcome.record.requests.len(),
        "failed": outcome.record.failures().count(),
        "failures": verdict.failures,
        "verdict": verdict.summary,
        "moments": outcome.record.moments(outcome.seconds),
        "fix": fix,
        "command": command,
        "advice": verdict.advice.iter().chain(cautions).collect::<Vec<_>>(),
        "notes": notes(outcome),
    });
    lines(format!("{value:#}").lines().map(str::to_owned))
}

pub(super) fn text(outcome: &Outcome, conclusion: &Conclusion) -> String {
    let Conclusion { verdict, command, cautions, .. } = conclusion;
    let moments = outcome.record.moments(outcome.seconds);
    let mut text = vec![verdict.summary.clone()];
    let Failures { refused, reset, timeout, server_error, other } = verdict.failures;
    if verdict.failures != Failures::default() {
        let kept_alive = outcome.record.failures().filter(|(request, _)| request.is_kept_alive).count();
        let new = outcome.record.failures().count() - kept_alive;
        text.push(format!(
            "  Refused: {refused}. Reset: {reset}. Timed out: {timeout}. 5xx: {server_error}. Other: {other}."
        ));
        text.push(format!("  On a new connection: {new}. With keep-alive: {kept_alive}."));
    }
    text.push(String::new());
    text.extend(chart(&moments, outcome.seconds));
    text.extend(verdict.fix.iter().flat_map(|(summary, _)| [String::new(), format!("Fix: {summary}")]));
    text.extend(command.iter().map(|command| format!("  {command}")));
    text.extend(verdict.advice.iter().chain(cautions).flat_map(|advice| [String::new(), advice.clone()]));
    text.push(String::new());
    text.extend(notes(outcome));
    lines(text)
}

fn notes(outcome: &Outcome) -> Vec<String> {
    let is_clean = outcome.is_complete && outcome.record.failures().next().is_none();
    let sample = is_clean.then(|| ONE_SAMPLE.to_owned());
    outcome.notes.iter().cloned().chain([describe(&outcome.route)]).chain(sample).collect()
}

fn result(outcome: &Outcome) -> &'static str {
    match outcome.record.failures().next() {
        Some(_) => "failed",
        None if outcome.is_complete && matches!(outcome.route, Route::Leads(_)) => "passed",
        None => "inconclusive",
    }
}

fn describe(route: &Route) -> String {
    match route {
        Route::Leads(how) | Route::Elsewhere(how) => how.clone(),
        Route::Unknown => UNPROVEN_ROUTE.to_owned(),
    }
}

/// Draws every moment against one line of time. Each step has a row, and all failed requests share one.
fn chart(moments: &[Moment], seconds: f64) -> Vec<String> {
    let column = |moment: &Moment| ((moment.at / seconds.max(1.0) * WIDTH as f64) as usize).min(WIDTH - 1);
    let failed: Vec<&Moment> = moments.iter().filter(|moment| moment.kind == MomentKind::RequestFailed).collect();
    let mut rows = vec![format!(
        "{:9}{:<half$}{:>rest$}",
        "",
        "0 s",
        format!("{seconds:.0} s"),
        half = WIDTH / 2,
        rest = WIDTH - WIDTH / 2
    )];
    for moment in moments {
        let mut cells = ['.'; WIDTH];
        let text = match (moment.kind, failed.as_slice()) {
            (MomentKind::RequestFailed, [only]) => {
                cells[column(only)] = 'x';
                format!("A request fails: {}", only.text)
            }
            (MomentKind::RequestFailed, [first, .., last]) if std::ptr::eq(*first, moment) => {
                failed.iter().for_each(|failure| cells[column(failure)] = 'x');
                format!("{} requests fail, until {:.1} s", failed.len(), last.at)
            }
            (MomentKind::RequestFailed, _) => continue,
            _ => {
                cells[column(moment)] = '|';
                moment.text.clone()
            }
        };
        let time = format!("{}{:.1} s", if moment.estimated { "~" } else { "" }, moment.at);
        rows.push(format!("{time:>8} {} {text}", String::from_iter(cells)));
    }
    if moments.iter().any(|moment| moment.estimated) {
        rows.push("A time with ~ is an estimate. Kubernetes does not report it exactly.".to_owned());
    }
    rows
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| inert(&line) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_and_the_failures_share_one_line_of_time() {
        let moment =
            |at, kind, text: &str| Moment { at, kind, text: text.to_owned(), estimated: kind == MomentKind::Exit };
        let moments = [
            moment(0.0, MomentKind::Eviction, "cart-1 is evicted"),
            moment(0.4, MomentKind::RequestFailed, "timeout"),
            moment(1.0, MomentKind::Exit, "app exits with code 0"),
            moment(3.1, MomentKind::RequestFailed, "timeout"),
            moment(10.0, MomentKind::ReplacementReady, "cart-3 is ready"),
        ];
        insta::assert_snapshot!(chart(&moments, 10.0).join("\n"));
    }
}
