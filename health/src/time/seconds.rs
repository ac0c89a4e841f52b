//! Defines a length of time.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A length of time in whole seconds.
// Its arithmetic saturates, because a grace period may be any 64-bit number.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(transparent)]
pub struct Seconds(pub i64);

impl Seconds {
    pub const ZERO: Seconds = Seconds(0);
    pub const MAX: Seconds = Seconds(i64::MAX);

    pub const fn minutes(count: i64) -> Seconds {
        Seconds(count.saturating_mul(60))
    }

    pub const fn hours(count: i64) -> Seconds {
        Seconds(count.saturating_mul(3_600))
    }

    pub const fn days(count: i64) -> Seconds {
        Seconds(count.saturating_mul(86_400))
    }

    pub const fn abs(self) -> Seconds {
        Seconds(self.0.saturating_abs())
    }

    pub const fn as_f64(self) -> f64 {
        self.0 as f64
    }

    /// Returns the share of `whole`, which counts as at least one second.
    pub fn percent_of(self, whole: Seconds) -> f64 {
        self.as_f64() * 100.0 / whole.max(Seconds(1)).as_f64()
    }

    /// Rounds down.
    pub fn of(duration: Duration) -> Seconds {
        Seconds(i64::try_from(duration.as_secs()).unwrap_or(i64::MAX))
    }

    /// A negative length becomes zero.
    pub const fn duration(self) -> Duration {
        Duration::from_secs(if self.0 < 0 { 0 } else { self.0.unsigned_abs() })
    }
}

impl Add for Seconds {
    type Output = Seconds;

    fn add(self, other: Seconds) -> Seconds {
        Seconds(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Seconds {
    fn add_assign(&mut self, other: Seconds) {
        *self = *self + other;
    }
}

impl Sub for Seconds {
    type Output = Seconds;

    fn sub(self, other: Seconds) -> Seconds {
        Seconds(self.0.saturating_sub(other.0))
    }
}

impl Mul<i64> for Seconds {
    type Output = Seconds;

    fn mul(self, times: i64) -> Seconds {
        Seconds(self.0.saturating_mul(times))
    }
}

impl Div<i64> for Seconds {
    type Output = Seconds;

    fn div(self, parts: i64) -> Seconds {
        Seconds(self.0.saturating_div(parts))
    }
}

/// Returns how many whole times `part` fits, or 0 if `part` is zero.
impl Div for Seconds {
    type Output = i64;

    fn div(self, part: Seconds) -> i64 {
        self.0.checked_div(part.0).unwrap_or(0)
    }
}

/// Writes `120 s`. A command or a query needs the bare number, and `words::seconds` prefers whole minutes.
impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} s", self.0)
    }
}

/// What is kept for each pod holds its lengths in half the space.
impl From<u32> for Seconds {
    fn from(seconds: u32) -> Seconds {
        Seconds(seconds.into())
    }
}

impl From<Seconds> for Value {
    fn from(seconds: Seconds) -> Value {
        seconds.0.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_saturates_and_json_has_the_bare_number() {
        assert_eq!([Seconds::MAX + Seconds(1), Seconds::MAX * 2, Seconds::of(Duration::MAX)], [Seconds::MAX; 3]);
        assert_eq!(Seconds(-1).duration(), Duration::ZERO);
        assert_eq!(serde_json::to_string(&Seconds::minutes(2)).unwrap(), "120");
    }
}
