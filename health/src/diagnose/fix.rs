//! Builds the fixes that diagnoses offer. Each starts from what the workload stores.

use serde_json::{Value, json};

use super::Fix;
use super::facts::{Case, ProbeFacts};
use crate::model::amendment::Amendment;
use crate::model::event::Signal;
use crate::model::handler::TCP_CAVEAT;
use crate::model::symptom::Symptom;
use crate::model::template::DEFAULT_GRACE;
use crate::record::checks::Passed;
use crate::rules::{self, RuleInput};
use crate::text::reader::INT32_MAX;
use crate::text::words;
use crate::timing::sleep_seconds;
use crate::{Change, Field, Handler, Probe, ProbeKind, Seconds, Setting, Timing, Workload};

const MIN_RAISED_TIMEOUT: Seconds = Seconds(5);
/// A longer sleep is meant to be cut off, and no grace period would fit it.
pub(super) const MAX_FIXABLE_SLEEP: Seconds = Seconds::days(1);

impl Case<'_> {
    /// Builds a fix by applying `edit` to the stored value of each of `fields`.
    ///
    /// Returns `None` if the owner cannot store the result, or if the first field differs from what this pod runs. In
    /// that case someone has changed the field, or something unknown has rewritten it.
    pub(super) fn fix_each(&self, summary: String, fields: &[Field], edit: impl Fn(Field, &mut Value)) -> Option<Fix> {
        if self.workload.key.kind.facts().immutable.is_some() || !self.runs_stored(*fields.first()?) {
            return None;
        }
        let change = |&field: &Field| {
            let mut change = Change::of(self.workload, Some(self.name()), field, Value::Null);
            change.to = Some(self.in_force(field)).filter(Value::is_object).unwrap_or(json!({}));
            edit(field, &mut change.to);
            (change.to != change.from).then_some(change)
        };
        let changes: Vec<Change> = fields.iter().filter(|&&field| self.runs_stored(field)).filter_map(change).collect();
        let limits = self.workload.limits();
        let grace = self.workload.template.grace_seconds();
        let stored = self.workload.template.container(self.name())?;
        let is_undone = |change: &Change| {
            Setting::from_value(&change.to).and_then(|to| stored.rewritten(change.field, &to)).is_some()
        };
        if changes.is_empty() || changes.iter().any(|change| !limits.accepts(change, grace) || is_undone(change)) {
            return None;
        }
        let caveat = if changes.iter().any(Change::brings_tcp_check) { TCP_CAVEAT } else { "" };
        Some(Fix { summary: words::sentences(&[&summary, caveat]), verified: false, changes })
    }

    pub(super) fn fix(&self, summary: String, fields: &[Field], edit: impl Fn(&mut Value)) -> Option<Fix> {
        self.fix_each(summary, fields, |_, setting| edit(setting))
    }

    pub(super) fn amend(&self, summary: String, fields: &[Field], amendment: &Amendment) -> Option<Fix> {
        self.fix(summary, fields, |probe| amendment.apply(probe))
    }

    /// Suggests the `sleep` action for a hook that only runs the `sleep` program. The API server rejects a sleep that is
    /// longer than the grace period.
    pub(super) fn sleep_action(&self, field: Field) -> Option<Fix> {
        let hook = self.subject.container.setting(field)?.handler();
        let fits = |seconds: &Seconds| (Seconds(1)..self.workload.template.grace_seconds()).contains(seconds);
        let seconds = sleep_seconds(hook).filter(fits).filter(|_| matches!(hook, Handler::Exec { .. }))?;
        let summary =
            format!("Use the `sleep` action for {}. It needs no program in the image.", words::seconds(seconds));
        self.fix(summary, &[field], |hook| *hook = json!({"sleep": {"seconds": seconds}}))
    }
}

