//! Describes which settings a workload's owner cannot store, and where its rules differ from those of the core API.
//! Forms, edits, rules and fixes all use these limits.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::validate;
use crate::{Change, Field, Problem, Seconds, Timing};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub bars: Vec<Bar>,
    /// The container whose probes may leave their port out.
    pub(crate) port_optional_in: Option<String>,
    /// Whether a readiness probe with no period runs continuously. Such a probe must not have a timeout or a failure
    /// threshold.
    pub aggressive_readiness: bool,
    /// Whether the pods of this workload do a job and exit, although other workloads of its kind serve.
    pub runs_to_completion: bool,
}

/// A setting, or a part of one, that cannot be set.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Bar {
    /// The container that this applies to, or `null` for every container.
    pub(crate) container: Option<String>,
    pub field: Field,
    /// A key within the setting, or `null` for the whole setting.
    pub part: Option<String>,
    pub why: Why,
    pub(crate) reason: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    /// The schema lacks the setting, so the API server prunes it. A dry run gives the final answer.
    Dropped,
    /// The owner rejects or ignores the setting.
    Unsupported,
    /// The value that is shown is in effect, but it is stored somewhere else.
    Elsewhere,
}

impl Bar {
    pub(crate) fn new(field: Field, why: Why, reason: impl Into<String>) -> Bar {
        Bar { container: None, field, part: None, why, reason: reason.into() }
    }

    pub(crate) fn concerns(&self, container: Option<&str>, field: Field) -> bool {
        self.field == field && self.container.as_deref().is_none_or(|own| Some(own) == container)
    }

    /// Returns whether this bar forbids `setting`. A removal is forbidden only if the setting is stored elsewhere.
    pub(crate) fn catches(&self, setting: &Value) -> bool {
        self.why == Why::Elsewhere || !self.part.as_ref().map_or(setting, |part| &setting[part]).is_null()
    }
}

impl Limits {
    /// Returns the reason why `part` of `field` cannot be set. With no `part`, it checks the whole field.
    pub fn reason(&self, container: Option<&str>, field: Field, part: Option<&str>) -> Option<&str> {
        let bar = self.bars.iter().find(|bar| bar.concerns(container, field) && bar.part.as_deref() == part)?;
        Some(&bar.reason)
    }

    /// Returns the bar that prevents `setting` from being stored, if any.
    pub(crate) fn bar(&self, container: Option<&str>, field: Field, setting: &Value) -> Option<&Bar> {
        self.bars.iter().find(|bar| bar.concerns(container, field) && bar.catches(setting))
    }

    pub fn is_port_optional(&self, container: Option<&str>) -> bool {
        container.is_some() && self.port_optional_in.as_deref() == container
    }

    pub fn is_aggressive(&self, field: Field, setting: &Value) -> bool {
        self.aggressive_readiness && field == Field::ReadinessProbe && is_unset(&setting[Timing::Period.key()])
    }

    /// Works like [`validate::problems`], but with this owner's rules. A CRD checks few of them itself.
    pub(crate) fn problems(
        &self,
        container: Option<&str>,
        field: Field,
        setting: &Value,
        pod_grace: Seconds,
    ) -> Vec<Problem> {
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

    /// Returns whether `change` is valid and the owner can store it.
    pub(crate) fn accepts(&self, change: &Change, pod_grace: Seconds) -> bool {
        let container = change.container.as_deref();
        self.bar(container, change.field, &change.to).is_none()
            && self.problems(container, change.field, &change.to, pod_grace).is_empty()
    }
}

/// Returns whether a number is absent or 0. Go treats the two the same.
pub(crate) fn is_unset(number: &Value) -> bool {
    number.is_null() || *number == 0
}
