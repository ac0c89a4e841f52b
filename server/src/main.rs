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
    set_up_heap();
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

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the allocator can be set up only through C")]
fn set_up_heap() {
    let options = [
        // glibc gives each thread its own heap, and memory that is freed in one heap is of no use to another. Any
        // thread can replace a row or a pod, so every heap would grow towards the size of the whole index.
        (libc::M_ARENA_MAX, 1),
        // Large blocks stay out of the heap. Before 2.38, glibc often cannot reuse an aligned block that was freed
        // there, so each compressed response could leave 300 kB behind.
        (libc::M_MMAP_THRESHOLD, 128 << 10),
        // Merging freed blocks at once is quicker in a heap with as many gaps as this one.
        (libc::M_MXFAST, 0),
        // With the default, the top of the heap would be given back and taken again for each page.
        (libc::M_TRIM_THRESHOLD, 1 << 20),
    ];
    for (option, value) in options {
        // SAFETY: No other thread has been started yet.
        unsafe { libc::mallopt(option, value) };
    }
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
