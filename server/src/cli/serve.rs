//! Serves the dashboard until it is told to stop.

use std::io::{IsTerminal, stdout};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::cli::connect::connect;
use crate::cli::shutdown::{self, Signals};
use crate::cli::{Auth, Cli};
use crate::http;
use crate::http::sign_in::{Guard, OwnerToken};
use crate::telemetry::logging::LogFormat;

pub(crate) async fn run(cli: Cli) -> Result<()> {
    cli.check_exposure()?;
    let mut sign_in = cli.sign_in.settle(cli.auth, &cli.base_path)?;
    let listener = listen(cli.listen, "--listen").await?;
    let ops_listener = match cli.ops_listen {
        Some(address) => Some(listen(address, "--ops-listen").await?),
        None => None,
    };
    let watch = (!cli.from.is_empty()).then(|| shutdown::remove_drafts_on_signal(false)).transpose()?;
    let (backends, is_demo) = connect(&cli).await?;
    backends.read_ahead();
    sign_in.guard = guard(cli.auth, is_demo, listener.local_addr()?)?;
    let mut signals = Signals::listen()?;
    drop(watch);

    let url = format!("http://{}{}", listener.local_addr()?, cli.base_path);
    let token = if let Guard::Token(token) = &sign_in.guard { Some(token) } else { None };
    let printed = token.map_or_else(|| url.clone(), |token| token.lasting_address(&url));
    announce(&cli, &format!("probescope is serving {} at {printed}", backends.names().join(", ")));
    if !cli.no_browser && stdout().is_terminal() && cli.listen.ip().is_loopback() {
        // An error is ignored, because the URL has already been printed.
        _ = open::that_detached(token.map_or_else(|| url.clone(), |token| token.one_time_address(&url)));
    }
    if let Some(listener) = ops_listener {
        announce(&cli, &format!("Its probes and metrics are at http://{}", listener.local_addr()?));
        // This server is never stopped, so that the metrics of the last requests and edits can still be scraped.
        spawn_server(listener, http::operations::router(backends.clone(), &cli.allow_host), CancellationToken::new());
    }
    let stopping = CancellationToken::new();
    let options =
        http::Options { allowed_hosts: cli.allow_host, base_path: cli.base_path, stopping: stopping.clone(), sign_in };
    let requests = spawn_server(listener, http::router(backends, options), stopping.clone());

    signals.next().await;
    stopping.cancel();
    tokio::select! {
        () = shutdown::drain(requests) => {}
        _ = signals.next() => tracing::warn!("stopping at once, on a second signal"),
    }
    Ok(())
}

fn guard(auth: Option<Auth>, is_demo: bool, listener: SocketAddr) -> Result<Guard> {
    Ok(match auth {
        Some(Auth::None | Auth::Proxy | Auth::Oidc) => Guard::None,
        None if is_demo => Guard::None,
        // Only Linux can tell which user is at the other end of a connection.
        #[cfg(target_os = "linux")]
        None => Guard::SameUser(listener),
        _ => {
            let chosen = std::env::var("PROBESCOPE_TOKEN").ok().map(|text| text.trim().to_owned());
            Guard::Token(Arc::new(OwnerToken::new(chosen.filter(|text| !text.is_empty()), listener.port())?))
        }
    })
}

async fn listen(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    let bound = TcpListener::bind(address).await;
    bound.with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
}

/// Spawns a server. Its task ends once `stopping` is cancelled and the running requests have been answered.
fn spawn_server(listener: TcpListener, router: Router, stopping: CancellationToken) -> JoinHandle<()> {
    tokio::spawn(http::serve(listener, router, stopping.cancelled_owned()))
}

/// Prints a message, or logs it if the log is JSON. A container's log mixes stdout and stderr, so a plain line would
/// break the JSON.
fn announce(cli: &Cli, message: &str) {
    match cli.log_format {
        LogFormat::Text => println!("{message}"),
        LogFormat::Json => tracing::info!("{message}"),
    }
}
