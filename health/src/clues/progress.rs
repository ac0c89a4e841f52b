//! Measures how a program gets on between its errors.

use super::line::{Level, Shape};
use super::phrases::Sign;
use super::record::Record;

/// What a record that is no complaint shows.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Step {
    /// Debug output, a cleanup or the announcement of a retry is no progress.
    Noise,
    Ordinary,
    Success,
    Listening,
    Served,
    FailedRequest,
}

/// The number of steps of each sort in a part of the log.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub(super) ordinary: usize,
    pub(super) successes: usize,
    pub(super) listeners: usize,
    pub(super) served: usize,
    pub(super) failed_requests: usize,
    /// The steps of any sort that a logger wrote. The others may have waited in a buffer, and so be out of order.
    pub(super) logged: usize,
}

impl Step {
    pub(super) fn of(record: &Record) -> Step {
        let has_any = |signs: &[Sign]| signs.iter().any(|sign| record.has(*sign));
        match record.head.shape {
            Shape::Request(500..) => Step::FailedRequest,
            Shape::Request(200..400) => Step::Served,
            shape if shape != Shape::Text => Step::Noise,
            _ if matches!(record.head.level, Some(Level::Debug | Level::Warning)) => Step::Noise,
            _ if has_any(&[Sign::Cleanup, Sign::Shutdown, Sign::Consequence]) => Step::Noise,
            _ if record.has(Sign::Listening) && !record.has(Sign::Client) => Step::Listening,
            _ if record.has(Sign::Success) => Step::Success,
            _ if has_any(&[Sign::Retry, Sign::Advice]) => Step::Noise,
            _ => Step::Ordinary,
        }
    }
}

impl Progress {
    pub(super) fn since(self, earlier: Progress) -> Progress {
        self.combine(earlier, usize::saturating_sub)
    }

    pub(super) fn most(self, other: Progress) -> Progress {
        self.combine(other, usize::max)
    }

    /// Counts the records that show the program to be well.
    pub(super) fn good(self) -> usize {
        self.successes + self.listeners + self.served
    }

    pub(super) fn count(&mut self, step: Step, is_logged: bool) {
        match step {
            Step::Noise => return,
            Step::Ordinary => self.ordinary += 1,
            Step::Success => self.successes += 1,
            Step::Listening => self.listeners += 1,
            Step::Served => self.served += 1,
            Step::FailedRequest => self.failed_requests += 1,
        }
        self.logged += usize::from(is_logged);
    }

    fn combine(self, other: Progress, join: fn(usize, usize) -> usize) -> Progress {
        Progress {
            ordinary: join(self.ordinary, other.ordinary),
            successes: join(self.successes, other.successes),
            listeners: join(self.listeners, other.listeners),
            served: join(self.served, other.served),
            failed_requests: join(self.failed_requests, other.failed_requests),
            logged: join(self.logged, other.logged),
        }
    }
}
