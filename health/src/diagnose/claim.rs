//! What a hypothesis says when the facts do not rule it out.

use super::{Cause, Fix};

/// How far the facts support a hypothesis. The values are in order, weakest first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Support {
    /// The symptom alone says this. It is proved if no other hypothesis survives, and else it is only possible.
    Plain,
    Possible,
    Likely,
    Proven,
}

pub(super) struct Claim {
    pub(super) support: Support,
    /// Each is a clause that can follow "Either" or "or", such as "the port is wrong".
    pub(super) clauses: Vec<String>,
    /// The facts that speak for the claim, in whole sentences.
    pub(super) grounds: String,
    /// Without these two, a diagnosis has the cause and the title of its symptom.
    pub(super) cause: Option<Cause>,
    pub(super) title: Option<String>,
    pub(super) advice: String,
    pub(super) fix: Option<Fix>,
    /// Whether the fix makes the probe less strict. Such a fix could let a bad release replace a good one.
    pub(super) loosens_probe: bool,
}

impl Claim {
    /// `clause` is empty if the symptom says it all.
    pub(super) fn new(support: Support, clause: impl Into<String>) -> Claim {
        let claim = Claim {
            support,
            clauses: Vec::new(),
            grounds: String::new(),
            cause: None,
            title: None,
            advice: String::new(),
            fix: None,
            loosens_probe: false,
        };
        claim.or(clause)
    }

    pub(super) fn or(mut self, clause: impl Into<String>) -> Claim {
        self.clauses.extend(Some(clause.into()).filter(|clause| !clause.is_empty()));
        self
    }

    pub(super) fn because(self, grounds: impl Into<String>) -> Claim {
        Claim { grounds: grounds.into(), ..self }
    }

    pub(super) fn named(self, cause: Cause) -> Claim {
        Claim { cause: Some(cause), ..self }
    }

    pub(super) fn titled(self, title: impl Into<String>) -> Claim {
        Claim { title: Some(title.into()), ..self }
    }

    pub(super) fn advising(self, advice: impl Into<String>) -> Claim {
        Claim { advice: advice.into(), ..self }
    }

    /// The fix points the probe at the right check.
    pub(super) fn corrected_by(self, fix: Option<Fix>) -> Claim {
        Claim { fix, loosens_probe: false, ..self }
    }

    /// The fix lets the probe pass or wait where it fails today.
    pub(super) fn loosened_by(self, fix: Option<Fix>) -> Claim {
        Claim { fix, loosens_probe: true, ..self }
    }
}
