//! A waiver marks a rule that a workload's authors have chosen to ignore.

use serde::{Deserialize, Serialize};

use crate::text::{credentials, words};
use crate::{Key, Kind};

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

/// A waiver from a team's policy, for a workload that the team cannot annotate. A part that is `None` matches all.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct PolicyWaiver {
    pub waiver: Waiver,
    pub namespace: Option<String>,
    pub kind: Option<Kind>,
    pub name: String,
    pub container: Option<String>,
}

impl PolicyWaiver {
    /// Returns the waivers that name a workload.
    pub fn of(all: &[PolicyWaiver], key: &Key) -> Vec<PolicyWaiver> {
        let names_it = |waiver: &&PolicyWaiver| {
            waiver.name == key.name
                && waiver.kind.is_none_or(|kind| kind == key.kind)
                && waiver.namespace.as_ref().is_none_or(|namespace| *namespace == key.namespace)
        };
        all.iter().filter(names_it).cloned().collect()
    }
}
