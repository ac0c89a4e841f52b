use serde::{Deserialize, Serialize};

use crate::{Change, Changes, Container, Field};

/// The severity of a finding. A note is the lowest, and an error is the highest.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    /// The setting causes problems under stress.
    Warning,
    /// The setting cannot work.
    Error,
}

impl Severity {
    /// The highest comes first.
    pub const ALL: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];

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
    /// The name of the container, or `null` for a setting of the pod or the workload.
    pub container: Option<String>,
    pub field: Field,
    /// A description of the problem. It contains no credentials.
    pub message: String,
    /// The fix, as the body of an edit. It holds settings as they are stored, including credentials.
    pub fix: Option<Changes>,
    #[serde(skip)]
    pub spot: Spot,
}

/// The part of a manifest that a finding is about. It is used to find a line number, and is never serialised.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum Spot {
    /// The finding is about the whole setting.
    #[default]
    Setting,
    /// A path within the setting, such as `httpGet.port`.
    Path(Box<str>),
    /// An index into [`super::Remarks::strays`].
    Stray(usize),
    Service(Box<ServiceSpot>),
}

/// A value in the manifest of a Service.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct ServiceSpot {
    pub name: String,
    /// The keys that lead to the value, such as `spec`, `ports`, `0` and `targetPort`.
    pub path: Vec<String>,
    /// Whether an investigation can show if the port is open.
    pub can_be_tested: bool,
}

impl Finding {
    /// Returns whether both findings have the same rule and setting. Their messages may differ.
    pub fn is_like(&self, other: &Finding) -> bool {
        (&self.rule, &self.container, self.field) == (&other.rule, &other.container, other.field)
    }

    /// Returns the place in a Service that the finding is about, if it is about one.
    pub fn service(&self) -> Option<&ServiceSpot> {
        match &self.spot {
            Spot::Service(spot) => Some(spot),
            _ => None,
        }
    }

    /// Returns whether the requests to a Service may not arrive. The workload must then not be told as sound.
    pub fn doubts_service(&self) -> bool {
        self.field == Field::Service && self.severity > Severity::Note
    }

    /// Returns a copy for a caller who may not edit. A fix with a credential is dropped, as a masked fix cannot be
    /// applied.
    pub(crate) fn redacted(&self) -> Finding {
        let is_clean = |fix: &Changes| !fix.changes.iter().any(Change::holds_credential);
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

/// The findings of a workload. Both lists are sorted, most severe first.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Findings {
    pub findings: Vec<Finding>,
    pub waived: Vec<Waived>,
}

impl Findings {
    /// Returns the highest severity. Waived findings do not count.
    pub(crate) fn worst(&self) -> Option<Severity> {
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

/// The part of a finding that the rule itself provides.
pub(super) struct Hit {
    pub(crate) container: Option<String>,
    pub(crate) field: Field,
    pub(crate) message: String,
    pub(crate) fix: Vec<Change>,
    pub(crate) spot: Spot,
    /// This takes the place of the rule's own severity.
    pub(crate) severity: Option<Severity>,
}

impl Hit {
    pub(crate) fn new(container: &Container, field: Field, message: String) -> Hit {
        Hit::at(Some(&container.name), field, message)
    }

    /// Creates a hit in the container with this name or, with no name, in the pod.
    pub(crate) fn at(container: Option<&str>, field: Field, message: String) -> Hit {
        let container = container.map(str::to_owned);
        Hit { container, field, message, fix: Vec::new(), spot: Spot::Setting, severity: None }
    }

    pub(crate) fn in_service(spot: ServiceSpot, message: String) -> Hit {
        Hit { spot: Spot::Service(Box::new(spot)), ..Hit::at(None, Field::Service, message) }
    }

    pub(crate) fn fixed_by(self, changes: impl IntoIterator<Item = Change>) -> Hit {
        Hit { fix: changes.into_iter().collect(), ..self }
    }
}
