//! Reads the body of an answer to a health check.

use serde_json::Value;

use super::paths;
use crate::probe_check::{CheckState, Excerpt, checks};
use crate::text::words;

const MAX_PARTS: usize = 5;
const NAME_LIMIT: usize = 60;
const TINY_PAGE_BYTES: usize = 200;

/// Returns the parts that a body in the format of Spring, Quarkus or Kubernetes names as down.
pub(super) fn parts_down(body: &Excerpt) -> Vec<String> {
    let names = match serde_json::from_str(&body.text) {
        Ok(report) => down_in(&report),
        Err(_) => {
            let checks = checks(&body.text).into_iter();
            checks.filter(|check| check.state == CheckState::Failed).map(|check| check.name).collect()
        }
    };
    names.iter().take(MAX_PARTS).map(|name| words::shorten(name, NAME_LIMIT)).collect()
}

/// Spring has a map of `components`, which may be nested. Quarkus has a list of named `checks`.
fn down_in(report: &Value) -> Vec<String> {
    let components = ["components", "details"].into_iter().filter_map(|key| report[key].as_object()).flatten();
    let listed =
        report["checks"].as_array().into_iter().flatten().filter_map(|check| Some((check["name"].as_str()?, check)));
    let parts = components.map(|(name, part)| (name.as_str(), part)).chain(listed).filter(|(_, part)| is_down(part));
    let names = |(name, part): (&str, &Value)| match down_in(part) {
        inner if inner.is_empty() => vec![name.to_owned()],
        inner => inner.iter().map(|inner| format!("{name}/{inner}")).collect(),
    };
    parts.flat_map(names).collect()
}

fn is_down(report: &Value) -> bool {
    let status = report["status"].as_str().unwrap_or_default();
    ["DOWN", "OUT_OF_SERVICE"].iter().any(|down| status.eq_ignore_ascii_case(down))
}

/// Returns whether the body at `path` is a web page or a list of metrics. Neither is the answer of a health check.
pub(super) fn is_page(path: &str, body: &[u8]) -> bool {
    let is_rails_check = path == paths::RAILS && body.len() <= TINY_PAGE_BYTES;
    let start = body.trim_ascii_start();
    !is_rails_check && (start.starts_with(b"<") || start.starts_with(b"# HELP") || start.starts_with(b"# TYPE"))
}

/// Returns whether the body is what a health check typically answers, such as `ok`.
pub(super) fn speaks_of_health(body: &[u8]) -> bool {
    let is_word = ["ok", "up", "healthy", "ready", "alive"]
        .iter()
        .any(|word| body.trim_ascii().eq_ignore_ascii_case(word.as_bytes()));
    is_word || serde_json::from_slice::<Value>(body).is_ok_and(|report| report["status"].is_string())
}

/// Returns whether the body says more than one status, as one does that lists the services that it has checked.
pub(super) fn lists_parts(body: &[u8]) -> bool {
    match serde_json::from_slice::<Value>(body) {
        Ok(report) => report.as_object().is_some_and(|entries| entries.len() > 1),
        Err(_) => body.trim_ascii().contains(&b'\n'),
    }
}

/// Returns whether the body is the short page with which a TLS port turns away plain HTTP.
pub(super) fn asks_for_tls(body: &Excerpt) -> bool {
    const LONGEST: usize = 1_024;
    let text = body.text.to_ascii_lowercase().replace("https://", "");
    text.len() <= LONGEST && ["https", "tls", "ssl"].iter().any(|word| text.contains(word))
}

/// Returns whether the body reports a fault, whatever its status is.
pub(super) fn says_down(body: &[u8]) -> bool {
    serde_json::from_slice(body).is_ok_and(|report| is_down(&report))
}
