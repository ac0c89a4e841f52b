use std::fmt;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::Seconds;
use crate::text::words;

/// A range of seconds that includes both ends. A probe's timer can be at any point in its period, so few times are
/// exact.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    pub least: Seconds,
    pub most: Seconds,
}

impl Span {
    pub(crate) const fn exactly(seconds: Seconds) -> Span {
        Span { least: seconds, most: seconds }
    }

    pub fn contains(self, seconds: Seconds) -> bool {
        self.least <= seconds && seconds <= self.most
    }
}

/// The addition saturates, because a grace period may be any 64-bit number.
impl Add for Span {
    type Output = Span;

    fn add(self, other: Span) -> Span {
        Span { least: self.least + other.least, most: self.most + other.most }
    }
}

/// Formats the span as a range such as `4–6 s`, or as one value such as `5 min` if both ends are equal.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.least == self.most {
            f.write_str(&words::seconds(self.most))
        } else {
            write!(f, "{}–{}", self.least.0, self.most)
        }
    }
}
