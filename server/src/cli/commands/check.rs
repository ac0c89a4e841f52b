//! `probescope check` runs the rules on files or on the cluster.

use std::io::{BufWriter, ErrorKind, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::AutoStream;
use anyhow::Result;
use clap::{Args, ValueEnum};
use health::rules::Severity;
use health::view::fleet::Query;
use health::view::report::Report;

use super::reach::{self, DefaultNamespaces};
use crate::cli::Cli;
use crate::clock::now;
use crate::export::{Format, inert};
use crate::manifest::check::check_paths;
use crate::service;

#[derive(Debug, Args)]
pub struct Check {
    /// Files and folders of YAML or JSON, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The form of the output
    #[arg(short, long, env = "PROBESCOPE_OUTPUT", default_value = "text")]
    output: Format,

    /// Exit with 1 on a finding of this severity or worse
    #[arg(long, env = "PROBESCOPE_FAIL_ON", default_value = "error")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

impl Check {
    pub(crate) async fn run(&self, cli: &Cli) -> Result<ExitCode> {
        let paths = if self.paths.is_empty() { &cli.from } else { &self.paths };
        let report = if paths.is_empty() {
            let authorized = reach::open(cli, DefaultNamespaces::All).await?;
            reach::synced(&authorized).await?;
            service::report::build(&authorized, &Query::default())
        } else {
            check_paths(paths, &cli.namespaces(), &cli.required(), now())
        };
        // A broken pipe is ignored, so that the exit code still reports the findings.
        self.print(&report).or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
        report.unread.iter().for_each(|unread| eprintln!("{}", inert(&unread.describe())));
        if report.workloads.is_empty() && report.unread.is_empty() {
            eprintln!("probescope: no workload was found ({}).", inert(&report.scope.describe()));
        }
        Ok(self.exit_code(&report))
    }

    fn print(&self, report: &Report) -> std::io::Result<()> {
        let mut out = BufWriter::new(stdout().lock());
        if self.output == Format::Text {
            let mut text = Vec::new();
            self.output.write(report, &mut text)?;
            let mut shown = AutoStream::new(Vec::new(), AutoStream::choice(&stdout()));
            shown.write_all(&text)?;
            out.write_all(&shown.into_inner())?;
        } else {
            self.output.write(report, &mut out)?;
        }
        out.flush()
    }

    /// Returns the exit code. An unreadable file always gives 2. An unreadable part of a cluster gives 2 only if no
    /// workload was read, so that a user with narrow rights can check what they may read.
    fn exit_code(&self, report: &Report) -> ExitCode {
        let least = match self.fail_on {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        };
        if !report.unread.is_empty() && (report.cluster.is_none() || report.workloads.is_empty()) {
            ExitCode::from(2)
        } else {
            ExitCode::from(u8::from(least.is_some() && report.worst() >= least))
        }
    }
}
