//! `probescope explain` says why workloads are unhealthy, without a browser.

mod print;

use std::io::{IsTerminal, stderr, stdout};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use futures::{StreamExt, stream};
use health::view::{ClusterStatus, Investigation, Summary};
use health::{Health, Key};

use super::reach::{self, DefaultNamespaces};
use super::target::Target;
use crate::cli::Cli;
use crate::service::investigation::{self, LONGEST_BACK_OFF, Request, Update};
use crate::service::{self, Authorized, ServiceError};

/// The command of each fix needs a fresh read of its workload.
const CONCURRENT_READS: usize = 8;
const MAX_NAMESPACES: usize = 4;

#[derive(Debug, Args)]
pub struct Explain {
    /// A workload or one of its pods, such as cart, deploy/cart or pod/cart-7d9-x2 [default: all that are failing or at risk]
    #[arg(value_name = "[KIND/]NAME", value_parser = Target::parse)]
    target: Option<Target>,

    /// Send a few requests to a failing pod, to find out more. This waits for a crash-looping container to start
    #[arg(long, env = "PROBESCOPE_INVESTIGATE", requires = "target")]
    investigate: bool,

    /// Exit with 1 if a workload has this health or worse [default: exit with 0]
    #[arg(long, env = "PROBESCOPE_EXPLAIN_FAIL_ON", value_name = "HEALTH")]
    fail_on: Option<FailOn>,

    /// The form of the output
    #[arg(short, long, env = "PROBESCOPE_OUTPUT", default_value = "text")]
    output: Output,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Output {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailOn {
    Failing,
    AtRisk,
}

/// The text to print, and the health of each workload that was read.
type Report = (String, Vec<Health>);

impl Explain {
    pub(crate) async fn run(&self, cli: &Cli) -> Result<ExitCode> {
        // An error can quote text from the cluster, so it is escaped too.
        let (text, healths) = self.report(cli).await.map_err(|error| anyhow!(print::inert(&format!("{error:#}"))))?;
        super::print(&text)?;
        let Some(fail_on) = self.fail_on else { return Ok(ExitCode::SUCCESS) };
        let limit = match fail_on {
            FailOn::Failing => Health::Failing,
            FailOn::AtRisk => Health::AtRisk,
        };
        if healths.iter().any(|health| *health <= limit) {
            return Ok(ExitCode::FAILURE);
        }
        ensure!(!healths.contains(&Health::Unknown), "the pods cannot be read, so it is not known whether any fails");
        Ok(ExitCode::SUCCESS)
    }

    async fn report(&self, cli: &Cli) -> Result<Report> {
        let Some(target) = &self.target else { return self.report_problems(cli).await };
        let (authorized, key) = reach::workload(cli, target).await?;
        let authorized = follow_error(cli, authorized, &key).await?;
        let investigation = if self.investigate { Some(investigate(&authorized, &key).await?) } else { None };
        let explanation = service::explain::workload(&authorized, &key, investigation).await?;
        let text = match self.output {
            Output::Text => print::text(&explanation, has_colour()),
            Output::Json => print::json(&print::value(&explanation)),
        };
        Ok((text, vec![explanation.detail.health]))
    }

    async fn report_problems(&self, cli: &Cli) -> Result<Report> {
        let authorized = reach::read(cli, DefaultNamespaces::Own).await?;
        let status = authorized.status();
        let rows = service::explain::all_rows(&authorized).await;
        if let Some(gap) = status.gaps.first().filter(|_| rows.is_empty()) {
            bail!("no workload could be read on {}. {}", status.name, gap.message);
        }
        let had_failed_hook =
            |row: &Summary| !row.hooks.is_empty() && service::explain::failed_hook(&authorized, &row.key).is_some();
        let is_troubled =
            |row: &Summary| row.health.is_problem() || (row.wanted > 0 && row.doubts_service()) || had_failed_hook(row);
        let troubled: Vec<Key> = rows.iter().filter(|row| is_troubled(row)).map(|row| row.key.clone()).collect();
        service::clues::read_all(&authorized, &troubled).await;
        let reads = stream::iter(&troubled).map(|key| service::explain::workload(&authorized, key, None));
        let results: Vec<_> = reads.buffered(CONCURRENT_READS).collect().await;
        // A workload can be deleted in the meantime.
        let existing = results.into_iter().filter(|result| !matches!(result, Err(ServiceError::NotFound(_))));
        let problems = print::Problems {
            items: existing.collect::<Result<_, _>>()?,
            total: u32::try_from(rows.len()).unwrap_or(u32::MAX),
            is_default_namespace: cli.namespaces().is_empty() && !cli.all_namespaces && !status.namespaces.is_empty(),
            status,
        };
        let text = match self.output {
            Output::Text => problems.text(has_colour()),
            Output::Json => problems.json(),
        };
        Ok((text, rows.iter().map(|row| row.health).collect()))
    }
}

/// Reads the counters and the logs of a workload. If its error leads to another namespace, that is read too.
async fn follow_error(cli: &Cli, mut authorized: Authorized, key: &Key) -> Result<Authorized> {
    loop {
        service::explain::await_counters(&authorized, std::slice::from_ref(key)).await;
        service::clues::read_all(&authorized, std::slice::from_ref(key)).await;
        let ClusterStatus { mut namespaces, saved, .. } = authorized.status();
        let may_widen = saved.is_none() && (1..MAX_NAMESPACES).contains(&namespaces.len());
        match service::clues::unwatched_namespace(&authorized, key)
            .filter(|next| may_widen && !namespaces.contains(next))
        {
            Some(next) => namespaces.push(next),
            None => return Ok(authorized),
        }
        authorized = reach::namespaces(cli, namespaces).await?;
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
