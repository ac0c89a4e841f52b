//! Trying a probe on a running pod: what to send, and what the kubelet would make of the answer.
//!
//! ```text
//! Probe ─plan→ Call ─(the cluster)→ Answer ─judge→ Judgement ─→ Trial
//! ```

mod checks;
mod env;
mod judge;
mod plan;
mod request;
mod target;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::checks::{Check, CheckState, checks};
pub use self::env::Env;
pub use self::judge::{Answer, Fault, Judgement, judge, max_wait};
pub use self::plan::{Call, plan};
pub use self::request::{Hop, REDIRECT_LIMIT, Request};
pub use self::target::{Target, Witness, running_pods};
use crate::{Container, Field, redact};

/// The kubelet reads no more than this.
pub const OUTPUT_LIMIT: usize = 10 * 1024;
/// A credential that was cut in two where reading stopped would not be recognised, so this much of the end goes.
const CUT_MARGIN: usize = 512;

/// Which probe to try, and where.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct TrialRequest {
    pub container: String,
    /// `startupProbe`, `livenessProbe` or `readinessProbe`.
    pub field: Field,
    /// A draft to try in place of the saved probe.
    #[serde(default)]
    pub probe: Option<Value>,
    /// By default a running pod of the current template, and a ready one if there is any.
    #[serde(default)]
    pub pod: Option<String>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// The kubelet could not run it, and would count it for nothing.
    Errored,
    /// This run does not show what the kubelet would see.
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

/// One run of a probe. All of its text is redacted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    pub result: Outcome,
    pub summary: String,
    pub pod: String,
    /// The handler, in one line.
    pub probe: String,
    /// `null` if nothing was sent.
    pub transport: Option<Transport>,
    /// The last HTTP status.
    pub status: Option<u16>,
    pub exit_code: Option<i32>,
    /// An upper bound, since it includes the way through the API server. `null` with no answer, and for TCP.
    pub latency_ms: Option<u32>,
    pub timeout_seconds: i64,
    /// The paths that it was redirected to, without their queries.
    pub redirects: Vec<String>,
    /// The start of the body or of the command's output, 10 KiB at most.
    pub body: String,
    pub truncated: bool,
    /// The body as named checks, where it is a verbose `/readyz` or `/healthz`.
    pub checks: Vec<Check>,
    /// How this run differs from one by the kubelet.
    pub notes: Vec<String>,
}

impl Transport {
    /// Of `pods`.
    pub const fn subresource(self) -> &'static str {
        match self {
            Transport::Proxy => "proxy",
            Transport::PortForward => "portforward",
            Transport::Exec => "exec",
        }
    }
}

/// Hides the credentials of the probes of each of `containers`, and the env's values.
pub fn conceal(text: &str, containers: &[Container], env: &Env) -> String {
    env.mask(containers.iter().fold(text.to_owned(), |text, container| redact::output(&text, container)))
}

/// What may be shown of `output`, and whether there was more. It is concealed before it is cut.
pub fn excerpt(output: &[u8], conceal: impl Fn(&str) -> String) -> (String, bool) {
    let mut text = conceal(&String::from_utf8_lossy(output));
    let margin = if output.len() > OUTPUT_LIMIT { CUT_MARGIN } else { 0 };
    let end = text.floor_char_boundary(text.len().saturating_sub(margin).min(OUTPUT_LIMIT));
    let truncated = margin > 0 || end < text.len();
    text.truncate(end);
    (text, truncated)
}
