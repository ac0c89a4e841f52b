//! Parses the verbose `/readyz` and `/healthz` output of controller-runtime and of Kubernetes' own components.

use serde::Serialize;

#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    /// The reason why the check failed, if the server gives one.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum CheckState {
    Ok,
    Failed,
    Excluded,
}

/// Returns the checks in `body`. The list is empty unless the whole body is in the verbose format.
pub fn checks(body: &str) -> Vec<Check> {
    let mut lines = body.lines().filter(|line| !line.is_empty() && !line.starts_with("warn:"));
    if !lines.next_back().is_some_and(|last| last.ends_with(" check passed") || last.ends_with(" check failed")) {
        return Vec::new();
    }
    lines.map(check).collect::<Option<_>>().unwrap_or_default()
}

fn check(line: &str) -> Option<Check> {
    let (name, state, reason) = if let Some(rest) = line.strip_prefix("[-]") {
        let (name, reason) = rest.split_once(" failed")?;
        (name, CheckState::Failed, reason.strip_prefix(": "))
    } else {
        let rest = line.strip_prefix("[+]")?;
        match rest.strip_suffix(" excluded: ok") {
            Some(name) => (name, CheckState::Excluded, None),
            None => (rest.strip_suffix(" ok")?, CheckState::Ok, None),
        }
    };
    Some(Check { name: name.to_owned(), state, reason: reason.map(str::to_owned) })
}
