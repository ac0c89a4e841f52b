//! Defines the period of time that a history covers, divided into equal steps.

use serde::Serialize;

use crate::{Seconds, Time};

#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Range {
    #[default]
    Hour,
    Day,
    Week,
}

impl Range {
    pub const ALL: [Range; 3] = [Range::Hour, Range::Day, Range::Week];

    pub const fn slug(self) -> &'static str {
        match self {
            Range::Hour => "hour",
            Range::Day => "day",
            Range::Week => "week",
        }
    }

    pub fn parse(text: &str) -> Option<Range> {
        Range::ALL.into_iter().find(|range| range.slug() == text)
    }

    pub(crate) const fn steps(self) -> u8 {
        match self {
            Range::Hour => 60,
            Range::Day => 72,
            Range::Week => 84,
        }
    }

    pub(crate) const fn step_seconds(self) -> Seconds {
        match self {
            Range::Hour => Seconds::minutes(1),
            Range::Day => Seconds::minutes(20),
            Range::Week => Seconds::hours(2),
        }
    }

    /// Returns the length of a step in words, as in "failures per 20 min".
    pub const fn step_words(self) -> &'static str {
        match self {
            Range::Hour => "minute",
            Range::Day => "20 min",
            Range::Week => "2 h",
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub range: Range,
    /// The start of the first step.
    pub from: Time,
    /// The end of the last step, which is still under way.
    pub until: Time,
    pub step_seconds: Seconds,
    /// The time at which Prometheus was queried.
    pub read_at: Time,
}

impl Window {
    /// Creates the window that ends with `now`. Steps begin on round times, so that a bar keeps its height between
    /// readings.
    pub fn ending(range: Range, now: Time) -> Self {
        let step_seconds = range.step_seconds();
        let until = now + (step_seconds - Seconds(now.0.rem_euclid(step_seconds.0)));
        Self { range, from: until - step_seconds * i64::from(range.steps()), until, step_seconds, read_at: now }
    }

    pub(crate) fn holds(&self, time: Time) -> bool {
        (self.from..self.until).contains(&time)
    }

    pub fn start_of(&self, step: usize) -> Time {
        self.from + self.step_seconds * i64::try_from(step).unwrap_or(i64::MAX)
    }

    pub(super) fn step_ending(&self, end: Time) -> Option<usize> {
        usize::try_from(((end - self.from) / self.step_seconds).checked_sub(1)?).ok()
    }

    /// Returns the position of `time` in the window, from 0 to 100.
    pub fn percent(&self, time: Time) -> f64 {
        (time - self.from).percent_of(self.until - self.from)
    }

    /// Returns round times for an axis, with their labels in UTC.
    pub fn ticks(&self) -> Vec<(Time, String)> {
        let (every, format) = match self.range {
            Range::Hour => (Seconds::minutes(10), "%H:%M"),
            Range::Day => (Seconds::hours(4), "%H:%M"),
            Range::Week => (Seconds::hours(24), "%a"),
        };
        let starts = (0..self.range.steps().into()).map(|step| self.start_of(step));
        starts.filter(|time| time.0 % every.0 == 0).map(|time| (time, in_utc(time, format))).collect()
    }

    /// Returns the time of a step in words, such as `at 13:33` or `on Fri 25, 10:00–12:00`.
    pub fn step_name(&self, step: usize) -> String {
        let start = self.name(self.start_of(step));
        let end = in_utc(self.start_of(step.saturating_add(1)), "%H:%M");
        if self.range == Range::Hour { format!("at {start}") } else { format!("on {start}–{end}") }
    }

    /// Formats a time in UTC, with enough of the date to distinguish it from the other times in the window.
    pub fn name(&self, time: Time) -> String {
        match self.range {
            Range::Hour => in_utc(time, "%H:%M"),
            Range::Day => in_utc(time, "%a, %H:%M"),
            Range::Week => in_utc(time, "%a %-d, %H:%M"),
        }
    }
}

fn in_utc(time: Time, format: &str) -> String {
    jiff::Timestamp::from_second(time.0).map(|stamp| stamp.strftime(format).to_string()).unwrap_or_default()
}
