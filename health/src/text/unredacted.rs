//! The type of text that may hold a secret. It is in this layer because the model holds such text.

use std::fmt;
use std::ops::Deref;

use serde::Deserialize;

/// Text that the cluster or a pod wrote. It may quote a credential or an env value, so only `redact` turns it into a
/// `String`.
///
/// ```
/// let said = health::redact::Unredacted::from("password=hunter2");
/// assert!(said.contains("password"));
/// assert_eq!(format!("{said:?}"), "Unredacted(..)");
/// ```
///
/// It cannot be put into a sentence or a log line:
///
/// ```compile_fail,E0277
/// let said = health::redact::Unredacted::from("password=hunter2");
/// println!("{said}");
/// ```
///
/// It cannot be put into a response or a stored row:
///
/// ```compile_fail,E0277
/// let said = health::redact::Unredacted::from("password=hunter2");
/// serde_json::to_string(&said);
/// ```
///
/// It does not pass for a string:
///
/// ```compile_fail,E0308
/// let said = health::redact::Unredacted::from("password=hunter2");
/// let shown: &str = &said;
/// ```
#[derive(Clone, Default, Deserialize, Eq, PartialEq)]
#[serde(transparent)]
pub struct Unredacted<T = String>(T);

impl<T> Unredacted<T> {
    pub fn new(written: T) -> Self {
        Self(written)
    }

    /// Gives up the protection, to redact or to parse the text. A structure test lists the files that may call this.
    pub fn expose_secrets(&self) -> &T {
        &self.0
    }
}

impl<T: Deref> Unredacted<T> {
    /// Returns what `read` makes of the text. The result can neither own nor borrow a string, so it quotes nothing.
    pub fn classify<Class: Copy + 'static>(&self, read: impl Fn(&T::Target) -> Class) -> Class {
        read(&self.0)
    }
}

impl Unredacted {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, phrase: &str) -> bool {
        self.0.contains(phrase)
    }

    pub fn starts_with(&self, phrase: &str) -> bool {
        self.0.starts_with(phrase)
    }
}

impl From<&str> for Unredacted {
    fn from(written: &str) -> Self {
        Self(written.to_owned())
    }
}

impl<T> fmt::Debug for Unredacted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Unredacted(..)")
    }
}
