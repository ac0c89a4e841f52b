//! A waiver marks a rule that a workload's authors have chosen to ignore.

use serde::{Deserialize, Serialize};

use crate::text::{credentials, words};

const REASON_LIMIT: usize = 500;

/// A waiver, read from the annotation `probescope/ignore-RULE: reason`.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Waiver {
    pub rule: String,
    pub reason: String,
}

impl Waiver {
    pub const PREFIX: &'static str = "probescope/ignore-";

    pub(crate) fn read(annotation: &str, reason: &str) -> Option<Waiver> {
        Some(Waiver::new(annotation.strip_prefix(Waiver::PREFIX)?.to_owned(), reason))
    }

    pub fn new(rule: String, reason: &str) -> Waiver {
        Waiver { rule, reason: words::shorten(&credentials::text(reason.trim()), REASON_LIMIT) }
    }
}
