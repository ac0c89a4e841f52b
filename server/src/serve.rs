//! Serves the dashboard until it is told to stop.

use std::io::{IsTerminal, stdout};
use std::net::SocketAddr;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::cli::Cli;
use crate::{connect, http};

pub async fn run(cli: Cli) -> Result<()> {
    cli.check_exposure()?;
    let sign_in = cli.sign_in.settle(cli.auth)?;
    let listener = TcpListener::bind(cli.listen)
        .await
        .with_context(|| format!("cannot listen on {}; choose another address with --listen", cli.listen))?;
    let url = format!("http://{}{}", listener.local_addr()?, cli.base_path);
    let clusters = connect(&cli).await?;
    println!("probescope is serving {} at {url}", clusters.names().join(", "));
    if !cli.no_browser && stdout().is_terminal() && cli.listen.ip().is_loopback() {
        // Without a browser, the line above is enough.
        _ = open::that_detached(&url);
    }
    let stopping = CancellationToken::new();
    let options =
        http::Options { allowed_hosts: cli.allow_host, base_path: cli.base_path, stopping: stopping.clone(), sign_in };
    let router = http::router_with(clusters, options).into_make_service_with_connect_info::<SocketAddr>();
    let stop = async move {
        stop_requested().await;
        stopping.cancel();
    };
    Ok(axum::serve(listener, router).with_graceful_shutdown(stop).await?)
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
