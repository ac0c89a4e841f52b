//! Writes a change down for someone else to apply: as a patch for a repository, or as a command.

mod export;
mod kubectl;
pub mod operations;
mod write_command;

pub use self::export::{Export, combine};
pub use self::kubectl::Kubectl;
pub use self::write_command::WriteTarget;
