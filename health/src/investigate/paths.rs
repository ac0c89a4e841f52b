//! Lists the paths to try: those on which common frameworks serve their health checks, and near misses of the saved one.

use super::hints::is_under;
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

/// The liveness and readiness paths of Micronaut, GitLab, .NET Aspire and others.
const RARER: [(&str, &str); 4] = [
    ("/health/liveness", "/health/readiness"),
    ("/-/liveness", "/-/readiness"),
    ("/liveness", "/readiness"),
    ("/alive", "/_ready"),
];
const RARER_GENERAL: [&str; 4] = ["/_health", "/health_check", "/api/v1/health", "/api/healthz"];

/// Returns the paths to try after the usual ones.
pub(super) fn rarer(field: Field) -> Vec<&'static str> {
    RARER.into_iter().map(|pair| of_kind(field, pair)).chain(RARER_GENERAL).collect()
}

fn of_kind(field: Field, (liveness, readiness): (&'static str, &'static str)) -> &'static str {
    if field == Field::ReadinessProbe { readiness } else { liveness }
}

/// Returns the path of a well-known program, by the name of its image.
pub(super) fn of_program(image: &str, field: Field) -> Option<&'static str> {
    let both = |path| (path, path);
    let pair = match image {
        "airflow" => both("/api/v2/monitor/health"),
        "clickhouse" | "clickhouse-server" | "influxdb" | "traefik" => both("/ping"),
        "consul" => both("/v1/status/leader"),
        "couchdb" => both("/_up"),
        "forgejo" | "gitea" => both("/api/healthz"),
        "grafana" | "metabase" | "prefect" => both("/api/health"),
        "harbor-core" => both("/api/v2.0/ping"),
        "hydra" | "keto" | "kratos" | "oathkeeper" => ("/health/alive", "/health/ready"),
        "jupyterhub" | "k8s-hub" => both("/hub/health"),
        "kibana" => both("/api/status"),
        "mattermost-enterprise-edition" | "mattermost-team-edition" => both("/api/v4/system/ping"),
        "minio" => ("/minio/health/live", "/minio/health/ready"),
        "nextcloud" => both("/status.php"),
        "nexus3" => both("/service/rest/v1/status"),
        "oauth2-proxy" => ("/ping", "/ready"),
        "pgadmin4" => both("/misc/ping"),
        "solr" => ("/solr/admin/info/system", "/solr/admin/info/health"),
        "streamlit" => both("/_stcore/health"),
        "tritonserver" => ("/v2/health/live", "/v2/health/ready"),
        "weaviate" => ("/v1/.well-known/live", "/v1/.well-known/ready"),
        _ => return None,
    };
    Some(of_kind(field, pair))
}

/// Returns the paths to try under a prefix that the program is said to serve on, the likeliest first.
pub(super) fn under(prefix: &str, saved: &str, program: Option<&str>, field: Field) -> Vec<String> {
    // A fix names its path to every reader.
    let is_usable =
        saved.len() > 1 && saved.starts_with('/') && redact::text(saved) == saved && !is_under(saved, prefix);
    // Spring's base path for management takes the place of `/actuator`.
    let own = [Some(saved), saved.strip_prefix("/actuator")].into_iter().flatten().filter(|_| is_usable);
    let usual: Vec<&str> = usual(field);
    let common = usual.into_iter().take(3).chain(["/healthz", "/health", "/actuator/health"]);
    let is_whole_path = prefix.rsplit('/').next().is_some_and(|last| last.contains("health"));
    let ends = is_whole_path.then_some("").into_iter().chain(own).chain(program).chain(common);
    ends.map(|end| format!("{prefix}{end}")).collect()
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
