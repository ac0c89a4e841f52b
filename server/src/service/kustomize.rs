//! An edit as YAML for a repository. It is always a JSON patch, since Kustomize cannot merge the lists of a custom resource.
//!
//! Two more entries come before that patch, for two things that Kustomize lacks:
//!
//! - It says nothing when a `target` matches nothing. It fails only for a patch with no target, which must give the exact
//!   namespace. So the first entry moves its match to a namespace of its own, where the second must find it.
//! - A JSON patch cannot add `lifecycle` only where it is missing. A merge can, but not within a list that has no schema,
//!   and it reorders any other. So the first entry copies the container out of its list, for the second to merge.
//!
//! The last entry takes all of that back before it makes the change.

use std::hash::{DefaultHasher, Hash, Hasher};

use health::Kind;
use health::deploy::Export;
use serde_json::Value;

pub const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";

/// Which manifests a patch is aimed at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetMatch {
    /// In any namespace: most manifests have none, or a placeholder, until their deployer sets it.
    Loose,
    Exact,
}

/// The entries of `patches` for one object.
pub fn entries(object: &Value, export: &Export, target_match: TargetMatch) -> String {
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
    let change = yaml(&[&export.guards[..], &export.operations].concat().into());
    let marker = marker(&change);

    let mut lift = format!(
        "- {{op: copy, from: /metadata, path: /savedMetadata}}\n\
         - {{op: add, path: /metadata/name, value: \"{name}\"}}\n\
         - {{op: add, path: /metadata/namespace, value: {marker}}}\n"
    );
    let mut merge =
        format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: \"{name}\", namespace: {marker}}}\n");
    let mut restore = "- {op: move, from: /savedMetadata, path: /metadata}\n".to_owned();
    // The second entry must also give the exact version, and a custom kind's manifest may be of another.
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

/// Kustomize prints it in its error. It also remembers an object's earlier names, so each patch needs its own.
fn marker(change: &str) -> String {
    let mut hasher = DefaultHasher::new();
    change.hash(&mut hasher);
    format!("check-the-target-name-{:04x}", hasher.finish() & 0xffff)
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

pub fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
