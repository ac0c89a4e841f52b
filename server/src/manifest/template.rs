//! Expands OpenShift Templates, as `oc process` does when it is given no values.

use std::collections::HashMap;

use super::node::{Data, YamlNode};
use super::{Fault, limits, scalar};

pub(crate) fn is_template(object: &YamlNode) -> bool {
    object.text_of("kind") == "Template" && object.get("objects").is_some()
}

pub(crate) fn objects(mut template: YamlNode) -> Result<Vec<YamlNode>, Fault> {
    let mut objects = template.take("objects").unwrap_or_default();
    let parameters = template.get("parameters").map_or(&[][..], YamlNode::items);
    let values = parameters.iter().filter_map(|parameter| {
        let value = parameter.get("value").and_then(YamlNode::spelt).filter(|value| !value.is_empty())?;
        Some((parameter.text_of("name"), value))
    });
    ParameterExpander { values: values.collect(), added: 0 }.fill(&mut objects)?;
    Ok(objects.into_items())
}

struct ParameterExpander<'a> {
    values: HashMap<&'a str, String>,
    added: usize,
}

impl ParameterExpander<'_> {
    fn fill(&mut self, node: &mut YamlNode) -> Result<(), Fault> {
        match &mut node.data {
            Data::List(items) => items.iter_mut().try_for_each(|item| self.fill(item)),
            Data::Map(entries) => entries.iter_mut().try_for_each(|(_, entry)| self.fill(entry)),
            Data::Text(text) if text.contains("${") => {
                let too_large = || Fault { line: Some(node.line), message: limits::expansion_exceeded() };
                node.data = self.filled(text, node.line).ok_or_else(too_large)?;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Substitutes parameters. `${NAME}` is replaced within text, and `${{NAME}}` becomes a whole value of any type.
    /// Returns `None` if the expansion exceeds the limit.
    fn filled(&mut self, text: &str, line: u32) -> Option<Data> {
        if let Some(name) = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")) {
            let Some(value) = self.values.get(name) else { return Some(Data::Unknown(text.to_owned())) };
            // Each of these marks can begin a value, which takes more memory than its text.
            let marks = value.bytes().filter(|byte| b",:[{".contains(byte)).count();
            self.added += value.len() + marks * limits::VALUE_WEIGHT;
            let typed =
                || serde_json::from_str(value).map_or(scalar::plain(value.clone()), |json| from_json(json, line));
            return (self.added <= limits::EXPANSION).then(typed);
        }
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        let mut known = true;
        for part in parts {
            let reference = part
                .split_once('}')
                .filter(|(name, _)| name.chars().all(|character| character.is_alphanumeric() || character == '_'));
            match reference.and_then(|(name, rest)| Some((self.values.get(name)?, rest))) {
                Some((value, rest)) => {
                    self.added += value.len();
                    filled.extend([value, rest]);
                }
                None => {
                    known &= reference.is_none();
                    filled.extend(["${", part]);
                }
            }
            if self.added > limits::EXPANSION {
                return None;
            }
        }
        Some(if known { Data::Text(filled) } else { Data::Unknown(filled) })
    }
}

fn from_json(json: serde_json::Value, line: u32) -> Data {
    use serde_json::Value;
    let node = |json| YamlNode::new(line, from_json(json, line));
    match json {
        Value::Null => Data::Null,
        Value::Bool(flag) => Data::Bool(flag),
        Value::Number(number) => Data::Number(number),
        Value::String(text) => Data::Text(text),
        Value::Array(items) => Data::List(items.into_iter().map(node).collect()),
        Value::Object(entries) => Data::Map(entries.into_iter().map(|(key, entry)| (key, node(entry))).collect()),
    }
}
