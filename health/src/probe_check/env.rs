//! Holds a container's env for the length of a trial only, to expand a command and to keep env values off the page.
//! An investigation also looks in it, and in the command line, for a port or a path prefix.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::redact::MASK;

/// A shorter value, such as `true` or a port, would match harmless parts of an output.
const MIN_MASKED_LENGTH: usize = 6;

/// A container's env. It has no `Debug`, so that it cannot be logged. The default value is an env that could not be
/// read.
#[derive(Clone, Default)]
pub struct Env {
    /// The values by name. A value that comes from elsewhere is empty, as it is when the kubelet expands a probe's
    /// command.
    values: BTreeMap<String, String>,
    /// The container's `command`, followed by its `args`.
    arguments: Vec<String>,
    known: bool,
    /// Whether the container has `envFrom`. If so, not even all the names are known.
    imports: bool,
}

impl Env {
    pub fn of(pod: &Value, container: &str) -> Env {
        let containers = ["containers", "initContainers"].into_iter().filter_map(|list| pod["spec"][list].as_array());
        let Some(spec) = containers.flatten().find(|spec| spec["name"] == container) else { return Env::default() };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let values = spec["env"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|variable| (text(&variable["name"]), text(&variable["value"])));
        let arguments = ["command", "args"].into_iter().filter_map(|list| spec[list].as_array()).flatten().map(text);
        Env {
            values: values.collect(),
            arguments: arguments.collect(),
            known: true,
            imports: !spec["envFrom"].is_null(),
        }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// Expands a declared `$(NAME)`, and `$$` to `$`, as the kubelet does. Returns `None` if that needs an unknown env.
    pub fn expand(&self, argument: &str) -> Option<String> {
        let mut expanded = String::new();
        let mut rest = argument;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            rest = match after.strip_prefix('(').map(|reference| reference.split_once(')')) {
                Some(Some(_)) if !self.known => return None,
                Some(Some((name, tail))) => {
                    expanded.push_str(&self.values.get(name).cloned().unwrap_or_else(|| format!("$({name})")));
                    tail
                }
                Some(None) => return Some(format!("{expanded}${}", after.replace("$$", "$"))),
                None => {
                    expanded.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        Some(expanded + rest)
    }

    /// Returns whether `command` uses a variable, by `$(NAME)` or through a shell. It may then print the value in any
    /// form.
    pub fn is_used_by(&self, command: &[String]) -> bool {
        command.iter().flat_map(|argument| argument.split('$').skip(1)).any(|after| {
            let name = after.trim_start_matches(['(', '{']);
            let may_be_imported =
                (self.imports || !self.known) && name.starts_with(|character: char| character.is_ascii_alphabetic());
            may_be_imported || self.values.keys().any(|declared| name.starts_with(declared.as_str()))
        })
    }

    /// Hides the known values, and every value in a listing such as the output of `env`.
    pub fn mask(&self, text: String) -> String {
        let is_variable = |name: &str| {
            let is_usual = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
            self.values.contains_key(name) || (!name.is_empty() && name.bytes().all(is_usual))
        };
        let line = |line: &str| match line.split_once('=') {
            Some((name, _)) if is_variable(name) => format!("{name}={MASK}"),
            _ => line.to_owned(),
        };
        let listed = text.split('\n').map(line).collect::<Vec<_>>().join("\n");
        let distinct =
            self.values.values().filter(|value| value.len() >= MIN_MASKED_LENGTH && !MASK.contains(value.as_str()));
        let longest_first: BTreeSet<_> = distinct.map(|value| (Reverse(value.len()), value)).collect();
        longest_first.iter().fold(listed, |masked, (_, value)| masked.replace(*value, MASK))
    }
}
