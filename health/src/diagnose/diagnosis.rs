//! A diagnosis: what is wrong, how sure that is, and what to do about it.

use serde::Serialize;

use super::facts::Output;
use super::{Cause, Clue, Dependency};
use crate::clues::Address;
use crate::record::checks::Origin;
use crate::record::readings::Wanted;
use crate::text::words;
use crate::{Change, ProbeKind, Time};

/// All text in a diagnosis is redacted. Names in it stand between backticks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub cause: Cause,
    /// The problem in a few words.
    pub title: String,
    pub certainty: Certainty,
    /// The earliest known time of this problem. It may have begun before that.
    pub since: Option<Time>,
    /// The container with the problem, or `null` if the problem is about the pod or the workload.
    pub container: Option<String>,
    pub probe: Option<ProbeKind>,
    /// What happens and why, in whole sentences.
    pub summary: String,
    /// What the program itself says, the most telling first. Those from a log or a termination message are given only
    /// to a caller who may get `pods/log`.
    pub clues: Vec<Clue>,
    /// The workload at the address that the first clue names.
    pub dependency: Option<Dependency>,
    /// That workload, and then each one that the one before fails on. The last is the source of the failure.
    pub dependency_chain: Vec<Dependency>,
    /// What to do where no setting can help.
    pub advice: Option<String>,
    /// The affected pod that the evidence comes from, if it comes from a pod that still exists.
    pub pod: Option<String>,
    pub evidence: Vec<String>,
    #[serde(rename = "cure")]
    pub fix: Option<Fix>,
    /// What tells two diagnoses of one cause and container apart, such as `http-404` or `exit-3`.
    pub symptom: Option<String>,
    /// The investigation whose checks this diagnosis takes in, if there is one.
    pub investigated: Option<Origin>,
    /// The number of affected pods.
    pub pods: u32,
    /// The time at which the kubelet sends SIGKILL to a container that has not stopped.
    pub until: Option<Time>,
    /// The command that restores the older release, if that release is still serving.
    pub rollback: Option<String>,
    #[serde(skip)]
    pub leads: Leads,
}

/// What the server needs to take a diagnosis further.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leads {
    pub wanted: Vec<Wanted>,
    /// The address of another service, on which the program fails.
    pub address: Option<Address>,
    /// Whether the cluster agrees that nothing can answer at that address.
    pub is_blocked: bool,
    /// Whether a hook fails whose output has not been seen. The kubelet shows it again after the next start.
    pub awaits_hook_output: bool,
    /// The node of the pod, if a probe times out there.
    pub node_of_timeout: Option<String>,
}

/// How sure the explanation of a diagnosis is. What the diagnosis says was seen is not in doubt.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    /// There are several explanations, and the summary names them.
    Possible,
    /// This is the usual cause of such evidence.
    Likely,
    /// The evidence allows no other cause.
    Confirmed,
}

/// A fix. Its `changes` are the body of an edit, and are not redacted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Cure))]
pub struct Fix {
    /// What the fix does. This text holds no credential.
    pub summary: String,
    /// Whether an investigation has seen the changed probes pass on a live pod.
    pub verified: bool,
    pub changes: Vec<Change>,
}

impl Certainty {
    /// Returns the words that stand beside a title. They say that a doubt is about the explanation.
    pub const fn label(self) -> &'static str {
        match self {
            Certainty::Possible => "explanation: possible",
            Certainty::Likely => "explanation: likely",
            Certainty::Confirmed => "confirmed",
        }
    }

    pub const fn slug(self) -> &'static str {
        match self {
            Certainty::Possible => "possible",
            Certainty::Likely => "likely",
            Certainty::Confirmed => "confirmed",
        }
    }
}

impl Diagnosis {
    pub(super) fn new(cause: Cause, certainty: Certainty, title: impl Into<String>, sentences: &[&str]) -> Self {
        Self {
            cause,
            title: title.into(),
            certainty,
            since: None,
            container: None,
            probe: None,
            summary: words::sentences(sentences),
            clues: Vec::new(),
            dependency: None,
            dependency_chain: Vec::new(),
            advice: None,
            pod: None,
            evidence: Vec::new(),
            fix: None,
            symptom: None,
            investigated: None,
            pods: 1,
            until: None,
            rollback: None,
            leads: Leads::default(),
        }
    }

    pub(super) fn about(self, container: &str) -> Self {
        Self { container: Some(container.to_owned()), ..self }
    }

    pub(super) fn since(self, since: impl Into<Option<Time>>) -> Self {
        Self { since: since.into(), ..self }
    }

    pub(super) fn advising(self, advice: &str) -> Self {
        Self { advice: (!advice.is_empty()).then(|| advice.to_owned()), ..self }
    }

    pub(super) fn citing(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(lines);
        self
    }

    pub(super) fn fixed_by(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    pub(super) fn adding(self, sentence: &str) -> Self {
        Self { summary: words::sentences(&[&self.summary, sentence]), ..self }
    }

    /// Puts `sentence` before the summary.
    pub(super) fn after(self, sentence: &str) -> Self {
        Self { summary: words::sentences(&[sentence, &self.summary]), ..self }
    }

    /// Adds the clues of `output`, where they lead, and what is still to be read.
    pub(super) fn quoting(mut self, output: &Output<'_>) -> Self {
        self.clues.extend(output.clues());
        self.dependency = output.trail.first().and_then(Dependency::of);
        self.dependency_chain = output.trail.iter().filter_map(Dependency::of).collect();
        self.leads.wanted.clone_from(&output.wanted);
        self.leads.address = output.error().and_then(|error| error.peer_address()).cloned();
        self.leads.is_blocked = output.broken_hop().is_some();
        self.citing(output.evidence_line())
    }

    /// Returns a copy for a caller who may not see credentials.
    pub fn redacted(&self) -> Diagnosis {
        let hide = |fix: &Fix| Fix { changes: fix.changes.iter().map(Change::redacted).collect(), ..fix.clone() };
        Diagnosis { fix: self.fix.as_ref().map(hide), ..self.clone() }
    }
}
