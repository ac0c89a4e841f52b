//! `probescope snapshot` writes all the data that the dashboard needs to standard output.

use std::io::{IsTerminal, Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::StreamExt;
use health::view::fleet::Query;

use super::reach::{self, DefaultNamespaces};
use crate::cli::Cli;
use crate::report_formats::inert;
use crate::service;

/// How long to wait for the kubelets' counters. A snapshot is still useful without them.
const COUNTERS_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) async fn run(cli: &Cli) -> Result<ExitCode> {
    ensure!(!stdout().is_terminal(), "a snapshot is a file: run probescope snapshot > FILE");
    let authorized = reach::read(cli, DefaultNamespaces::All).await?;
    service::snapshot::await_counters(&authorized, COUNTERS_TIMEOUT).await;
    let mut pieces = service::snapshot::take(&authorized, &Query::default())?;
    while let Some(piece) = pieces.next().await {
        stdout().write_all(piece.as_bytes()).context("the snapshot could not be written")?;
    }
    authorized.status().gaps.iter().for_each(|gap| eprintln!("probescope: {}", inert(&gap.message)));
    Ok(ExitCode::SUCCESS)
}
