//! Renders an edit as Kustomize YAML. The edit is always a JSON patch, because Kustomize cannot merge the lists of a
//! custom resource. Two more entries come before that patch, to work around two limits of Kustomize.
//!
//! First, Kustomize reports no error when a `target` matches nothing. It fails only for a patch with no target, which
//! must give the exact namespace. So the first entry moves the matched object to a temporary namespace, where the
//! second entry must find it.
//!
//! Second, a JSON patch cannot add `lifecycle` only where it is missing. A merge can, but it does not work within a
//! list that has no schema, and it reorders any other list. So the first entry copies the container out of its list,
//! and the second entry merges into that copy.
//!
//! The last entry undoes these temporary changes, and then makes the edit.

use std::hash::{DefaultHasher, Hash, Hasher};

use health::Kind;
use health::patch::Export;
use serde_json::{Value, json};

pub(crate) const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";

/// How a patch selects the manifests that it applies to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TargetMatch {
    /// The patch matches in any namespace. Most manifests have no namespace, or a placeholder, until they are deployed.
    Loose,
    Exact,
}

/// Returns the entries of `patches` for one object.
pub(crate) fn entries(object: &Value, export: &Export, target_match: TargetMatch) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let api_version = text(&object["apiVersion"]);
    let kind = text(&object["kind"]);
    let name = text(&object["metadata"]["name"]);
    let group = api_version.split_once('/').map(|(group, _)| format!("group: {group}, ")).unwrap_or_default();
    let scope = match target_match {
        TargetMatch::Loose => String::new(),
        TargetMatch::Exact => format!(", namespace: \"{}\"", text(&object["metadata"]["namespace"])),
    };
    // The name in a target is a regular expression.
    let target = format!("{group}kind: {kind}, name: \"{}\"", name.replace('.', "[.]"));
    let change = yaml(&json!([&export.guards[..], &export.operations].concat()));
    let marker = marker(&change);

    let mut lift = format!(
        "- {{op: copy, from: /metadata, path: /savedMetadata}}\n\
         - {{op: add, path: /metadata/name, value: \"{name}\"}}\n\
         - {{op: add, path: /metadata/namespace, value: {marker}}}\n"
    );
    let mut merge =
        format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: \"{name}\", namespace: {marker}}}\n");
    let mut restore = "- {op: move, from: /savedMetadata, path: /metadata}\n".to_owned();
    // The second entry must also give the exact API version, and the manifest of a custom kind may use another version.
    if Kind::of_object(&api_version, &kind).is_some_and(Kind::is_custom) {
        lift += "- {op: copy, from: /apiVersion, path: /savedApiVersion}\n";
        lift += &format!("- {{op: add, path: /apiVersion, value: {api_version}}}\n");
        restore += "- {op: move, from: /savedApiVersion, path: /apiVersion}\n";
    }
    for (number, container) in export.needs_lifecycle.iter().enumerate() {
        lift += &format!("- {{op: copy, from: {container}, path: /container{number}}}\n");
        merge += &format!("container{number}: {{lifecycle: {{}}}}\n");
        restore += &format!(
            "- {{op: move, from: /container{number}/lifecycle, path: {container}/lifecycle}}\n\
             - {{op: remove, path: /container{number}}}\n"
        );
    }
    let [lift, merge, last] = [lift, merge, restore + &change].map(|patch| indented(&patch));
    format!(
        "# Under a namePrefix or nameSuffix, give the manifest's own name in this first target.\n\
         - target: {{{target}{scope}}}\n  patch: |\n{lift}\
         # This fails the build if that target matched nothing.\n\
         - patch: |\n{merge}\
         # This restores the metadata, and makes the change.\n\
         - target: {{{target}, namespace: {marker}}}\n  patch: |\n{last}"
    )
}

/// Returns the temporary namespace, which Kustomize prints in its error. Each patch needs its own, because Kustomize
/// remembers an object's earlier names.
fn marker(change: &str) -> String {
    let mut hasher = DefaultHasher::new();
    change.hash(&mut hasher);
    format!("check-the-target-name-{:04x}", hasher.finish() & 0xffff)
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

pub(crate) fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
