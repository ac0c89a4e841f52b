//! Describes how a container's process is started, as far as that decides whether it gets the stop signal.

use serde::{Deserialize, Serialize};

/// What is kept of a container's `command` and `args`. The text is dropped, because it can hold credentials.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Launch {
    pub(crate) first_process: FirstProcess,
    /// A hash of the text, or 0 if there is none. It must never be stored or shown.
    pub(crate) hash: u32,
}

/// The process with the id 1, which is the only one that gets the stop signal.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FirstProcess {
    /// A shell whose script has no `trap` and no `exec`. It ignores the signal.
    DeafShell,
    /// A shell whose script has a `trap`.
    TrappingShell,
    /// A program, a script in the image, or the image's own entry point.
    #[default]
    Unknown,
}
