//! Writes an edit and its bookkeeping as kubectl commands for a POSIX shell.

use serde_json::{Value, json};

use crate::edit::escape_in_json;
use crate::ownership::hand_back::{HandBack, drop_own};
use crate::ownership::{Bookkeeping, FIELD_MANAGER};
use crate::{ClusterFlags, Key};

/// A placeholder for the index of an entry in `managedFields`, which is known only when the command runs.
const INDEX: &str = "\u{e000}";

/// Builds the kubectl commands for one object.
pub struct Kubectl<'a> {
    pub cluster_flags: &'a ClusterFlags,
    pub object: &'a Key,
}

impl Kubectl<'_> {
    /// Returns the commands that do what Apply does, in order. `shown` may hide the credentials in an operation.
    pub fn edit(&self, patch: &[Value], bookkeeping: &Bookkeeping, shown: impl Fn(&Value) -> Value) -> Vec<String> {
        let text = |patch: &[Value]| patch_text(&patch.iter().map(&shown).collect());
        let flags = ["--type", "json", "--field-manager", FIELD_MANAGER, "--patch", &text(patch)];
        let annotate =
            (!bookkeeping.manifest_patch.is_empty()).then(|| self.annotate(&text(&bookkeeping.manifest_patch)));
        let edit = self.on_object(&["patch"], &flags);
        [Some(edit), annotate, self.release(&bookkeeping.release)].into_iter().flatten().collect()
    }

    /// Returns the command that updates the annotation. It uses a pipe, so env values appear in no argument or output.
    fn annotate(&self, patch: &str) -> String {
        let read = self.on_object(&["apply", "view-last-applied"], &["--output", "json"]);
        let change = self.kubectl(&[
            "patch",
            "--local",
            "--filename",
            "-",
            "--type",
            "json",
            "--output",
            "json",
            "--patch",
            patch,
        ]);
        let write = self.kubectl(&["apply", "set-last-applied", "--filename", "-"]);
        format!("{read} | {change} | {write}")
    }

    /// Returns the command that updates `managedFields`. Any write by a controller can reorder that list, so the
    /// command finds the entries with a template and retries.
    pub fn release(&self, release: &HandBack) -> Option<String> {
        if !release.is_needed {
            return None;
        }
        let mut template = format!("go-template=[{}", template_text(&release.guard()));
        for grant in &release.grants {
            if grant.untouched == json!({}) {
                template += &format!(",{}", template_text(&grant.append()));
            } else {
                let operations = grant.operations(INDEX, &grant.untouched);
                template += &for_entry(&grant.entry["manager"], &grant.entry["operation"], &operations);
            }
        }
        template += &for_entry(&json!(FIELD_MANAGER), &json!("Update"), &drop_own(INDEX));
        let read = self.on_object(&["get"], &["--show-managed-fields", "--output", &format!("{template}]")]);
        let write = self.on_object(&["patch"], &["--type", "json", "--patch-file", "/dev/stdin"]);
        Some(format!("for try in 1 2 3; do {read} | {write} && break; done"))
    }

    fn on_object(&self, verb: &[&str], flags: &[&str]) -> String {
        self.kubectl(&[verb, &[&self.object.kind.kubectl_name(), &self.object.name], flags].concat())
    }

    fn kubectl(&self, arguments: &[&str]) -> String {
        self.cluster_flags.kubectl(&self.object.namespace, arguments)
    }
}

/// Escapes the characters that YAML rejects or folds, because kubectl reads a patch as YAML.
fn patch_text(patch: &Value) -> String {
    escape_in_json(&patch.to_string(), |character| {
        character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    })
}

/// Escapes `{{`, which would open an action in a Go template. In JSON it can occur only inside a string.
fn template_text(value: &Value) -> String {
    patch_text(value).replace("{{", "\\u007b\\u007b")
}

/// Returns a Go template that prints `operations` for the entry of one manager.
fn for_entry(manager: &Value, operation: &Value, operations: &[Value]) -> String {
    let is_wanted = format!(
        "and (eq .manager {}) (eq .operation {}) (not .subresource)",
        template_text(manager),
        template_text(operation)
    );
    let printed: String = operations.iter().map(|operation| format!(",{}", template_text(operation))).collect();
    let printed = printed.replace(&format!("/managedFields/{INDEX}"), "/managedFields/{{$i}}");
    ["{{range $i, $_ := .metadata.managedFields}}{{if ", &is_wanted, "}}", &printed, "{{end}}{{end}}"].concat()
}
