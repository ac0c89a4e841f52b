//! Models a set of labels. Every workload and Service has one, so it is kept as one piece of text.

use std::collections::BTreeMap;

/// No valid label contains these two characters.
const END_OF_KEY: char = '\u{1f}';
const END_OF_LABEL: char = '\u{1e}';

/// The labels are sorted by key.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Labels(Box<str>);

impl Labels {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns each label, with its key and value together.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator(END_OF_LABEL)
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter_map(|label| label.split_once(END_OF_KEY))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find_map(|label| label.strip_prefix(key)?.strip_prefix(END_OF_KEY))
    }

    pub(crate) fn contains_all(&self, wanted: &Labels) -> bool {
        // Both are sorted, so one pass is enough.
        let mut own = self.iter();
        wanted.iter().all(|label| own.any(|candidate| candidate == label))
    }
}

impl From<&BTreeMap<String, String>> for Labels {
    fn from(labels: &BTreeMap<String, String>) -> Self {
        let text: String =
            labels.iter().map(|(key, value)| format!("{key}{END_OF_KEY}{value}{END_OF_LABEL}")).collect();
        // The text is copied to an allocation of the exact size. Shrinking the buffer would fragment the heap.
        Self(text.as_str().into())
    }
}
