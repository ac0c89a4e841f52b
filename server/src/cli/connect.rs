//! Starts a backend for each cluster that the command line names.

use std::sync::Arc;

use anyhow::{Context, Result};
use health::ClusterFlags;

use crate::cli::Cli;
use crate::cluster::kubernetes::{Kubeconfig, Kubernetes};
use crate::cluster::{self, demo};
use crate::counters;
use crate::counters::throttling::{FromKubelets, ThrottlingSource};
use crate::index::store::Store;
use crate::repository::{PolicyFile, Repository};
use crate::service::{Backend, BackendOptions, Backends};

/// Starts the backends. The returned flag is true if the backend is the demo.
pub(super) async fn connect(cli: &Cli) -> Result<(Backends, bool)> {
    let is_stand_in = cli.demo || !cli.from.is_empty();
    let found =
        if is_stand_in { Vec::new() } else { Kubeconfig::find_each(cli.kubeconfig.clone(), &cli.contexts).await? };
    let is_demo = found.is_empty() && cli.from.is_empty();
    let backends = match found.is_empty() {
        true => stand_ins(cli)?,
        false => found.into_iter().map(|kubeconfig| open(cli, kubeconfig, &cli.namespaces())).collect::<Result<_>>()?,
    };
    let mut backends = backends.into_iter();
    Ok((Backends::new(backends.next().context("no workload was found")?, backends.collect()), is_demo))
}

pub(super) fn open(cli: &Cli, kubeconfig: Kubeconfig, namespaces: &[String]) -> Result<Arc<Backend>> {
    let policy = cli.policy(&[])?;
    let prometheus = cli.prometheus_of(kubeconfig.name())?;
    let routes = cli.probe_metrics.routes(kubeconfig.is_in_cluster(), !cli.kubelet_insecure_tls);
    let mut cluster_flags = kubeconfig.cluster_flags();
    // The server's kubeconfig does not exist on a visitor's machine.
    cluster_flags.kubeconfig.take_if(|_| cli.signs_in());
    let (cluster, store) = Kubernetes::start(kubeconfig, namespaces);
    store.update(|index| index.cluster_flags = cluster_flags);
    let throttling: Arc<dyn ThrottlingSource> =
        match prometheus.clone().filter(|_| cli.probe_metrics.prefers_prometheus()) {
            Some(prometheus) => {
                counters::from_prometheus::start(prometheus.clone(), store.clone());
                prometheus
            }
            None => {
                let allowed = counters::start(cluster.clone(), store.clone(), routes);
                Arc::new(FromKubelets::new(cluster.clone(), allowed))
            }
        };
    let options = BackendOptions { prometheus, throttling: Some(throttling), ..options_of(cli) };
    Ok(backend(&policy, cluster, store, options))
}

/// Starts a backend for each part of the files of `--from`, or else for the demo.
pub(super) fn stand_ins(cli: &Cli) -> Result<Vec<Arc<Backend>>> {
    let options = cli.repository_options(&cli.from)?;
    let policy = options.policy.clone();
    if !cli.from.is_empty() {
        policy.misnamed.iter().for_each(|notice| eprintln!("probescope: {notice}"));
        let parts = cluster::files::Files::start(&Repository::open(&cli.from, options)?)?.into_iter();
        return Ok(parts.map(|(cluster, store)| backend(&policy, cluster, store, options_of(cli))).collect());
    }
    if !cli.demo {
        eprintln!("No kubeconfig was found, so this is the demo. Its pods are simulated.");
    }
    let (cluster, store) = demo::Demo::start(&options.namespaces)?;
    // No such context exists, so a copied command cannot reach a real cluster by accident.
    store.update(|index| index.cluster_flags = ClusterFlags::of_context("probescope-demo"));
    counters::start(cluster.clone(), store.clone(), cli.probe_metrics.routes(false, true));
    // The logs of the demo are made up, so everyone may see them.
    Ok(vec![backend(&policy, cluster, store, BackendOptions { hides_logs: false, ..options_of(cli) })])
}

fn backend(
    policy: &PolicyFile,
    cluster: Arc<dyn cluster::Cluster>,
    store: Store,
    options: BackendOptions,
) -> Arc<Backend> {
    store.update(|index| index.add_policy(&policy.rules));
    while store.settle() {}
    Backend::new(cluster, store, options)
}

fn options_of(cli: &Cli) -> BackendOptions {
    BackendOptions {
        read_only: cli.is_read_only(),
        allow_exec: cli.allow_exec,
        workload_metrics: cli.workload_metrics,
        groups: cli.group_policy(),
        hides_logs: cli.is_open_to_strangers(),
        ..BackendOptions::default()
    }
}
