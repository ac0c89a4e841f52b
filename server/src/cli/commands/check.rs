//! `probescope check` runs the rules on files or on the cluster.

use std::io::{BufWriter, ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::AutoStream;
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use health::rules::{Policy, Severity};
use health::view::fleet::Query;
use health::view::report::{Earlier, Report, Unread};

use super::chart_flags::ChartFlags;
use super::reach::{self, DefaultNamespaces};
use crate::cli::Cli;
use crate::clock::now;
use crate::report_formats::{Format, inert};
use crate::repository::check::Checked;
use crate::repository::fix::{Outcome, fix};
use crate::repository::{Repository, WriteError};
use crate::service;

const MAX_BASELINE_BYTES: u64 = 1 << 30;

#[derive(Debug, Args)]
pub struct Check {
    /// Manifests, charts, overlays and folders of them, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The form of the output
    #[arg(short, long, env = "PROBESCOPE_OUTPUT", default_value = "text")]
    output: Format,

    /// Exit with 1 on a finding of this severity or worse
    #[arg(long, env = "PROBESCOPE_FAIL_ON", default_value = "error")]
    fail_on: FailOn,

    #[command(flatten)]
    chart: ChartFlags,

    /// First write the fix of each finding that has one into its manifest, values file or overlay
    #[arg(long)]
    fix: bool,

    /// An earlier report from -o json, or a snapshot, to compare with. Only findings that it does not have can fail the check
    #[arg(long, env = "PROBESCOPE_BASELINE", value_name = "FILE")]
    baseline: Option<PathBuf>,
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
        let are_files = !paths.is_empty() && paths.iter().all(|path| path.as_os_str() != "-");
        ensure!(!self.fix || are_files, "--fix changes files, so it needs the paths of files or folders");
        ensure!(!self.fix || !cli.read_only, "--fix changes files, which --read-only forbids");
        let options = self.chart.add_to(cli.repository_options(paths)?);
        let policy = &options.policy;
        let baseline = self.baseline.as_deref().map(|path| read_baseline(path, paths, &policy.rules)).transpose()?;
        let open = || Repository::open(paths, options.clone());
        let mut report = match paths.is_empty() {
            true => service::report::build(&reach::read(cli, DefaultNamespaces::All).await?, &Query::default()),
            false if self.fix => fix(&open, now(), &mut tell)?.into_report(),
            false => Checked::of(&open()?, now()).into_report(),
        };
        let is_filtered_out =
            self.paths.is_empty() && !cli.from.is_empty() && report.workloads.is_empty() && report.unread.is_empty();
        if let Some(namespace) = cli.namespaces().first().filter(|_| is_filtered_out) {
            bail!("the files have no workload in the namespace {namespace}");
        }
        baseline.inspect(|baseline| report.compare_with(baseline));
        report.list_shared_once();
        // A pre-commit hook names the files that have changed. They need not hold a workload, or match a waiver.
        let is_broad = paths.is_empty() || paths.iter().any(|path| path.is_dir());
        report.notices = [policy.misnamed.clone(), policy.idle_waivers(&report, is_broad)].concat();
        // A broken pipe is ignored, so that the exit code still reports the findings.
        self.print(&report).or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
        let lines = report.unread.iter().map(Unread::describe).chain(report.notices.clone());
        lines.for_each(|line| eprintln!("{}", inert(&line)));
        if report.workloads.is_empty() && report.unread.iter().all(|unread| unread.elsewhere) {
            eprintln!("probescope: no workload was found ({}).", inert(&report.scope.describe()));
        }
        // An unreadable part of a cluster is no failure, so that a user with narrow rights can check what they may read.
        let has_fault = !paths.is_empty() && report.unread.iter().any(|unread| !unread.elsewhere);
        let should_have_workloads = is_broad || (!are_files && !report.unread.is_empty());
        let is_unchecked = has_fault || (report.workloads.is_empty() && should_have_workloads);
        Ok(ExitCode::from(if is_unchecked { 2 } else { u8::from(self.fails(&report)) }))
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

    fn fails(&self, report: &Report) -> bool {
        let least = match self.fail_on {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        };
        least.is_some() && report.worst() >= least
    }
}

fn read_baseline(path: &Path, checked: &[PathBuf], policy: &Policy) -> Result<Earlier> {
    let read = || {
        let size = std::fs::metadata(path)?.len();
        ensure!(size <= MAX_BASELINE_BYTES, "it is larger than the limit of {} MiB", MAX_BASELINE_BYTES >> 20);
        let bytes = std::fs::read(path)?;
        match checked {
            [] => service::baseline::for_cluster(&bytes, &Query::default(), policy),
            _ => service::baseline::for_files(&bytes, policy),
        }
    };
    let inert_error = |error: anyhow::Error| anyhow!(inert(&format!("{error:#}")));
    read().map_err(inert_error).with_context(|| format!("cannot compare with {}", path.display()))
}

/// Reports on standard error, so that standard output holds only the report.
fn tell(Outcome { workload, rule, result }: Outcome) {
    let text = match result {
        Ok(files) if files.is_empty() => return,
        Ok(files) => format!("Fixed {rule} of {workload} in {}.", files.join(" and ")),
        Err(WriteError::NoPlace(reason)) => format!("Did not fix {rule} of {workload}.\n{reason}\n"),
        Err(WriteError::Failed(error)) => format!("Did not fix {rule} of {workload}: {error}."),
    };
    text.split('\n').for_each(|line| eprintln!("{}", inert(line)));
}
