//! `probescope explain` says why workloads are unhealthy, without a browser.

mod print;

use std::io::{IsTerminal, stderr, stdout};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use futures::{StreamExt, stream};
use health::Key;
use health::view::Investigation;

use super::reach;
use super::target::Target;
use crate::cli::Cli;
use crate::service::investigation::{self, LONGEST_BACK_OFF, Request, Update};
use crate::service::{self, Authorized, ServiceError};

/// The command of each fix needs a fresh read of its workload.
const CONCURRENT_READS: usize = 8;

#[derive(Debug, Args)]
pub struct Explain {
    /// A workload or one of its pods, such as cart, deploy/cart or pod/cart-7d9-x2 [default: all that are failing or at risk]
    #[arg(value_name = "[KIND/]NAME", value_parser = Target::parse)]
    target: Option<Target>,

    /// Send a few requests to a failing pod, to find out more. This waits for a crash-looping container to start
    #[arg(long, env = "PROBESCOPE_INVESTIGATE", requires = "target")]
    investigate: bool,

    /// The form of the output
    #[arg(short, long, env = "PROBESCOPE_OUTPUT", default_value = "text")]
    output: Output,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Output {
    Text,
    Json,
}

impl Explain {
    pub(crate) async fn run(&self, cli: &Cli) -> Result<ExitCode> {
        // An error can quote text from the cluster, so it is escaped too.
        let text = self.report(cli).await.map_err(|error| anyhow!(print::inert(&format!("{error:#}"))))?;
        super::print(&text).map(|()| ExitCode::SUCCESS)
    }

    async fn report(&self, cli: &Cli) -> Result<String> {
        let Some(target) = &self.target else { return self.report_problems(cli).await };
        let (authorized, key) = reach::workload(cli, target).await?;
        service::explain::await_counters(&authorized, std::slice::from_ref(&key)).await;
        let investigation = if self.investigate { Some(investigate(&authorized, &key).await?) } else { None };
        let explanation = service::explain::workload(&authorized, &key, investigation).await?;
        Ok(match self.output {
            Output::Text => print::text(&explanation, has_colour()),
            Output::Json => print::json(&print::value(&explanation)),
        })
    }

    async fn report_problems(&self, cli: &Cli) -> Result<String> {
        let authorized = reach::namespaces(cli).await?;
        let (keys, total) = service::explain::find_problems(&authorized).await;
        let reads = stream::iter(&keys).map(|key| service::explain::workload(&authorized, key, None));
        let results: Vec<_> = reads.buffered(CONCURRENT_READS).collect().await;
        // A workload can be deleted in the meantime.
        let existing = results.into_iter().filter(|result| !matches!(result, Err(ServiceError::NotFound(_))));
        let problems =
            print::Problems { items: existing.collect::<Result<_, _>>()?, total, status: authorized.status() };
        Ok(match self.output {
            Output::Text => problems.text(has_colour()),
            Output::Json => problems.json(),
        })
    }
}

fn has_colour() -> bool {
    stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|value| value != "dumb")
}

/// Progress goes to standard error, so that the output can still be piped.
async fn investigate(authorized: &Authorized, key: &Key) -> Result<Investigation> {
    let mut updates = investigation::start(authorized, key, Request { pod: None, wait: LONGEST_BACK_OFF })?;
    while let Some(update) = updates.next().await {
        match update {
            Update::Waiting(text) => eprintln!("probescope: {} Press Ctrl-C to cancel.", print::inert(&text)),
            Update::Checked(step) if stderr().is_terminal() => {
                eprintln!("probescope: {}", print::inert(&print::check(&step)))
            }
            Update::Checked(_) => {}
            Update::Finished(result) => return Ok(result?),
        }
    }
    bail!("the investigation ended without a result")
}
