//! Starts a backend for each cluster that the command line names.

use std::sync::Arc;

use anyhow::Result;

use crate::cli::Cli;
use crate::cluster::kubernetes::{Kubeconfig, Kubernetes};
use crate::cluster::{self, demo};
use crate::counters;
use crate::service::{Clusters, Service};

pub(super) async fn connect(cli: &Cli) -> Result<Clusters> {
    let is_stand_in = cli.demo || !cli.from.is_empty();
    let found =
        if is_stand_in { Vec::new() } else { Kubeconfig::find_each(cli.kubeconfig.clone(), &cli.contexts).await? };
    let start = |kubeconfig| Ok(Arc::new(open(cli, kubeconfig, &cli.namespaces())?.with_groups(cli.group_policy())));
    let mut found = found.into_iter();
    Ok(Clusters::new(start(found.next())?, found.map(Some).map(start).collect::<Result<_>>()?))
}

/// With no kubeconfig, the files of `--from` or else the demo.
pub(super) fn open(cli: &Cli, kubeconfig: Option<Kubeconfig>, namespaces: &[String]) -> Result<Service> {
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
