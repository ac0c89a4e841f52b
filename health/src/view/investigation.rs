//! The result of an investigation.

use serde::Serialize;

use crate::Diagnosis;
use crate::investigate::Step;
use crate::record::checks::Origin;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Investigation {
    /// It is `null` if no request reached a pod.
    pub investigated: Option<Origin>,
    /// What was tried, in order.
    pub checks: Vec<Step>,
    /// The workload's diagnoses, with the results of the checks taken in.
    pub diagnoses: Vec<Diagnosis>,
    /// The last lines of each failing container's log. They are not kept with the checks.
    pub logs: Vec<LogExcerpt>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LogExcerpt {
    pub pod: String,
    pub container: String,
    /// Whether the lines are from before the container's last restart.
    pub previous: bool,
    /// The redacted lines, or `null` if they could not be read.
    pub text: Option<String>,
    /// The reason why the lines could not be read.
    pub error: Option<String>,
}
