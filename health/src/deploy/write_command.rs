//! Gives the `probescope write` command that puts an edit into a repository.

use serde_json::{Value, json};

use crate::edit::escape_in_json;
use crate::{Change, Key};

/// Linux refuses an argument of 128 KiB.
const MAX_CHANGES_BYTES: usize = 100_000;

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
    let start =
        shell_words::join(["probescope", "write", &target, "-n", &key.namespace, "--to"].into_iter().chain(source));
    if json!(changes).to_string().len() > MAX_CHANGES_BYTES {
        return format!(
            "# The edit is too long for a command. Apply it first. This reads it from the cluster.\n{start}"
        );
    }
    let body = json!({"changes": changes.iter().map(Change::redacted).collect::<Vec<_>>()});
    let body = escape_in_json(&body.to_string(), char::is_control);
    format!("{start} \\\n  --changes {}", shell_words::quote(&body))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Field, Kind, redact};

    #[test]
    fn the_command_holds_the_edit_as_one_argument_and_no_credential() {
        let key = Key { namespace: "shop".to_owned(), kind: Kind::Deployment, name: "cart".to_owned() };
        let hook = |script: &str| {
            let to = json!({"exec": {"command": ["sh", "-c", script]}});
            Change { container: Some("app".to_owned()), field: Field::PreStop, from: Value::Null, to }
        };
        let words =
            shell_words::split(&write_command(&key, Some("$(x)"), &[hook("echo 'a'; db --password=hunter2")])).unwrap();
        assert_eq!(
            words[2..12].join(" "),
            "deployment/cart -n shop --to CHART --values VALUES_FILE --release $(x) --changes"
        );
        let expected = hook(&format!("echo 'a'; db --password={}", redact::MASK));
        assert_eq!(serde_json::from_str::<Value>(&words[12]).unwrap(), json!({"changes": [expected]}));
        assert!(write_command(&key, None, &[hook(&"x".repeat(MAX_CHANGES_BYTES))]).ends_with("--to PATH"));
    }
}
