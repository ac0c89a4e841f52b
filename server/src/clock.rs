//! This is the only module that reads the wall clock.

use std::time::{SystemTime, UNIX_EPOCH};

use health::Time;

pub fn now() -> Time {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time(i64::try_from(since_epoch.as_secs()).unwrap_or(i64::MAX))
}
