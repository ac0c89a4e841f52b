//! Gives the `probescope write` command that puts an edit into a repository.

use serde_json::{Value, json};

use crate::edit::escape_in_json;
use crate::{Change, Key};

/// Returns the name of the Helm release that has installed `object`.
pub fn helm_release(object: &Value) -> Option<String> {
    let name = object["metadata"]["annotations"]["meta.helm.sh/release-name"].as_str()?;
    // Helm allows no longer name.
    (name.len() <= 53).then(|| name.to_owned())
}

/// Credentials are always hidden in the command. `write` keeps those that the source already has.
pub fn write_command(key: &Key, helm_release: Option<&str>, changes: &[Change]) -> String {
    let target = format!("{}/{}", key.kind.slug(), key.name);
    let source = match helm_release {
        Some(release) => vec!["CHART", "--values", "VALUES_FILE", "--release", release],
        None => vec!["PATH"],
    };
    let body = json!({"changes": changes.iter().map(Change::redacted).collect::<Vec<_>>()});
    let body = escape_in_json(&body.to_string(), char::is_control);
    let start = ["probescope", "write", &target, "-n", &key.namespace, "--to"].into_iter().chain(source);
    format!("{} \\\n  --changes {}", shell_words::join(start), shell_words::quote(&body))
}
