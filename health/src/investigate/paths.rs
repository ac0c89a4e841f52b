//! Lists the paths to try: those on which common frameworks serve their health checks, and near misses of the saved one.

use crate::{Field, redact};

/// Rails answers on this path with a tiny HTML page.
pub(super) const RAILS: &str = "/up";

/// The paths of Kubernetes, Spring, Quarkus, MicroProfile and Prometheus, in that order.
pub(super) const LIVENESS: [&str; 6] =
    ["/livez", "/actuator/health/liveness", "/q/health/live", "/health/live", "/-/healthy", "/healthz"];
const READINESS: [&str; 7] =
    ["/readyz", "/actuator/health/readiness", "/q/health/ready", "/health/ready", "/-/ready", "/ready", "/healthz"];
/// These paths do not speak of health, but they show that the server still handles requests.
pub(super) const PLAIN: [&str; 2] = ["/ping", "/"];
const GENERAL: [&str; 5] = ["/health", "/actuator/health", RAILS, "/healthcheck", "/api/health"];

/// Returns the paths to try for a probe, with those that are meant for its kind first.
pub(super) fn usual(field: Field) -> Vec<&'static str> {
    let own: &[&str] = if field == Field::ReadinessProbe { &READINESS } else { &LIVENESS };
    [own, &GENERAL].concat()
}

/// Returns what a mistyped path may have meant: no stray space or capital, and a last slash more or less.
pub(super) fn respellings(path: &str) -> Vec<String> {
    let trimmed = path.trim();
    // A fix names its path to every reader.
    if trimmed.trim_matches('/').is_empty() || redact::text(path) != path {
        return Vec::new();
    }
    let other_end = trimmed.strip_suffix('/').map_or_else(|| format!("{trimmed}/"), str::to_owned);
    vec![trimmed.to_owned(), other_end, trimmed.to_lowercase()]
}
