//! Gives the `probescope write` command that puts an edit into a repository.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::edit::escape_in_json;
use crate::{Change, ClusterFlags, Key, Workload};

/// Linux refuses an argument of 128 KiB.
const MAX_CHANGES_BYTES: usize = 100_000;
/// Helm allows no longer name.
const MAX_RELEASE_LENGTH: usize = 53;

/// What `probescope write` must look for in a repository.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct WriteTarget {
    /// The workload or, if it takes its template from another one, that other workload.
    pub key: Key,
    /// The Helm release that has installed it.
    pub helm_release: Option<String>,
}

impl WriteTarget {
    /// `object` is the one that [`Workload::source`] names.
    pub fn of(workload: &Workload, object: &Value) -> WriteTarget {
        let release = object["metadata"]["annotations"]["meta.helm.sh/release-name"].as_str();
        WriteTarget {
            key: workload.reference().unwrap_or(workload.key.clone()),
            helm_release: release.filter(|name| name.len() <= MAX_RELEASE_LENGTH).map(str::to_owned),
        }
    }

    /// Credentials are always hidden in the command. `write` keeps those that the source already has.
    pub fn command(&self, cluster_flags: &ClusterFlags, changes: &[Change]) -> String {
        let source = match &self.helm_release {
            Some(release) => vec!["--to", "CHART", "--values", "VALUES_FILE", "--release", release],
            None => vec!["--to", "PATH"],
        };
        if json!(changes).to_string().len() > MAX_CHANGES_BYTES {
            let command = cluster_flags.probescope("write", &self.key, &source);
            return format!(
                "# The edit is too long for a command. Apply it first. This reads it from the cluster.\n{command}"
            );
        }
        // With `--changes`, the command reads no cluster.
        let start = ClusterFlags::NONE.probescope("write", &self.key, &source);
        let body = json!({"changes": changes.iter().map(Change::redacted).collect::<Vec<_>>()});
        let body = escape_in_json(&body.to_string(), char::is_control);
        format!("{start} \\\n  --changes {}", shell_words::quote(&body))
    }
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
        let target = WriteTarget { key, helm_release: Some("$(x)".to_owned()) };
        let flags = ClusterFlags::of_context("eu");
        let words = shell_words::split(&target.command(&flags, &[hook("echo 'a'; db --password=hunter2")])).unwrap();
        assert_eq!(
            words[2..12].join(" "),
            "deployment/cart -n shop --to CHART --values VALUES_FILE --release $(x) --changes"
        );
        let expected = hook(&format!("echo 'a'; db --password={}", redact::MASK));
        assert_eq!(serde_json::from_str::<Value>(&words[12]).unwrap(), json!({"changes": [expected]}));
        assert!(
            WriteTarget { helm_release: None, ..target }
                .command(&flags, &[hook(&"x".repeat(MAX_CHANGES_BYTES))])
                .ends_with("--context eu --to PATH")
        );
    }
}
