//! Builds PromQL selectors. Every value that goes into a query is escaped here.

use std::fmt::Write;

/// Prometheus puts this before the name of a series' label, if the scraped target has a label of the same name.
pub const EXPORTED: &str = "exported_";

/// The names of the labels that say which container a series is about.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct LabelNames {
    pub namespace: &'static str,
    pub pod: &'static str,
    pub container: &'static str,
}

impl LabelNames {
    pub const USUAL: Self = Self { namespace: "namespace", pod: "pod", container: "container" };

    /// Returns the names that a series uses. `has` says whether the series has a label.
    pub fn of_series(has: impl Fn(&str) -> bool) -> Self {
        let name =
            |exported: &'static str| if has(exported) { exported } else { exported.trim_start_matches(EXPORTED) };
        Self { namespace: name("exported_namespace"), pod: name("exported_pod"), container: name("exported_container") }
    }
}

/// A list of label matchers, ready to be put between braces.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Matchers(Vec<String>);

impl Matchers {
    /// Adds a matcher, or returns `None` if `label` is not a valid label name. A name cannot be escaped.
    pub fn with_label(mut self, label: &str, value: &str) -> Option<Self> {
        let is_name = label.starts_with(|first: char| !first.is_ascii_digit())
            && label.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        self.0.push(format!("{label}={}", string(value)));
        is_name.then_some(self)
    }

    pub fn equal(self, label: &'static str, value: &str) -> Self {
        self.with(label, "=", value)
    }

    pub fn matching(self, label: &'static str, regex: &str) -> Self {
        self.with(label, "=~", regex)
    }

    pub fn not_matching(self, label: &'static str, regex: &str) -> Self {
        self.with(label, "!~", regex)
    }

    pub fn any_of<'a>(self, label: &'static str, values: impl IntoIterator<Item = &'a str>) -> Self {
        self.matching(label, &values.into_iter().map(regex_literal).collect::<Vec<_>>().join("|"))
    }

    fn with(mut self, label: &'static str, operator: &str, value: &str) -> Self {
        self.0.push(format!("{label}{operator}{}", string(value)));
        self
    }

    pub fn select(&self, metric: &'static str) -> String {
        format!("{metric}{{{}}}", self.0.join(","))
    }
}

/// Returns a regex that matches `text` and nothing else.
pub fn regex_literal(text: &str) -> String {
    text.chars()
        .flat_map(|character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]))
        .collect()
}

fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => _ = write!(quoted, "\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
