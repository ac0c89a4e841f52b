//! Builds fixes from the stored JSON, so that fields unknown to this version survive them.

use serde_json::{Map, Value};

use super::RuleInput;
use crate::model::handler::handler_keys;
use crate::model::template::grace_of;
use crate::{Change, Container, Field, Probe, Seconds, Setting, Timing};

/// These extra seconds allow for scheduling and the image pull, which also count against a progress deadline.
const DEADLINE_MARGIN: Seconds = Seconds(120);

/// Returns whether an edit would accept `changes`.
pub(crate) fn can_apply(subject: &RuleInput, changes: &[Change]) -> bool {
    let new_grace = changes.iter().find(|change| change.field == Field::Grace);
    let grace = new_grace.map_or(subject.template.grace_seconds(), |change| grace_of(&change.to));
    let fits =
        |change: &Change| subject.kind.cannot_hold(change.field).is_none() && subject.limits.accepts(change, grace);
    subject.kind.facts().immutable.is_none()
        && changes.iter().any(|change| change.from != change.to)
        && changes.iter().all(fits)
}

pub(crate) fn replace(container: &Container, field: Field, to: Value) -> Change {
    Change { container: Some(container.name.clone()), field, from: Setting::value_of(container.setting(field)), to }
}

/// Sets `key` in the object at the JSON pointer `within`. `null` removes it.
pub(crate) fn set(container: &Container, field: Field, within: &str, key: &str, value: Value) -> Change {
    let mut to = Setting::value_of(container.in_force(field));
    match to.pointer_mut(within).and_then(Value::as_object_mut) {
        Some(entries) if value.is_null() => _ = entries.shift_remove(key),
        Some(entries) => _ = entries.insert(key.to_owned(), value),
        None => {}
    }
    replace(container, field, to)
}

pub(crate) fn set_timing(container: &Container, field: Field, timing: Timing, number: impl Into<Value>) -> Change {
    set(container, field, "", timing.key(), number.into())
}

pub(crate) fn set_grace(subject: &RuleInput, seconds: Seconds) -> Change {
    let from = Setting::value_of(subject.template.grace.as_ref());
    Change { container: None, field: Field::Grace, from, to: seconds.into() }
}

/// Raises the progress deadline, if there is one and a start of `seconds` would exceed it.
pub(crate) fn fit_deadline(subject: &RuleInput, seconds: Seconds) -> Option<Change> {
    subject.deadline().filter(|deadline| seconds > *deadline).map(|_| Change {
        container: None,
        field: Field::ProgressDeadline,
        from: Setting::value_of(subject.progress_deadline.as_ref()),
        to: (seconds + DEADLINE_MARGIN).into(),
    })
}

/// Returns the smallest failure threshold that always tolerates `seconds` of failures, with checks `period` apart.
pub(crate) fn failures_to_bear(seconds: Seconds, period: Seconds) -> i64 {
    ((seconds + period - Seconds(1)) / period).saturating_add(1)
}

/// Creates a new probe with the handler and the timeout of `liveness`.
pub(crate) fn like_liveness(
    container: &Container,
    liveness: &Probe,
    field: Field,
    period: Seconds,
    failures: i64,
) -> Change {
    let stored = Setting::value_of(container.in_force(Field::LivenessProbe));
    let check = handler_keys(&stored).into_iter().map(|key| (key.to_owned(), stored[key].clone()));
    let timings = [(Timing::Period, period.0), (Timing::Timeout, liveness.timeout.0), (Timing::Failures, failures)];
    let timings = timings.map(|(timing, number)| (timing.key().to_owned(), number.into()));
    replace(container, field, check.chain(timings).collect::<Map<_, _>>().into())
}

/// Returns the period for a probe made by [`like_liveness`]. It is short, but not shorter than the timeout.
pub(crate) fn brisk_period(liveness: &Probe) -> Seconds {
    liveness.period.min(Seconds(5)).max(liveness.timeout)
}

/// Adds a startup probe that allows at least `budget` seconds, and a matching progress deadline. If the owner cannot
/// store a startup probe, it sets an initial delay on liveness instead.
pub(crate) fn add_startup(
    subject: &RuleInput,
    container: &Container,
    liveness: &Probe,
    budget: Seconds,
) -> Vec<Change> {
    if !subject.can_hold(container, Field::StartupProbe) {
        return vec![set_timing(container, Field::LivenessProbe, Timing::Delay, budget.max(liveness.delay))];
    }
    let period = brisk_period(liveness);
    let failures = failures_to_bear(budget, period);
    let mut startup = like_liveness(container, liveness, Field::StartupProbe, period, failures);
    container.spell_out_port(&mut startup.to);
    // Until now, a failed start was killed with the liveness probe's grace period, so the startup probe keeps that
    // period.
    if let (Some(grace), Some(entries)) = (liveness.grace, startup.to.as_object_mut()) {
        entries.insert(Field::Grace.key().to_owned(), grace.into());
    }
    std::iter::once(startup).chain(fit_deadline(subject, budget + period)).collect()
}
