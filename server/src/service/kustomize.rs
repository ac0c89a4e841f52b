//! An edit as YAML for a repository. It is always a JSON patch, since Kustomize cannot merge the lists of a custom resource.

use health::gitops;
use serde_json::Value;

pub const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";

/// Which manifests a patch is aimed at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    /// In any namespace: most manifests have none, or a placeholder, until their deployer sets it.
    Loose,
    Exact,
}

/// One entry of `patches`.
pub fn entry(object: &Value, patch: &[Value], aim: Aim) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (api_version, meta) = (text(&object["apiVersion"]), &object["metadata"]);
    let group = api_version.split_once('/').map(|(group, _)| group);
    let namespace = match aim {
        Aim::Loose => String::new(),
        Aim::Exact => format!("    namespace: \"{}\"\n", text(&meta["namespace"])),
    };
    // These are regular expressions.
    let name = text(&meta["name"]).replace('.', "[.]");
    let group = group.map(|group| format!("    group: {group}\n")).unwrap_or_default();
    let operations = yaml(&gitops::portable(patch).into());
    let operations: String = operations.lines().map(|line| format!("    {line}\n")).collect();
    let kind = text(&object["kind"]);
    format!("- target:\n{group}    kind: {kind}\n    name: \"{name}\"\n{namespace}  patch: |\n{operations}")
}

pub fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"))
}
