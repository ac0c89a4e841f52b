use serde::{Deserialize, Serialize};

use crate::{Change, Changes, Container, Field};

/// Ordered by weight: an error is the greatest.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    /// It hurts under stress.
    Warning,
    /// It cannot work.
    Error,
}

impl Severity {
    pub const fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// `null` for a setting of the pod or the workload.
    pub container: Option<String>,
    pub field: Field,
    /// Holds no credential.
    pub message: String,
    /// The body of an edit. It holds settings as they are stored, credentials included.
    pub fix: Option<Changes>,
}

impl Finding {
    /// Whether both are of one rule and one setting. Their messages may differ.
    pub fn is_like(&self, other: &Finding) -> bool {
        (&self.rule, &self.container, self.field) == (&other.rule, &other.container, other.field)
    }

    /// For a caller who may not edit the workload. A fix that holds a credential is dropped: masked, it cannot apply.
    pub fn redacted(&self) -> Finding {
        let is_clean = |fix: &Changes| fix.changes.iter().all(|change| change.redacted() == *change);
        Finding { fix: self.fix.clone().filter(is_clean), ..self.clone() }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Waived {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
}

/// Each list has the most severe first.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Findings {
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
}

impl Findings {
    /// Waived findings do not count.
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }

    pub fn redacted(&self) -> Findings {
        let waived = |waived: &Waived| Waived { finding: waived.finding.redacted(), reason: waived.reason.clone() };
        Findings {
            findings: self.findings.iter().map(Finding::redacted).collect(),
            waived: self.waived.iter().map(waived).collect(),
        }
    }
}

/// A rule's own part of a finding.
pub(super) struct Hit {
    pub container: Option<String>,
    pub field: Field,
    pub message: String,
    pub fix: Vec<Change>,
}

impl Hit {
    pub fn new(container: &Container, field: Field, message: String) -> Hit {
        Hit { container: Some(container.name.clone()), field, message, fix: Vec::new() }
    }

    pub fn fixed_by(self, changes: impl IntoIterator<Item = Change>) -> Hit {
        Hit { fix: changes.into_iter().collect(), ..self }
    }
}
