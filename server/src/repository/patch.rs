//! Writes goals as the two kinds of patch that Kustomize takes.

use serde_json::{Value, json};

use super::goal::Step;
use super::proof::Proof;
use super::tree::{self, KeyPath};
use super::yaml::YamlText;

/// Returns the steps of all goals.
pub(super) fn steps(proof: &Proof<'_>) -> Vec<Step> {
    proof.goals.iter().flat_map(|goal| goal.steps(proof.object())).collect()
}

/// Returns the operations of a JSON patch. Each container's name is tested first, because the path has its index.
pub(super) fn operations(proof: &Proof<'_>) -> Vec<Value> {
    let mut object = proof.object().clone();
    let mut operations = Vec::new();
    for goal in &proof.goals {
        let name = tree::child(&goal.path[..goal.container_depth], "name");
        let test =
            tree::get(&object, &name).map(|value| json!({"op": "test", "path": tree::pointer(&name), "value": value}));
        operations.extend(test.filter(|test| !operations.contains(test)));
        for (path, value) in goal.steps(&object) {
            // An operation cannot add a value below a map that is absent.
            let depth =
                (1..path.len()).find(|depth| tree::at(&object, &path[..*depth]).is_null()).unwrap_or(path.len());
            let pointer = tree::pointer(&path[..depth]);
            operations.push(match value {
                Value::Null => json!({"op": "remove", "path": pointer}),
                _ => json!({"op": "add", "path": pointer, "value": tree::nested(&path[depth..], value.clone())}),
            });
            tree::assign(&mut object, &path, &value);
        }
    }
    operations
}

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
pub(super) fn merge_into(patch: &mut YamlText, document: usize, proof: &Proof<'_>, unsets: bool) -> anyhow::Result<()> {
    for (path, value) in steps(proof) {
        loop {
            match merge_path(&patch.value_at(document, &[]).unwrap_or_default(), proof.object(), &path) {
                Ok(own) if unsets && value.is_null() && patch.value_at(document, &own).is_some() => {
                    break patch.remove(document, &own)?;
                }
                Ok(own) => break patch.set(document, &own, &value)?,
                Err((list, name)) => patch.append(document, &list, json!({"name": name}))?,
            }
        }
    }
    Ok(())
}

/// Adds steps to a JSON patch. An operation that already sets the value is changed, and the rest is appended.
pub(super) fn extend_operations(patch: &mut YamlText, proof: &Proof<'_>) -> anyhow::Result<()> {
    let mut test = None;
    for new in operations(proof) {
        let path = tree::path_of(new["path"].as_str().unwrap_or_default());
        let known = patch.value_at(0, &[]).and_then(|list| list.as_array().cloned()).unwrap_or_default();
        let holder = known.iter().enumerate().rev().find_map(|(index, operation)| {
            let above = tree::path_of(operation["path"].as_str()?);
            let rest = path.strip_prefix(&above[..]).filter(|rest| !rest.is_empty() || new["op"] == "add")?;
            let sets = operation["op"] == "add" || operation["op"] == "replace";
            sets.then(|| [&[index.to_string(), "value".to_owned()], rest].concat())
        });
        match holder {
            _ if new["op"] == "test" => test = Some(new).filter(|test| !known.contains(test)),
            Some(own) => patch.assign(0, &own, &new["value"])?,
            None => test.take().into_iter().chain([new]).try_for_each(|operation| patch.append(0, &[], operation))?,
        }
    }
    Ok(())
}

pub(super) fn to_yaml(value: &Value) -> anyhow::Result<String> {
    let mut yaml = YamlText::parse("")?;
    yaml.set(0, &[], value)?;
    Ok(yaml.text)
}
