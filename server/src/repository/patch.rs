//! Puts steps into the two kinds of patch that Kustomize takes.

use health::model::tree::{self, KeyPath, Step};
use health::patch::operations::{PatchOperation, operations};
use health::redact;
use serde_json::{Value, json};

use super::yaml::YamlText;

/// Translates a path in `object` to the same place in a strategic merge patch, whose lists go by name. If the patch
/// lacks a list item, the error has the path of that list and the item's name.
pub(super) fn merge_path(patch: &Value, object: &Value, path: &[String]) -> Result<KeyPath, (KeyPath, Value)> {
    let mut own = KeyPath::new();
    for (depth, step) in path.iter().enumerate() {
        let name = &tree::at(object, &path[..=depth])["name"];
        if tree::at(object, &path[..depth]).is_array() && !name.is_null() {
            let index =
                tree::at(patch, &own).as_array().and_then(|items| items.iter().position(|item| item["name"] == *name));
            own.push(index.ok_or_else(|| (own.clone(), name.clone()))?.to_string());
        } else {
            own.push(step.clone());
        }
    }
    Ok(own)
}

/// Adds steps to a strategic merge patch. With `unsets`, a removal takes the patch's own key out. That is enough only
/// if nothing below the patch has the key.
pub(super) fn merge_into(
    patch: &mut YamlText,
    document: usize,
    object: &Value,
    steps: &[Step],
    unsets: bool,
) -> anyhow::Result<()> {
    for (path, value) in steps {
        loop {
            match merge_path(&patch.value_at(document, &[]).unwrap_or_default(), object, path) {
                Ok(own) if unsets && value.is_none() && patch.value_at(document, &own).is_some() => {
                    break patch.remove(document, &own)?;
                }
                Ok(own) => break patch.set(document, &own, value.as_ref().unwrap_or(&Value::Null))?,
                Err((list, name)) => patch.append(document, &list, json!({"name": name}))?,
            }
        }
    }
    Ok(())
}

/// Adds steps to a JSON patch. An operation that already sets the value is changed, and the rest is appended.
pub(super) fn extend_operations(patch: &mut YamlText, object: &Value, steps: &[Step]) -> anyhow::Result<()> {
    let mut tests = Vec::new();
    for new in operations(object, steps) {
        let known: Vec<PatchOperation> = serde_json::from_value(patch.value_at(0, &[]).unwrap_or_default())?;
        let value = match &new {
            PatchOperation::Test(_) => {
                tests.extend((!known.contains(&new)).then_some(new));
                continue;
            }
            PatchOperation::Add(add) => Some(add.value.clone()),
            _ => None,
        };
        let path = tree::path_of(new.path().as_str());
        let holder = known.iter().enumerate().rev().find_map(|(index, operation)| {
            let rest = path.strip_prefix(&tree::path_of(operation.path().as_str())[..])?;
            let sets = matches!(operation, PatchOperation::Add(_) | PatchOperation::Replace(_));
            (sets && (value.is_some() || !rest.is_empty()))
                .then(|| [&[index.to_string(), "value".to_owned()], rest].concat())
        });
        match holder {
            Some(own) => patch.apply(0, &[], &(own, value))?,
            None => tests.drain(..).chain([new]).try_for_each(|operation| patch.append(0, &[], json!(operation)))?,
        }
    }
    Ok(())
}

/// Returns an entry of `patches` that makes the steps in `object`.
pub(super) fn inline_entry(object: &Value, steps: &[Step]) -> anyhow::Result<Value> {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    Ok(json!({"target": target(object, name), "patch": to_yaml(&json!(operations(object, steps)))?}))
}

/// The name in a target is a regular expression.
pub(super) fn target(object: &Value, name: &str) -> Value {
    json!({"kind": object["kind"], "name": name.replace('.', "[.]")})
}

/// Returns the steps with their credentials hidden.
pub(super) fn redacted(steps: &[Step]) -> Vec<Step> {
    let hidden = |(path, value): &Step| {
        let whole = value.clone().map(|value| redact::setting(&tree::nested(path, value)));
        (path.clone(), whole.map(|whole| tree::at(&whole, path).clone()))
    };
    steps.iter().map(hidden).collect()
}

/// Returns one line for each step, for someone who will make them by hand.
pub(super) fn describe(steps: &[Step]) -> String {
    let line = |(path, value): Step| match value {
        Some(value) => format!("\n  {}: {}", path.join("."), health::view::report::flow(&value)),
        None => format!("\n  remove {}", path.join(".")),
    };
    redacted(steps).into_iter().map(line).collect()
}

pub(super) fn has_variable(value: &Value) -> bool {
    tree::strings(value).iter().any(|text| text.contains("${"))
}

pub(super) fn to_yaml(value: &Value) -> anyhow::Result<String> {
    let mut yaml = YamlText::parse("")?;
    yaml.set(0, &[], value)?;
    Ok(yaml.text)
}