impl ProbeFacts<'_> {
    /// Moves the probes that are refused on this port to the one that the container declares.
    pub(crate) fn to_likelier_port(&self) -> Option<Fix> {
        self.to_port(self.port.likelier?)
    }

    pub(crate) fn to_port(&self, port: u16) -> Option<Fix> {
        if self.symptom != Symptom::Refused {
            return None;
        }
        let fields = self.case.with_siblings(self.kind, |other| other.port() == self.probe.handler.port());
        self.case.amend(format!("Use port {port}."), &fields, &Amendment::Port(port))
    }

    /// Returns the changes with which the probes passed in an investigation, as one fix.
    pub(super) fn fix_from(&self, passed: &[Passed<'_>]) -> Option<Fix> {
        let mut groups: Vec<(&[Amendment], Vec<Field>)> = Vec::new();
        for Passed { field, amendments, .. } in passed {
            match groups.iter_mut().find(|(known, _)| known == amendments) {
                Some((_, fields)) => fields.push(*field),
                None => groups.push((amendments, vec![*field])),
            }
        }
        let sentence = |(amendments, fields): &(&[Amendment], Vec<Field>)| {
            format!("Use {} for the {}.", Amendment::describe(amendments), Field::list_probes(fields))
        };
        let summary = groups.iter().map(sentence).collect::<Vec<_>>().join(" ");
        let fields: Vec<Field> = passed.iter().map(|passed| passed.field).collect();
        let fix = self.case.fix_each(summary, &fields, |field, probe| {
            for amendment in passed.iter().filter(|passed| passed.field == field).flat_map(|passed| passed.amendments) {
                match amendment {
                    Amendment::Timeout(seconds) => raise_timeout(probe, *seconds),
                    other => other.apply(probe),
                }
            }
        })?;
        Some(Fix { verified: passed.iter().all(|passed| passed.is_verified), ..fix })
    }

    pub(super) fn checked_fix(&self) -> Option<Fix> {
        self.fix_from(&self.checks.corrections())
    }

    /// Returns this probe, and then the others that make the same check or have timed out in this life.
    pub(super) fn fields_that_time_out(&self) -> Vec<Field> {
        let subject = self.case.subject;
        let started = subject.status.and_then(|status| status.running_since());
        let life_began = self.kill().and_then(|kill| kill.life_began).or(started);
        let times_out = |kind: ProbeKind, probe: &Probe| {
            let event = subject.last_event(Signal::ProbeFailed(kind));
            let event = event.filter(|event| life_began.is_none_or(|began| event.last >= began));
            event.is_some_and(|event| Symptom::of(&probe.handler, event) == Symptom::Timeout)
        };
        let others = self.case.probes().filter(|(kind, _)| *kind != self.kind);
        let alike = others.filter(|(kind, probe)| probe.handler == self.probe.handler || times_out(*kind, probe));
        [self.field()].into_iter().chain(alike.map(|(kind, _)| kind.field())).collect()
    }

    /// Returns the timeout to suggest. It is a guess, because the kubelet does not measure how long a failed check takes.
    pub(super) fn longer_timeout(&self) -> Seconds {
        (self.probe.timeout * 3).clamp(MIN_RAISED_TIMEOUT, Seconds(INT32_MAX))
    }

    /// Raises the timeout of each probe that times out, unless that has been tried.
    pub(super) fn longer_timeouts(&self) -> Option<Fix> {
        let (fields, timeout) = (self.fields_that_time_out(), self.longer_timeout());
        let summary = format!(
            "If it is only slow, raise the timeout of the {} to {}.",
            Field::list_probes(&fields),
            words::seconds(timeout)
        );
        self.case
            .fix(summary, &fields, |setting| raise_timeout(setting, timeout))
            .filter(|_| !self.has_had_longer_timeout())
    }

    pub(super) fn has_had_longer_timeout(&self) -> bool {
        self.case.was_raised(self.kind, self.probe, |tolerance| Some(tolerance.timeout_seconds))
    }
}

pub(super) fn raise_timeout(setting: &mut Value, seconds: Seconds) {
    raise(setting, Timing::Timeout, seconds.0);
    // Checks never overlap, so the kubelet could not keep a period that is shorter than the timeout.
    raise(setting, Timing::Period, seconds.0);
}

pub(super) fn raise(setting: &mut Value, timing: Timing, at_least: i64) {
    if Probe::read(setting).0.timing(timing) < at_least {
        setting[timing.key()] = at_least.min(INT32_MAX).into();
    }
}

/// Suggests a grace period that fits a preStop hook which sleeps for `sleep` seconds.
pub(super) fn longer_grace(workload: &Workload, sleep: Seconds) -> Option<Fix> {
    if sleep > MAX_FIXABLE_SLEEP {
        return None;
    }
    let input = RuleInput::of(workload);
    let grace = sleep + DEFAULT_GRACE;
    let changes = vec![rules::fix::set_grace(&input, grace)];
    let summary = format!(
        "Raise the grace period to {}. The process then has {} after the hook.",
        words::seconds(grace),
        words::seconds(DEFAULT_GRACE)
    );
    rules::fix::can_apply(&input, &changes).then_some(Fix { summary, verified: false, changes })
}
