//! Lists the steps that would improve a workload's settings, the most basic first.

use super::{Basis, Endpoints, Measurements, Step};
use crate::diagnose::Fix;
use crate::record::memory::Latency;
use crate::rules::{self, Finding, Needs, RuleInput, drain, fix};
use crate::text::words;
use crate::timing::hook_length;
use crate::{Change, Container, Diagnosis, Field, ProbeKind, Seconds, Setting, Timing};

const MICROS_PER_SECOND: i64 = 1_000_000;
const IS_DEFAULT: &str = "Nothing was measured for this, so it is a default.";

pub(super) fn of_cure(diagnosis: &Diagnosis, cure: &Fix) -> Step {
    let (basis, proof) = match cure.verified {
        true => (Basis::Measured, "This has passed on a live pod."),
        false => (Basis::Default, "This is a default for that problem, and it has not been verified."),
    };
    Step { changes: cure.changes.clone(), text: format!("{}. {} {proof}", diagnosis.title, cure.summary), basis }
}

/// The steps of one candidate are taken together, or not at all.
pub(super) fn candidates(subject: &RuleInput, findings: &[Finding], measured: &Measurements) -> Vec<Vec<Step>> {
    let slow = measured
        .latencies
        .iter()
        .filter_map(|(name, kind, latency)| longer_timeout(subject.template.container(name)?, *kind, latency));
    // A rule would put a probe on the port, although nothing answers there.
    let is_closed = |finding: &Finding| {
        let is_own = |found: &&Endpoints| found.needs_checks && finding.container.as_ref() == Some(&found.container);
        measured.endpoints.iter().filter(is_own).any(|found| found.is_closed)
    };
    let mut findings = findings.to_vec();
    findings.retain(|finding| !(is_closed(finding) && finding.field == Field::ReadinessProbe));
    // The rollout strategy is the team's own choice, and no health setting.
    findings.retain(|finding| finding.field != Field::MaxUnavailable);
    // Other fixes depend on the length of the hook and of the grace period.
    findings.sort_by_key(|finding| finding.field != Field::PreStop);
    let tight = subject.template.containers.iter().filter_map(|container| longer_grace(subject, container));
    let of_findings = findings.into_iter().filter_map(|finding| of_finding(subject, finding));
    slow.map(|step| vec![step]).chain(of_findings).chain(tight.map(|step| vec![step])).collect()
}

fn of_finding(subject: &RuleInput, finding: Finding) -> Option<Vec<Step>> {
    let rule = rules::rule(&finding.rule)?;
    let changes = finding.fix?.changes;
    if finding.field == Field::PreStop && changes.iter().any(|change| sleep_of(change).is_some()) {
        return Some(changes.into_iter().map(|change| of_drain(subject, &finding.message, change)).collect());
    }
    let (basis, source) =
        if rule.needs == Needs::MeasuredStart { (Basis::Measured, "") } else { (Basis::Default, IS_DEFAULT) };
    let fix = rule.fix.map(|fix| format!("The fix of `{}`: {fix}", rule.name)).unwrap_or_default();
    Some(vec![Step { changes, text: words::sentences(&[&finding.message, &fix, source]), basis }])
}

fn sleep_of(change: &Change) -> Option<Seconds> {
    let hook = Setting::from_value(&change.to).filter(|_| change.field == Field::PreStop)?;
    Some(hook_length(hook.handler()).least).filter(|seconds| *seconds > Seconds::ZERO)
}

/// Explains one change of a fix that makes a preStop hook sleep.
fn of_drain(subject: &RuleInput, problem: &str, change: Change) -> Step {
    let stops = drain::serving(subject).into_iter().filter_map(|container| subject.measured_stops.get(&container.name));
    let grows = "It grows with the sleep, because the hook uses a part of it.";
    let (text, basis) = match (sleep_of(&change).map(words::seconds), stops.max()) {
        (Some(sleep), _) => {
            let reason = format!("A sleep of {sleep} lets the requests move to other pods first.");
            (
                words::sentences(&[problem, &reason, "That is a default. `probescope drill` can test it."]),
                Basis::Default,
            )
        }
        (None, Some(took)) => {
            (format!("{grows} The app was measured to exit within {}.", words::seconds(*took)), Basis::Measured)
        }
        (None, None) => {
            (format!("{grows} No stop was measured, so the app keeps the time that it has now."), Basis::Default)
        }
    };
    Step { changes: vec![change], text, basis }
}

/// A probe whose passes take half of its timeout fails as soon as the pod is busy.
fn longer_timeout(container: &Container, kind: ProbeKind, latency: &Latency) -> Option<Step> {
    let probe = container.setting(kind.field())?.probe();
    let mean = i64::from(latency.mean_micros);
    if 2 * mean < probe.timeout.0 * MICROS_PER_SECOND {
        return None;
    }
    let timeout = Seconds((3 * mean + MICROS_PER_SECOND - 1) / MICROS_PER_SECOND);
    let mut change = fix::set_timing(container, kind.field(), Timing::Timeout, timeout);
    let slower = (probe.period < timeout).then(|| {
        change.to[Timing::Period.key()] = timeout.into();
        "The period is as long, because checks never overlap."
    });
    let measured = format!(
        "Its passes take {} ms on average, and the timeout is {}. {} is three times that average.",
        mean / 1_000,
        words::seconds(probe.timeout),
        words::seconds(timeout)
    );
    let text = words::sentences(&[&measured, slower.unwrap_or_default()]);
    Some(Step { changes: vec![change], text, basis: Basis::Measured })
}

fn longer_grace(subject: &RuleInput, container: &Container) -> Option<Step> {
    let took = *subject.measured_stops.get(&container.name)?;
    let hook = container.setting(Field::PreStop).map_or(Seconds::ZERO, |hook| hook_length(hook.handler()).least);
    let grace = subject.template.grace_seconds();
    let needed = hook + drain::time_to_exit(took);
    if needed <= grace || needed == Seconds::MAX {
        return None;
    }
    // A quick exit within a short grace period is no risk.
    let is_tight = took * 5 >= (grace - hook) * 4 && hook < grace;
    let text = format!(
        "{} has taken up to {} to exit, which is nearly all the time that it has. {} leaves it a quarter more.",
        words::code(&container.name),
        words::seconds(took),
        words::seconds(needed)
    );
    (is_tight && took > Seconds(2)).then(|| Step {
        changes: vec![fix::set_grace(subject, needed)],
        text,
        basis: Basis::Measured,
    })
}
