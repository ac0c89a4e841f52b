//! Decides whether the kubelet starts a container again after its exit.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub enum RestartPolicy {
    #[default]
    Always,
    OnFailure,
    Never,
}

/// A container's own `restartPolicy` or else its pod's, and its `restartPolicyRules`.
#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Restart {
    pub(crate) policy: RestartPolicy,
    pub(crate) rules: Box<[RestartRule]>,
}

/// A rule restarts the container after the exit codes that it matches, whatever the policy is.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub(crate) struct RestartRule {
    pub(crate) codes: Box<[i32]>,
    /// Whether the operator is `NotIn`.
    pub(crate) is_inverted: bool,
}

impl RestartPolicy {
    pub(crate) fn parse(text: &str) -> Option<RestartPolicy> {
        match text {
            "Always" => Some(RestartPolicy::Always),
            "OnFailure" => Some(RestartPolicy::OnFailure),
            "Never" => Some(RestartPolicy::Never),
            _ => None,
        }
    }
}

impl Restart {
    pub(crate) fn follows(&self, exit_code: i32) -> bool {
        let by_policy = match self.policy {
            RestartPolicy::Always => true,
            RestartPolicy::OnFailure => exit_code != 0,
            RestartPolicy::Never => false,
        };
        by_policy || self.rules.iter().any(|rule| rule.codes.contains(&exit_code) != rule.is_inverted)
    }

    /// Returns whether a restart follows a kill, or `None` if that depends on how the process takes the signal.
    pub(crate) fn follows_kill(&self) -> Option<bool> {
        match (self.follows(137), self.follows(143)) {
            (true, true) => Some(true),
            (false, false) if self.rules.is_empty() => Some(false),
            _ => None,
        }
    }
}
