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
pub mod manifest;
pub mod service;
pub mod snapshot;
pub mod store;

use std::io::{IsTerminal, stderr, stdout};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use health::Time;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::cli::Cli;
use crate::cluster::kubernetes::{Kubeconfig, Kubernetes};
use crate::service::Service;

pub fn now() -> Time {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time(i64::try_from(since_epoch.as_secs()).unwrap_or(i64::MAX))
}

pub async fn run(cli: Cli) -> Result<ExitCode> {
    // A subcommand says what went wrong in its own output.
    start_logging(if cli.command.is_some() { "error" } else { "info" });
    match &cli.command {
        Some(command) => command.run(&cli).await,
        None => serve(cli).await.map(|()| ExitCode::SUCCESS),
    }
}

async fn serve(cli: Cli) -> Result<()> {
    cli.check_exposure()?;
    let listener = TcpListener::bind(cli.listen)
        .await
        .with_context(|| format!("cannot listen on {}; choose another address with --listen", cli.listen))?;
    let url = format!("http://{}{}", listener.local_addr()?, cli.base_path);
    let service = Arc::new(connect(&cli).await?);
    println!("probescope is serving {} at {url}", service.status().name);
    if !cli.no_browser && stdout().is_terminal() && cli.listen.ip().is_loopback() {
        // Without a browser, the line above is enough.
        _ = open::that_detached(&url);
    }
    let stopping = CancellationToken::new();
    let options = http::Options { allowed_hosts: cli.allow_host, base_path: cli.base_path, stopping: stopping.clone() };
    let router = http::router_with(service, options).into_make_service_with_connect_info::<SocketAddr>();
    let stop = async move {
        stop_requested().await;
        stopping.cancel();
    };
    Ok(axum::serve(listener, router).with_graceful_shutdown(stop).await?)
}

async fn connect(cli: &Cli) -> Result<Service> {
    let kubeconfig = if cli.demo || !cli.from.is_empty() {
        None
    } else {
        Kubeconfig::find(cli.kubeconfig.clone(), cli.context.clone()).await?
    };
    open(cli, kubeconfig, &cli.namespaces())
}

/// With no kubeconfig, the files of `--from` or else the demo.
fn open(cli: &Cli, kubeconfig: Option<Kubeconfig>, namespaces: &[String]) -> Result<Service> {
    let (cluster, store): (Arc<dyn cluster::Cluster>, _) = match kubeconfig {
        Some(kubeconfig) => {
            let routes = cli.probe_metrics.routes(kubeconfig.is_in_cluster(), !cli.kubelet_insecure_tls);
            let (cluster, store) = Kubernetes::start(kubeconfig, namespaces);
            counters::start(cluster.clone(), store.clone(), routes);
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
    Ok(Service::new(cluster, store, cli.is_read_only()).allowing_exec(cli.allow_exec))
}

fn start_logging(level: &str) {
    let wanted = std::env::var("RUST_LOG").unwrap_or_else(|_| level.to_owned());
    // kube logs whole response bodies when it cannot parse them, env values included.
    let filter = EnvFilter::new(format!("{wanted},kube_client=off"));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_ansi(stderr().is_terminal()).init();
}

async fn stop_requested() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    _ = tokio::signal::ctrl_c().await;
}
