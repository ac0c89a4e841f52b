//! Reads how a container's `env` defines the names that its probes and hooks refer to.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::from_json;
use super::relay::{ISTIO_CONFIG, ISTIO_ORIGINALS, KNATIVE_ORIGINALS};
use super::template::WireContainer;
use crate::Container;
use crate::model::variable::{MAX_VARIABLES, Variable, VariableSource, is_capitals};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireVariable {
    name: String,
    value_from: Option<IgnoredAny>,
}

pub(super) fn read(container: &Container, env: Option<&RawValue>, has_env_from: bool) -> Box<[Variable]> {
    let names = container.referenced_names();
    if names.is_empty() {
        return Box::default();
    }
    let Ok(listed) = from_json::<Vec<WireVariable>>(env.map_or("[]", RawValue::get)) else { return Box::default() };
    // An older snapshot has no `envFrom`, and only the proxies' variables. There, a missing name proves nothing.
    let is_of_proxy = |name: &str| [ISTIO_CONFIG, ISTIO_ORIGINALS, KNATIVE_ORIGINALS].contains(&name);
    let is_complete = has_env_from || listed.iter().any(|entry| !is_of_proxy(&entry.name));
    let source_of = |entry: &WireVariable| match entry.value_from {
        Some(_) => VariableSource::ValueFrom,
        None => VariableSource::Literal,
    };
    // The last entry with a name wins, as it does for the kubelet.
    let mut sources = BTreeMap::new();
    sources.extend(listed.iter().map(|entry| (entry.name.as_str(), source_of(entry))));
    let variable = |name: &str| {
        let unlisted = (is_complete && is_capitals(name)).then_some(VariableSource::Unlisted);
        Some(Variable { name: name.into(), source: sources.get(name).copied().or(unlisted)? })
    };
    names.into_iter().filter_map(variable).take(MAX_VARIABLES).collect()
}

/// Adds to `trimmed`, a copy of `object` without its env, the names that its probes and hooks refer to. It adds no
/// value, and nothing at all unless `object` is a container. The rules then find the same in both.
pub fn keep_variable_names(object: &Value, trimmed: &mut Value) {
    let has_env = object.get("env").is_some() || object.get("envFrom").is_some();
    let Some(entries) = trimmed.as_object_mut().filter(|_| has_env) else { return };
    let Ok(wire) = from_json::<WireContainer>(&object.to_string()) else { return };
    let variables = wire.slim(0, false).variables;
    if variables.is_empty() {
        return;
    }
    let outline = |variable: &Variable| match variable.source {
        VariableSource::Literal => Some(json!({"name": variable.name})),
        VariableSource::ValueFrom => Some(json!({"name": variable.name, "valueFrom": {}})),
        VariableSource::Unlisted => None,
    };
    if let Value::Array(env) = entries.entry("env").or_insert_with(|| json!([])) {
        env.extend(variables.iter().filter_map(outline));
    }
    // This key tells the parser that a name that is missing here was missing from the original too.
    entries.insert("envFrom".to_owned(), json!([]));
}
