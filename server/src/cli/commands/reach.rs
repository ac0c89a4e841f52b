//! Connects a subcommand to the cluster.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use health::Key;
use tokio::time::timeout;

use super::target::Target;
use crate::cli::{Cli, connect};
use crate::cluster::kubernetes::Kubeconfig;
use crate::report_formats::inert;
use crate::service::{self, Authorized, explain};

const SYNC_TIMEOUT: Duration = Duration::from_secs(120);

/// The namespaces to read when `-n` names none.
#[derive(PartialEq)]
pub(crate) enum DefaultNamespaces {
    Own,
    All,
}

/// Opens the cluster, and waits until it is read. It never falls back to the demo, because a script would mistake the
/// demo for the cluster.
pub(crate) async fn read(cli: &Cli, default_namespaces: DefaultNamespaces) -> Result<Authorized> {
    read_for(cli, default_namespaces, None).await
}

async fn read_for(cli: &Cli, default_namespaces: DefaultNamespaces, target: Option<&Target>) -> Result<Authorized> {
    let is_narrow = default_namespaces == DefaultNamespaces::Own && !cli.all_namespaces;
    let mut namespaces = cli.namespaces();
    let authorized = open(cli, &mut namespaces, is_narrow, target).await?;
    match is_narrow {
        true => timeout(SYNC_TIMEOUT, synced(&authorized)).await.context("the namespace was not read in time")??,
        false => synced(&authorized).await?,
    }
    service::namespaces::check_exist(&authorized, &namespaces)
        .await
        .map_err(|error| anyhow!(inert(&error.to_string())))?;
    Ok(authorized)
}

/// If `is_narrow` and `namespaces` is empty, it gets the context's own. If the files of `--from` fall into several
/// parts, this takes the one that holds `target`.
async fn open(cli: &Cli, namespaces: &mut Vec<String>, is_narrow: bool, target: Option<&Target>) -> Result<Authorized> {
    if cli.demo || !cli.from.is_empty() {
        let mut parts = Vec::from_iter(connect::stand_ins(cli)?.iter().map(|backend| backend.with_own_rights()));
        let holds = |part: &Authorized| {
            target.is_none_or(|target| !explain::find_workloads(part, target.kind, &target.name).is_empty())
        };
        if parts.iter().any(holds) {
            parts.retain(holds)
        } else {
            parts.truncate(1)
        }
        let names = Vec::from_iter(parts.iter().map(Authorized::name)).join(", ");
        ensure!(parts.len() == 1, "workloads of the same name are in {}. Name one of those with --from", inert(&names));
        return parts.pop().context("no workload was found");
    }
    let mut found = Kubeconfig::find_each(cli.kubeconfig.clone(), &cli.contexts).await?;
    ensure!(found.len() <= 1, "this command reads one cluster, but --context names {}", found.len());
    let kubeconfig = found.pop().context("no kubeconfig was found. Name one with --kubeconfig, or try --demo")?;
    if namespaces.is_empty() && is_narrow {
        namespaces.push(kubeconfig.namespace().to_owned());
    }
    Ok(connect::open(cli, kubeconfig, namespaces)?.with_own_rights())
}

/// Reads one namespace, and finds `target` in it.
pub(crate) async fn workload(cli: &Cli, target: &Target) -> Result<(Authorized, Key)> {
    let namespaces = cli.namespaces();
    ensure!(namespaces.len() <= 1, "this command reads one namespace, but {} were named", namespaces.join(" and "));
    let authorized = read_for(cli, DefaultNamespaces::Own, Some(target)).await?;
    let key = target.find(&authorized)?;
    Ok((authorized, key))
}

/// Opens the cluster again, for these namespaces. One that does not exist is only empty.
pub(crate) async fn namespaces(cli: &Cli, mut namespaces: Vec<String>) -> Result<Authorized> {
    let authorized = open(cli, &mut namespaces, true, None).await?;
    timeout(SYNC_TIMEOUT, synced(&authorized)).await.context("the namespaces were not read in time")??;
    Ok(authorized)
}

async fn synced(authorized: &Authorized) -> Result<()> {
    let mut changes = authorized.changes();
    let mut told = false;
    loop {
        let status = authorized.status();
        match &status.outage {
            // The output of the login plugin is shown, because it may hold a sign-in link.
            Some(outage) if outage.is_awaiting_login => {
                if !told {
                    eprintln!("probescope: {}", inert(&outage.error));
                }
                told = true;
            }
            Some(outage) => bail!("cannot read {}: {}", status.name, inert(&outage.error)),
            None if status.is_synced() => return Ok(()),
            None => {}
        }
        _ = timeout(Duration::from_secs(1), changes.changed()).await;
    }
}
