//! Trying a probe on a running pod: what to send, and what the kubelet would make of the answer.
//!
//! ```text
//! Probe ─plan→ Call ─(the cluster)→ Reply ─cross_check→ Reply ─judge→ Judgement ─→ Trial
//! ```

mod checks;
mod cross_check;
mod env;
mod judge;
mod plan;
pub(crate) mod prober;
mod redactor;
mod request;
mod target;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::checks::{Check, CheckState, checks};
pub use self::cross_check::{CrossCheck, cross_check};
pub use self::env::Env;
pub use self::judge::{Answer, Fault, Judgement, judge, max_wait};
pub use self::plan::{Call, plan};
pub use self::prober::{Obstacle, Prober, Question, Reply};
pub use self::redactor::{Excerpt, Redactor};
pub use self::request::{Hop, REDIRECT_LIMIT, Request};
pub use self::target::{Network, Target, Witness, running_pods};
use crate::{Field, Seconds};

/// The kubelet reads at most this many bytes of a probe's output.
pub const OUTPUT_LIMIT: usize = 10 * 1024;

/// A request to try one probe on a pod.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct TrialRequest {
    pub container: String,
    /// The probe to try: `startupProbe`, `livenessProbe` or `readinessProbe`.
    pub field: Field,
    /// A draft to try in place of the saved probe.
    #[serde(default)]
    pub probe: Option<Value>,
    /// The pod to try the probe on. The default is a running pod of the current template, and a ready one if there is
    /// any.
    #[serde(default)]
    pub pod: Option<String>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// The kubelet could not run this probe, and would count it as neither a pass nor a failure.
    Errored,
    /// This trial does not show what the kubelet would see.
    Inconclusive,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Proxy,
    PortForward,
    Exec,
}

/// The result of trying a probe once. Credentials are redacted in all of its text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    pub result: Outcome,
    pub summary: String,
    pub pod: String,
    /// The probe's handler, written as one line.
    pub probe: String,
    /// The way in which the probe reached the pod, or `null` if nothing was sent.
    pub transport: Option<Transport>,
    /// The last HTTP status.
    pub status: Option<u16>,
    pub exit_code: Option<i32>,
    /// The response time. It is an upper bound, because it includes the trip through the API server. It is `null` if
    /// there was no answer, and for TCP.
    pub latency_ms: Option<u32>,
    pub timeout_seconds: Seconds,
    /// The paths that the request was redirected to, without their query strings.
    pub redirects: Vec<String>,
    /// The start of the body or of the command's output, 10 KiB at most.
    pub body: String,
    pub truncated: bool,
    /// The named checks in the body, if the body is the verbose output of `/readyz` or `/healthz`.
    pub checks: Vec<Check>,
    /// Notes on how this trial differs from a check by the kubelet.
    pub notes: Vec<String>,
}

impl Transport {
    /// Returns the subresource of `pods` that this transport uses.
    pub const fn subresource(self) -> &'static str {
        match self {
            Transport::Proxy => "proxy",
            Transport::PortForward => "portforward",
            Transport::Exec => "exec",
        }
    }
}
