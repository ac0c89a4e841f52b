//! Defines the subcommands. Without a subcommand, probescope serves the dashboard.

mod chart_flags;
mod check;
mod completions;
mod drill;
mod explain;
mod reach;
mod snapshot;
mod target;
mod write;

use std::io::{ErrorKind, Write, stdout};
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

use crate::cli::Cli;

/// Each has a module in `commands/`, with its arguments and a `run`.
#[derive(Debug, Subcommand)]
pub enum Command {
    /// Say why a workload has a problem and what would fix it, or do that for all that have one
    Explain(explain::Explain),
    /// Evict one pod while sending requests to a URL, to see whether a rollout would drop any
    Drill(drill::Drill),
    /// Check manifests, charts and overlays, or the cluster, against the rules
    Check(check::Check),
    /// Write a workload's settings into its manifest, Helm values or Kustomize overlay
    Write(write::Write),
    /// Save all that the dashboard needs to standard output, redacted, for --from
    Snapshot,
    /// Print a script that makes a shell complete this command line
    Completions(completions::Completions),
}

impl Command {
    /// Returns whether the subcommand may render a chart or an overlay, which can make private copies.
    pub(crate) fn renders(&self, cli: &Cli) -> bool {
        matches!(self, Command::Check(_) | Command::Write(_)) || !cli.from.is_empty()
    }

    /// Runs the subcommand. If it returns an error, `main` prints the error and exits with code 2.
    pub(crate) async fn run(&self, cli: &Cli) -> Result<ExitCode> {
        match self {
            Command::Explain(explain) => explain.run(cli).await,
            Command::Drill(drill) => drill.run(cli).await,
            Command::Check(check) => check.run(cli).await,
            Command::Write(write) => write.run(cli).await,
            Command::Snapshot => snapshot::run(cli).await,
            Command::Completions(completions) => completions.run(),
        }
    }
}

/// Prints text that is already escaped. A closed pipe is no error, so the exit code keeps its meaning.
fn print(text: &str) -> Result<()> {
    match stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
