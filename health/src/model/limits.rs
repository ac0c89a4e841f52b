//! What a workload's owner cannot hold, and where its rules differ from those of the core API.
//! Forms, edits, rules and cures all ask here.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::validate;
use crate::{Change, Field, Problem, Timing};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub bars: Vec<Bar>,
    /// The container whose probes may leave their port out.
    pub port_optional_in: Option<String>,
    /// A readiness probe with no period is run all the time, and may have no timeout or failure threshold.
    pub aggressive_readiness: bool,
    /// This entry's pods do a job and exit, though others of its kind serve.
    pub runs_to_completion: bool,
}

/// A setting, or a part of one, that cannot be set.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Bar {
    /// `null` for every container.
    pub container: Option<String>,
    pub field: Field,
    /// A key within the setting, or `null` for all of it.
    pub part: Option<String>,
    pub why: Why,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    /// The schema lacks it, so the API server prunes it. A dry run has the last word.
    Dropped,
    /// The owner refuses or ignores it.
    Unsupported,
    /// The value that is shown is in force, but is stored somewhere else.
    Elsewhere,
}

impl Bar {
    pub fn new(field: Field, why: Why, reason: impl Into<String>) -> Bar {
        Bar { container: None, field, part: None, why, reason: reason.into() }
    }

    pub fn concerns(&self, container: Option<&str>, field: Field) -> bool {
        self.field == field && self.container.as_deref().is_none_or(|own| Some(own) == container)
    }

    /// Whether `setting` holds what is barred. Removing a setting is barred only if it is not stored here.
    pub fn catches(&self, setting: &Value) -> bool {
        self.why == Why::Elsewhere || !self.part.as_ref().map_or(setting, |part| &setting[part]).is_null()
    }
}

impl Limits {
    /// Why `part` of `field`, or with no `part` the whole of it, cannot be set.
    pub fn reason(&self, container: Option<&str>, field: Field, part: Option<&str>) -> Option<&str> {
        let bar = self.bars.iter().find(|bar| bar.concerns(container, field) && bar.part.as_deref() == part)?;
        Some(&bar.reason)
    }

    /// What stands in the way of storing `setting`.
    pub fn bar(&self, container: Option<&str>, field: Field, setting: &Value) -> Option<&Bar> {
        self.bars.iter().find(|bar| bar.concerns(container, field) && bar.catches(setting))
    }

    pub fn is_port_optional(&self, container: Option<&str>) -> bool {
        container.is_some() && self.port_optional_in.as_deref() == container
    }

    pub fn is_aggressive(&self, field: Field, setting: &Value) -> bool {
        self.aggressive_readiness && field == Field::ReadinessProbe && is_unset(&setting[Timing::Period.key()])
    }

    /// As [`validate::problems`], by this owner's rules. A CRD checks few of them itself.
    pub fn problems(&self, container: Option<&str>, field: Field, setting: &Value, pod_grace: i64) -> Vec<Problem> {
        let mut problems = validate::problems(field, setting, pod_grace);
        if self.is_port_optional(container) {
            let left_out = |handler: &str| is_unset(&setting[handler]["port"]);
            problems.retain(|problem| !problem.path.strip_suffix(".port").is_some_and(left_out));
        }
        if self.is_aggressive(field, setting) {
            let set =
                [Timing::Timeout, Timing::Failures].into_iter().filter(|timing| !is_unset(&setting[timing.key()]));
            problems.extend(set.map(|timing| Problem {
                path: timing.key().to_owned(),
                message: "Needs a period. With none, readiness is aggressive and takes no such number.".to_owned(),
            }));
        }
        problems
    }

    /// Whether `change` is valid, and the owner can hold it.
    pub fn accepts(&self, change: &Change, pod_grace: i64) -> bool {
        let container = change.container.as_deref();
        self.bar(container, change.field, &change.to).is_none()
            && self.problems(container, change.field, &change.to, pod_grace).is_empty()
    }
}

/// Go reads an absent number as 0.
pub(crate) fn is_unset(number: &Value) -> bool {
    number.is_null() || *number == 0
}
