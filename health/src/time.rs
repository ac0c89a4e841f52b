//! Defines points in time, and a clock that remembers the next deadline that it was asked about.

mod seconds;

use std::cell::Cell;
use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::seconds::Seconds;

/// A time in whole seconds since the Unix epoch, which is the precision that Kubernetes records.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String, format = DateTime))]
pub struct Time(pub i64);

impl Time {
    /// Returns the time of day in UTC, such as `20:31:05`.
    pub fn time_of_day(self) -> String {
        let seconds = self.0.rem_euclid(24 * 3_600);
        format!("{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60)
    }

    /// Returns the date and time for a reader, such as `2026-01-31 03:10:05 UTC`.
    pub fn in_utc(self) -> String {
        self.to_string().replace('T', " ").replace('Z', " UTC")
    }

    /// Returns the time in a zone that is `minutes` ahead of UTC, such as `08:40:05 UTC+5:30`. It has its date only if
    /// that differs from the date in UTC.
    pub fn in_zone(self, minutes: i64) -> String {
        let local = self + Seconds::minutes(minutes);
        let day = |time: Time| time.0.div_euclid(24 * 3_600);
        let clock = if day(local) == day(self) { local.time_of_day() + " UTC" } else { local.in_utc() };
        let sign = if minutes < 0 { '-' } else { '+' };
        match (minutes.abs() / 60, minutes.abs() % 60) {
            (hours, 0) => format!("{clock}{sign}{hours}"),
            (hours, rest) => format!("{clock}{sign}{hours}:{rest:02}"),
        }
    }
}

impl Add<Seconds> for Time {
    type Output = Time;

    fn add(self, Seconds(seconds): Seconds) -> Time {
        Time(self.0.saturating_add(seconds))
    }
}

impl Sub<Seconds> for Time {
    type Output = Time;

    fn sub(self, Seconds(seconds): Seconds) -> Time {
        Time(self.0.saturating_sub(seconds))
    }
}

impl Sub for Time {
    type Output = Seconds;

    fn sub(self, earlier: Time) -> Seconds {
        Seconds(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nearest = if self.0 < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
        write!(f, "{:.0}", jiff::Timestamp::from_second(self.0).unwrap_or(nearest))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return i64::deserialize(deserializer).map(Time);
        }
        let stamp: jiff::Timestamp = String::deserialize(deserializer)?.parse().map_err(de::Error::custom)?;
        Ok(Time(stamp.as_second()))
    }
}

/// Every comparison with the present goes through here, so an assessment knows when it could next change.
#[derive(Debug)]
pub(crate) struct Clock {
    now: Time,
    next_deadline: Cell<Option<Time>>,
}

impl Clock {
    pub(crate) fn at(now: Time) -> Self {
        Self { now, next_deadline: Cell::new(None) }
    }

    pub(crate) fn is_before(&self, deadline: Time) -> bool {
        let pending = self.now < deadline;
        if pending && self.next_deadline.get().is_none_or(|next| deadline < next) {
            self.next_deadline.set(Some(deadline));
        }
        pending
    }

    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.next_deadline.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_time_has_its_zone_and_has_its_date_only_on_another_day() {
        let early = Time(86_400 + 3 * 3_600);
        let expected = ["08:30:00 UTC+5:30", "01:00:00 UTC-2", "1970-01-01 19:00:00 UTC-8"];
        assert_eq!([330, -120, -480].map(|minutes| early.in_zone(minutes)), expected);
    }
}
