//! What a hypothesis says when the facts do not rule it out.

use super::facts::Output;
use super::{Cause, Fix};
use crate::clues::Listener;
use crate::text::words;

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
    pub(super) rests_on: RestsOn,
}

/// The words of the program that speak for a claim.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(super) enum RestsOn {
    Nothing,
    /// Claims that rest on the error are one explanation.
    Error,
    /// The line in which the server says where it listens.
    Listener(String),
    /// The log has new lines until shortly before the kill.
    Progress,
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
            rests_on: RestsOn::Nothing,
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

    pub(super) fn shown_by_progress(self, makes_progress: bool) -> Claim {
        Claim { rests_on: if makes_progress { RestsOn::Progress } else { RestsOn::Nothing }, ..self }
    }

    pub(super) fn shown_by(self, listener: Option<&Listener>) -> Claim {
        Claim { rests_on: listener.map_or(RestsOn::Nothing, |it| RestsOn::Listener(it.text.clone())), ..self }
    }

    /// For a claim that says how the probe fails, and leaves open why. The program's own error then gives the reason.
    /// `read_log` is the advice while the log is unread.
    pub(super) fn for_reason_in(self, output: &Output<'_>, read_log: &str) -> Claim {
        let Some(reason) = output.reason() else {
            return Claim { advice: words::sentences(&[output.unless_log_is_read(read_log), &self.advice]), ..self };
        };
        Claim {
            // A log alone makes its explanation likely. It takes the cluster's agreement to confirm it.
            support: if output.broken_hop().is_some() { Support::Proven } else { Support::Likely },
            clauses: vec![reason],
            title: output.meaning().map(|meaning| words::capitalised(&meaning)).or(self.title),
            advice: Some(output.remedy()).filter(|remedy| !remedy.is_empty()).unwrap_or(self.advice),
            rests_on: RestsOn::Error,
            ..self
        }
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
