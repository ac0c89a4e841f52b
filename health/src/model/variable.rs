//! Models the `$(NAME)` references in exec probes and hooks. Only names are kept, never values.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::text::credentials::has_reference;
use crate::text::shell;
use crate::{Container, Field, Handler};

/// A container keeps at most this many names, so that a search among them takes constant time.
pub(crate) const MAX_VARIABLES: usize = 32;
const MAX_NAME_LENGTH: usize = 128;

#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Variable {
    pub(crate) name: Box<str>,
    pub(crate) source: VariableSource,
}

/// The way in which a container's `env` list defines a variable.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub(crate) enum VariableSource {
    Literal,
    ValueFrom,
    /// The list lacks the name. The variable may still come from `envFrom` or from the image.
    Unlisted,
}

/// Returns the name of each `$(NAME)` in `text`, with the offset of its `$`. As for the kubelet, `$$` is an escape.
pub(crate) fn references(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        loop {
            let start = done + text.get(done..)?.find('$')?;
            let rest = text.get(start + 1..)?;
            let Some(inner) = rest.strip_prefix('(') else {
                done = start + 1 + usize::from(rest.starts_with('$'));
                continue;
            };
            let (name, tail) = inner.split_once(')')?;
            done = text.len() - tail.len();
            let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            if is_name && (1..=MAX_NAME_LENGTH).contains(&name.len()) {
                return Some((start, name));
            }
        }
    })
}

/// Returns whether `name` is written in capitals, as variables are and programs are not.
pub(crate) fn is_capitals(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

impl Container {
    /// Returns the first name in this exec probe or hook that the kubelet will not expand.
    pub(crate) fn unexpanded_variable(&self, field: Field) -> Option<&str> {
        self.unexpanded_variables(field).first().map(|variable| &*variable.name)
    }

    /// Returns the variables that the kubelet will not expand, in the order of their first use. A name of which nothing
    /// is known, as in a draft, is left out.
    pub(crate) fn unexpanded_variables(&self, field: Field) -> Vec<&Variable> {
        let command = if self.variables.is_empty() { &[] } else { self.command_with_references(field) };
        let script = shell::script_of(command);
        let is_unexpanded = |variable: &&Variable| {
            // A shell reads what the kubelet leaves as a command, which may be a program or a function of the script.
            let is_command =
                |script: &str| !is_capitals(&variable.name) || script.contains(&format!("{}()", variable.name));
            match variable.source {
                VariableSource::Literal if !field.is_hook() => false,
                VariableSource::ValueFrom if !field.is_hook() => true,
                _ => !script.is_some_and(is_command),
            }
        };
        let names = command.iter().flat_map(|word| references(word));
        let known = names.filter_map(|(_, name)| self.variables.iter().find(|variable| &*variable.name == name));
        let mut seen = BTreeSet::new();
        known.filter(|variable| seen.insert(variable.name.as_ref())).filter(is_unexpanded).collect()
    }

    /// Returns the names that the exec probes and hooks refer to.
    pub(crate) fn referenced_names(&self) -> BTreeSet<&str> {
        let words = Field::OF_CONTAINER.into_iter().flat_map(|field| self.command_with_references(field));
        words.flat_map(|word| references(word)).map(|(_, name)| name).collect()
    }

    /// Drops the variables that no setting refers to any more, so that a draft equals the template that it will become.
    pub(crate) fn drop_unused_variables(&mut self) {
        let names = self.referenced_names();
        self.variables = self.variables.iter().filter(|variable| names.contains(&*variable.name)).cloned().collect();
    }

    /// The text is searched first, so that the settings of most pods are never parsed.
    fn command_with_references(&self, field: Field) -> &[String] {
        match self.setting(field).filter(|setting| has_reference(setting.json())).map(|setting| setting.handler()) {
            Some(Handler::Exec { command }) => command,
            _ => &[],
        }
    }
}
