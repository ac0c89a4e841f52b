//! What a diagnosis quotes of the program's own words, and where those words lead.

use serde::Serialize;

use crate::clues::ClueKind;
use crate::record::directory::{Hop, Target};
use crate::{Health, Key};

/// One or two lines that the program has written. They are redacted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Clue {
    pub source: ClueSource,
    pub kind: ClueKind,
    pub text: String,
    pub pod: String,
    pub container: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ClueSource {
    Log,
    PreviousLog,
    TerminationMessage,
    Hook,
    Response,
    ProbeOutput,
}

/// The workload at an address that a clue names.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Dependency {
    #[serde(flatten)]
    pub key: Key,
    /// The Service that leads to it, or `null` if the address is that of a pod.
    pub service: Option<String>,
    pub health: Health,
}

impl ClueSource {
    /// Returns a noun for the source, to follow "the".
    pub const fn label(self) -> &'static str {
        match self {
            ClueSource::Log => "log",
            ClueSource::PreviousLog => "previous log",
            ClueSource::TerminationMessage => "termination message",
            ClueSource::Hook => "hook's output",
            ClueSource::Response => "response",
            ClueSource::ProbeOutput => "probe's output",
        }
    }

    pub const fn is_log(self) -> bool {
        matches!(self, ClueSource::Log | ClueSource::PreviousLog)
    }
}

impl Dependency {
    pub(super) fn of(hop: &Hop) -> Option<Dependency> {
        let provider = hop.provider.as_ref()?;
        let service = (!matches!(hop.target, Target::Pod { .. })).then(|| hop.name.clone());
        Some(Dependency { key: provider.key.clone(), service, health: provider.health })
    }
}
