//! Writes the log to standard error.

use std::io::{IsTerminal, stderr};

use clap::ValueEnum;
use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    /// One object on each line
    Json,
}

/// Starts logging. If `RUST_LOG` is set, it overrides `level`.
pub(crate) fn start(level: &str, format: LogFormat) {
    let wanted = std::env::var("RUST_LOG").unwrap_or_else(|_| level.to_owned());
    // kube's log is turned off. It prints response bodies that it cannot parse, including their env values.
    let filter = EnvFilter::new(format!("{wanted},kube_client=off"));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    match format {
        LogFormat::Text => log.with_ansi(stderr().is_terminal()).init(),
        LogFormat::Json => {
            log.json().flatten_event(true).init();
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
    }
}
