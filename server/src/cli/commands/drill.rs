//! `probescope drill` evicts one pod while it sends requests to a URL, and counts those that fail.

mod print;
mod run;
mod traffic;

use std::io::stdin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use health::Key;
use health::drill::{Obstacle, Route};
use health::rules::PortOwner;
use tokio::time::{Instant, timeout};

use self::traffic::{Endpoint, Traffic};
use super::explain::Output;
use super::reach;
use super::target::Target;
use crate::cli::Cli;
use crate::report_formats::inert;
use crate::service::Authorized;
use crate::service::drill::{self, Plan};

/// How long to wait for the pods of an earlier rollout to stop.
const STOPPING_PODS_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Debug, Args)]
pub struct Drill {
    /// The workload, such as cart or deploy/cart
    #[arg(value_name = "[KIND/]NAME", value_parser = Target::parse)]
    target: Target,

    /// The address that clients use to reach the workload. It gets only GET requests
    #[arg(long, env = "PROBESCOPE_DRILL_URL", value_name = "URL", hide_env_values = true)]
    url: String,

    /// A header for each request, such as "Host: shop.example.com"; may be repeated
    #[arg(
        short = 'H',
        long = "header",
        env = "PROBESCOPE_DRILL_HEADER",
        value_name = "HEADER",
        hide_env_values = true
    )]
    headers: Vec<String>,

    /// The requests to send each second
    #[arg(long, env = "PROBESCOPE_DRILL_RATE", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=200))]
    rate: u32,

    /// The most seconds to wait for the pod to stop and for its replacement to be ready
    #[arg(long, env = "PROBESCOPE_DRILL_TIMEOUT", value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..=3_600))]
    timeout: u64,

    /// The URL leads to another Service, which calls this workload for each request
    #[arg(long, env = "PROBESCOPE_DRILL_INDIRECT", value_parser = BoolishValueParser::new())]
    indirect: bool,

    /// The container that listens on a port that no container declares, such as 8080:app; may be repeated
    #[arg(
        long = "port-owner",
        env = "PROBESCOPE_DRILL_PORT_OWNER",
        value_name = "PORT:CONTAINER",
        value_delimiter = ','
    )]
    port_owners: Vec<PortOwner>,

    /// Do not ask before the pod is evicted
    #[arg(short, long)]
    yes: bool,

    /// The form of the output
    #[arg(short, long, env = "PROBESCOPE_OUTPUT", default_value = "text")]
    output: Output,
}

impl Drill {
    pub(crate) async fn run(&self, cli: &Cli) -> Result<ExitCode> {
        // An error can quote text from the cluster or from the URL's server, so it is escaped.
        let (text, code) = self.perform(cli).await.map_err(|error| anyhow!(inert(&format!("{error:#}"))))?;
        super::print(&text).map(|()| code)
    }

    async fn perform(&self, cli: &Cli) -> Result<(String, ExitCode)> {
        ensure!(!cli.demo && cli.from.is_empty(), "a drill needs a real cluster, and not --demo or --from");
        let endpoint = Endpoint::parse(&self.url, &self.headers)?;
        let (authorized, key) = reach::workload(cli, &self.target).await?;
        let plan = wait_for_plan(&authorized, &key, &self.port_owners).await?;
        let route = match drill::route::trace(&authorized, &plan, &endpoint.address().await).await {
            Route::Elsewhere(_) if self.indirect => Route::Unknown,
            Route::Elsewhere(why) => bail!(
                "the URL does not lead to {}/{}, so no pod was evicted. {why} If its requests reach this workload \
                 from there, pass --indirect",
                key.kind.slug(),
                key.name
            ),
            route => route,
        };
        eprint!("{}", print::plan(&plan, &authorized.name(), &endpoint, self.rate, &route));
        ensure!(self.yes || is_confirmed().await, "nothing was done. To go ahead without the question, pass --yes");
        let traffic = Traffic::new(&endpoint, self.rate)?;
        let mut outcome = run::drill(&authorized, &plan, route, traffic, Duration::from_secs(self.timeout)).await?;
        outcome.notes.extend(endpoint.caution().map(str::to_owned));
        let conclusion = drill::conclude(&authorized, &plan, &outcome.record, &outcome.route).await?;
        let code = match outcome.record.failures().next() {
            Some(_) => 1,
            // A drill that was cut short must not open a pipeline's gate.
            None if !outcome.is_complete => 2,
            None => 0,
        };
        // The verdict is the first line of the output, and this sets it apart from the progress.
        eprintln!();
        let text = match self.output {
            Output::Text => print::text(&outcome, &conclusion),
            Output::Json => print::json(&outcome, &conclusion),
        };
        Ok((text, ExitCode::from(code)))
    }
}

async fn wait_for_plan(authorized: &Authorized, key: &Key, port_owners: &[PortOwner]) -> Result<Plan> {
    let deadline = Instant::now() + STOPPING_PODS_TIMEOUT;
    let mut changes = authorized.changes();
    let mut has_told = false;
    loop {
        match drill::plan(authorized, key, port_owners)? {
            Ok(plan) => return Ok(plan),
            Err(obstacle @ Obstacle::StillStopping(_)) if Instant::now() < deadline => {
                if !std::mem::replace(&mut has_told, true) {
                    eprintln!("{} The drill waits until it is gone.", inert(&obstacle.to_string()));
                }
                _ = timeout(Duration::from_secs(1), changes.changed()).await;
            }
            Err(obstacle) => bail!("{}/{} cannot be drilled now. {obstacle}", key.kind.slug(), key.name),
        }
    }
}

async fn is_confirmed() -> bool {
    eprint!("Go ahead? [y/N] ");
    let answer = tokio::task::spawn_blocking(|| stdin().lines().next()?.ok()).await.ok().flatten();
    answer.is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_ascii_lowercase().as_str()))
}
