//! Fills in the variables that Flux and `envsubst` replace before a manifest is applied, such as `${PORT:=8080}`.
//!
//! They are treated like the parameters of a Template: a default is used, and a value that is not known stays unknown.

use std::collections::BTreeMap;

use super::node::{Data, FREE_TEXT, OPAQUE, YamlNode};
use super::{limits, scalar};

/// The values of the variables that are known, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variables(pub(crate) BTreeMap<String, String>);

/// Where a variable is replaced.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Everywhere,
    /// In a command or an env value, `${NAME}` is usually meant for the container's own shell.
    OutsideCommands,
}

impl Variables {
    /// Replaces the variables in a whole object, as Flux does.
    pub(crate) fn fill(&self, object: &mut YamlNode) {
        self.fill_node(object, "", Reach::Everywhere);
    }

    /// Replaces the variables in an object whose deployer is not known.
    pub(super) fn fill_defaults(object: &mut YamlNode) {
        Variables::default().fill_node(object, "", Reach::OutsideCommands);
    }

    pub(crate) fn are_in(text: &str) -> bool {
        text.split("${").skip(1).any(|rest| reference(rest).is_some())
    }

    fn fill_node(&self, node: &mut YamlNode, key: &str, reach: Reach) {
        match &mut node.data {
            _ if reach == Reach::OutsideCommands && OPAQUE.contains(&key) => {}
            Data::List(items) => items.iter_mut().for_each(|item| self.fill_node(item, key, reach)),
            Data::Map(entries) => entries.iter_mut().for_each(|(key, entry)| self.fill_node(entry, key, reach)),
            Data::Text(text) if Variables::are_in(text) => {
                // The text is replaced before it is parsed, so a variable can give a number.
                node.data = match self.filled(text) {
                    Data::Text(text) if !FREE_TEXT.contains(&key) && !OPAQUE.contains(&key) => scalar::plain(text),
                    other => other,
                };
            }
            _ => {}
        }
    }

    fn filled(&self, text: &str) -> Data {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        let mut is_known = true;
        for part in parts {
            // `$${NAME}` stands for the text `${NAME}`.
            if filled.ends_with('$') {
                filled.extend(["{", part]);
                continue;
            }
            let found = reference(part);
            match found.and_then(|(name, operation, _)| self.value_of(name, operation)).zip(found) {
                Some((value, (.., rest))) if filled.len() < limits::EXPANSION => filled.extend([value, rest]),
                _ => {
                    is_known &= found.is_none();
                    filled.extend(["${", part]);
                }
            }
        }
        if is_known { Data::Text(filled) } else { Data::Unknown(filled) }
    }

    /// Returns `None` also for an operation such as `${NAME/old/new}`.
    fn value_of<'a>(&'a self, name: &str, operation: &'a str) -> Option<&'a str> {
        let default = operation.strip_prefix(':').unwrap_or(operation).strip_prefix(['=', '-']);
        let own = self.0.get(name).map(String::as_str).filter(|_| operation.is_empty() || default.is_some());
        own.filter(|own| !own.is_empty() || default.is_none()).or(default.map(|default| default.trim_matches('"')))
    }
}

/// Splits the text after `${` into the name, the operation on it, and what follows the `}`.
fn reference(text: &str) -> Option<(&str, &str, &str)> {
    let (inside, rest) = text.split_once('}')?;
    let end = inside.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let (name, operation) = inside.split_at(end.unwrap_or(inside.len()));
    (!name.is_empty()).then_some((name, operation, rest))
}
