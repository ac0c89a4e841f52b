//! Lists the paths on which common frameworks serve their health checks.

use crate::Field;

/// A server that passes this path passes any path, so its answers say nothing about its health.
pub(super) const NO_SUCH_PATH: &str = "/probescope-no-such-path";
/// Rails answers on this path with a tiny HTML page.
pub(super) const RAILS: &str = "/up";

/// The paths of Kubernetes, Spring, Quarkus, MicroProfile and Prometheus, in that order.
pub(super) const LIVENESS: [&str; 6] =
    ["/livez", "/actuator/health/liveness", "/q/health/live", "/health/live", "/-/healthy", "/healthz"];
const READINESS: [&str; 7] =
    ["/readyz", "/actuator/health/readiness", "/q/health/ready", "/health/ready", "/-/ready", "/ready", "/healthz"];
const GENERAL: [&str; 5] = ["/health", "/actuator/health", RAILS, "/healthcheck", "/api/health"];

/// Returns the paths to try for a probe, with those that are meant for its kind first.
pub(super) fn usual(field: Field) -> Vec<&'static str> {
    let own: &[&str] = if field == Field::ReadinessProbe { &READINESS } else { &LIVENESS };
    [own, &GENERAL].concat()
}
