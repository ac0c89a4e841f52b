use std::process::ExitCode;

use clap::Parser;
use probescope::cli::Cli;

#[tokio::main]
async fn main() -> ExitCode {
    match probescope::run(Cli::parse()).await {
        Ok(code) => code,
        Err(error) => {
            eprintln!("probescope: {error:#}");
            ExitCode::from(2)
        }
    }
}
