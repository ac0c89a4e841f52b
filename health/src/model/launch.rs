//! Describes how a container's process is started, as far as that decides whether it gets the stop signal.
//!
//! The text of `command` and `args` is dropped, because it can hold credentials.

use serde::{Deserialize, Serialize};

/// The process with the id 1, which is the only one that gets the stop signal.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FirstProcess {
    /// A shell that stays for the whole script, which has no `trap`. It ignores the signal.
    DeafShell,
    /// A shell whose script ends in a plain command. bash and BusyBox replace themselves with it, and dash does not.
    ShellOrLastCommand,
    /// A shell whose script has a `trap`.
    TrappingShell,
    /// A program, a script in the image, or the image's own entry point.
    #[default]
    Unknown,
}
