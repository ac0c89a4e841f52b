use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};
use probescope::cli::Cli;
use probescope::telemetry::logging::LogFormat;

/// Without this timeout, a blocking task such as a stalled DNS lookup could delay the exit indefinitely.
const RUNTIME_SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    share_one_heap();
    tidy_no_proxy();
    let name = name_as_typed();
    let cli = Cli::from_arg_matches(&Cli::command().bin_name(name).get_matches()).unwrap_or_else(|error| error.exit());
    let log_format = cli.log_format;
    run(cli).unwrap_or_else(|error| {
        match log_format {
            LogFormat::Text => eprintln!("{name}: {error:#}"),
            LogFormat::Json => tracing::error!("{error:#}"),
        }
        ExitCode::from(2)
    })
}

/// glibc gives each thread its own heap, and memory that is freed in one heap is of no use to another. Any thread can
/// replace a row or a pod, so every heap would grow towards the size of the whole index.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the allocator can be set up only through C")]
fn share_one_heap() {
    // SAFETY: No other thread has been started yet.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

#[expect(unsafe_code, reason = "kube reads NO_PROXY only from the environment")]
fn tidy_no_proxy() {
    for name in ["NO_PROXY", "no_proxy"] {
        if let Ok(list) = std::env::var(name) {
            // SAFETY: No other thread has been started yet.
            unsafe { std::env::set_var(name, probescope::cluster::usable_no_proxy(&list)) };
        }
    }
}

fn run(cli: Cli) -> Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(probescope::cli::run(cli));
    runtime.shutdown_timeout(RUNTIME_SHUTDOWN_TIMEOUT);
    result
}

/// Returns the command name to show. For `kubectl probescope`, kubectl runs the program named `kubectl-probescope`.
fn name_as_typed() -> &'static str {
    let program = std::env::args_os().next().unwrap_or_default();
    let is_plugin = Path::new(&program).file_stem().is_some_and(|name| name == "kubectl-probescope");
    if is_plugin { "kubectl probescope" } else { "probescope" }
}
