//! The probescope binary.
//!
//! ```text
//! cluster (Kubernetes, files, demo) ─objects→ store (index) → service → http (pages, JSON API, event streams)
//!                                 ←─dry run, patch───────────┘
//! ```

pub mod cli;
pub mod cluster;
pub mod commands;
pub mod counters;
pub mod demo;
pub mod export;
pub mod http;
pub mod identity;
pub mod index;
pub mod logging;
pub mod manifest;
mod metrics;
pub mod prometheus;
mod serve;
pub mod service;
mod shutdown;
pub mod snapshot;
pub mod store;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use health::Time;

use crate::cli::Cli;
use crate::cluster::kubernetes::{Kubeconfig, Kubernetes};
use crate::service::{Clusters, Service};

pub fn now() -> Time {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time(i64::try_from(since_epoch.as_secs()).unwrap_or(i64::MAX))
}

pub async fn run(cli: Cli) -> Result<ExitCode> {
    // A subcommand says what went wrong in its own output.
    logging::start(if cli.command.is_some() { "error" } else { "info" }, cli.log_format);
    match &cli.command {
        Some(command) => command.run(&cli).await,
        None => serve::run(cli).await.map(|()| ExitCode::SUCCESS),
    }
}

async fn connect(cli: &Cli) -> Result<Clusters> {
    let is_stand_in = cli.demo || !cli.from.is_empty();
    let found =
        if is_stand_in { Vec::new() } else { Kubeconfig::find_each(cli.kubeconfig.clone(), &cli.contexts()).await? };
    let start = |kubeconfig| Ok(Arc::new(open(cli, kubeconfig, &cli.namespaces())?.with_groups(cli.group_policy())));
    let mut found = found.into_iter();
    Ok(Clusters::new(start(found.next())?, found.map(Some).map(start).collect::<Result<_>>()?))
}

/// With no kubeconfig, the files of `--from` or else the demo.
fn open(cli: &Cli, kubeconfig: Option<Kubeconfig>, namespaces: &[String]) -> Result<Service> {
    let prometheus = kubeconfig.as_ref().map(|it| cli.prometheus_of(it.name())).transpose()?.flatten();
    let (cluster, store): (Arc<dyn cluster::Cluster>, _) = match kubeconfig {
        Some(kubeconfig) => {
            let routes = cli.probe_metrics.routes(kubeconfig.is_in_cluster(), !cli.kubelet_insecure_tls);
            let (cluster, store) = Kubernetes::start(kubeconfig, namespaces);
            match prometheus.clone().filter(|_| cli.probe_metrics.prefers_prometheus()) {
                Some(prometheus) => counters::from_prometheus::start(prometheus, store.clone()),
                None => counters::start(cluster.clone(), store.clone(), routes),
            }
            (cluster, store)
        }
        None if !cli.from.is_empty() => {
            let (cluster, store) = cluster::files::Files::start(&cli.from, namespaces)?;
            (cluster, store)
        }
        None => {
            if !cli.demo {
                eprintln!("No kubeconfig was found, so this is the demo. Its pods are simulated.");
            }
            let (cluster, store) = demo::Demo::start(namespaces)?;
            counters::start(cluster.clone(), store.clone(), cli.probe_metrics.routes(false, true));
            (cluster, store)
        }
    };
    store.update(|index| index.require(cli.required()));
    while store.settle() {}
    Ok(Service::new(cluster, store, cli.is_read_only()).allowing_exec(cli.allow_exec).with_prometheus(prometheus))
}
