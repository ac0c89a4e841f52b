//! Lists that cannot be derived from another, and so are tested against it.

use std::collections::BTreeSet;

use probescope::cluster::Permission;
use probescope::index::Resource;
use probescope::manifest::snapshot::Trimmer;
use serde_json::{Value, json};

use crate::source::{read, rust_files};

/// The keys that the parser reads and a snapshot leaves out, or saves in another way.
const NOT_SAVED_AS_THEY_ARE: &[&str] = &[
    // These have rules of their own, which keep only a part.
    "annotations",
    "args",
    "command",
    "env",
    "envFrom",
    "value",
    "valueFrom",
    // These are labels, and all labels are kept.
    "controller-revision-hash",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
    "olm.copiedFrom",
    "pod-template-generation",
    "pod-template-hash",
    // These are fields of the parser's own results, and no keys in an object.
    "hasReference",
    // These are parts of `restartPolicyRules`, which is kept whole.
    "exitCodes",
    "operator",
    "values",
    // A snapshot is not watched.
    "resourceVersion",
    // Mounts only decide how a message is redacted, and a snapshot's messages are redacted already.
    "volumeMounts",
];

/// The JSON keys of every struct in `text` that derives `Deserialize`.
fn keys_read(text: &str) -> Vec<String> {
    let attributes = |attributes: &[syn::Attribute]| -> String {
        attributes.iter().filter_map(|attribute| Some(attribute.meta.require_list().ok()?.tokens.to_string())).collect()
    };
    let mut keys = Vec::new();
    for item in syn::parse_file(text).unwrap().items {
        let syn::Item::Struct(item) = item else { continue };
        let fields = item.fields.iter().filter(|_| attributes(&item.attrs).contains("Deserialize"));
        for (name, field) in fields.filter_map(|field| Some((field.ident.as_ref()?.to_string(), field))) {
            let options = attributes(&field.attrs);
            let renamed = options.split_once("rename = \"").and_then(|(_, rest)| rest.split('"').next());
            let mut words = name.trim_start_matches("r#").split('_');
            let first = words.next().unwrap().to_owned();
            let camel_case = words.fold(first, |key, word| key + &word[..1].to_uppercase() + &word[1..]);
            keys.push(renamed.map_or(camel_case, str::to_owned));
        }
    }
    keys
}

#[test]
fn a_snapshot_keeps_every_key_that_the_parser_reads() {
    let trimmer = Trimmer::default();
    // A key may be kept as a key of an object, or as the name of a label or an annotation.
    let is_kept = |key: &str| {
        let annotated = trimmer.trim(&json!({"metadata": {"annotations": {key: "text"}}}));
        trimmer.trim(&json!({key: "text"})).get(key).is_some() || annotated["metadata"].get("annotations").is_some()
    };
    let mut files = rust_files("health/src/parse");
    // Events are saved from the index. ControllerRevisions and authors are not saved.
    files.retain(|(path, _)| !["event.rs", "revision.rs", "authors.rs"].iter().any(|file| path.ends_with(file)));
    let read: BTreeSet<String> = files.iter().flat_map(|(_, text)| keys_read(text)).collect();
    let lost: BTreeSet<&str> = read.iter().map(String::as_str).filter(|key| !is_kept(key)).collect();
    assert_eq!(lost, NOT_SAVED_AS_THEY_ARE.iter().copied().collect(), "list a new key in manifest/snapshot/trim.rs");
}

#[test]
fn the_chart_may_read_every_resource_that_is_watched() {
    let template = read("deploy/chart/templates/_rules.tpl");
    let rules = template.split_once("\"probescope.readRules\" -}}").unwrap().1.split_once("{{- end").unwrap().0;
    let rules: Vec<Value> = serde_saphyr::from_str(rules).unwrap();
    for resource in Resource::all() {
        let needed = Permission::list(resource, "");
        let has = |rule: &Value, list: &str, item: &str| rule[list].as_array().unwrap().contains(&json!(item));
        let grants = |rule: &Value| {
            has(rule, "apiGroups", needed.group)
                && has(rule, "resources", needed.resource)
                && ["get", "list", "watch"].iter().all(|verb| has(rule, "verbs", verb))
        };
        assert!(rules.iter().any(grants), "the chart grants no read of {}", resource.label());
    }
}
