//! Starts a backend for each cluster that the command line names.

use std::sync::Arc;

use anyhow::Result;

use crate::cli::Cli;
use crate::cluster::kubernetes::{Kubeconfig, Kubernetes};
use crate::cluster::{self, demo};
use crate::counters;
use crate::service::{Backend, BackendOptions, Backends};

/// Starts the backends. The returned flag is true if the backend is the demo.
pub(super) async fn connect(cli: &Cli) -> Result<(Backends, bool)> {
    let is_stand_in = cli.demo || !cli.from.is_empty();
    let found =
        if is_stand_in { Vec::new() } else { Kubeconfig::find_each(cli.kubeconfig.clone(), &cli.contexts).await? };
    let is_demo = found.is_empty() && cli.from.is_empty();
    let start = |kubeconfig| open(cli, kubeconfig, &cli.namespaces());
    let mut found = found.into_iter();
    Ok((Backends::new(start(found.next())?, found.map(Some).map(start).collect::<Result<_>>()?), is_demo))
}

/// Starts one backend. Without a kubeconfig, it uses the files of `--from`, or else the demo.
pub(super) fn open(cli: &Cli, kubeconfig: Option<Kubeconfig>, namespaces: &[String]) -> Result<Arc<Backend>> {
    let prometheus = kubeconfig.as_ref().map(|kubeconfig| cli.prometheus_of(kubeconfig.name())).transpose()?.flatten();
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
    let options = BackendOptions {
        read_only: cli.is_read_only(),
        allow_exec: cli.allow_exec,
        groups: cli.group_policy(),
        prometheus,
    };
    Ok(Backend::new(cluster, store, options))
}
