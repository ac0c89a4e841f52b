//! Holds the checks so far, and tells the listener of each.

use futures::channel::mpsc::UnboundedSender;
use health::investigate::{Hint, REQUEST_LIMIT, Step};
use health::record::checks::ProbeInvestigation;

use super::Update;

pub(super) struct Progress {
    listener: UnboundedSender<Update>,
    /// Each check comes with the hints that it would give away.
    checks: Vec<(Step, Vec<Hint>)>,
    pub(super) requests_left: usize,
}

impl Progress {
    pub(super) fn new(listener: UnboundedSender<Update>) -> Progress {
        Progress { listener, checks: Vec::new(), requests_left: REQUEST_LIMIT }
    }

    pub(super) fn waiting(&self, text: String) {
        _ = self.listener.unbounded_send(Update::Waiting(text));
    }

    pub(super) fn checked(&mut self, step: Step) {
        self.checked_with(step, Vec::new());
    }

    pub(super) fn checked_with(&mut self, step: Step, hints: Vec<Hint>) {
        let shown = if hints.is_empty() { step.clone() } else { step.without_hint() };
        _ = self.listener.unbounded_send(Update::Checked(shown));
        self.checks.push((step, hints));
    }

    /// Returns the checks as anyone may see them. A run of hidden checks becomes one.
    pub(super) fn into_steps(self, results: &[ProbeInvestigation]) -> Vec<Step> {
        let is_hidden = |hints: Vec<Hint>| !hints.iter().all(|hint| hint.is_confirmed_by(results));
        let mut steps = Vec::from_iter(self.checks.into_iter().map(|(step, hints)| (step, is_hidden(hints))));
        steps.dedup_by(|(_, one), (_, other)| *one && *other);
        steps.into_iter().map(|(step, is_hidden)| if is_hidden { step.without_hint() } else { step }).collect()
    }
}
