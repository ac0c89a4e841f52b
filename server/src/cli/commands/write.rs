//! `probescope write` makes a manifest, a chart or an overlay give a workload's settings.

use std::io::{Read, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use health::Workload;
use health::patch::WriteTarget;
use health::view::report::describe_changes;

use super::chart_flags::ChartFlags;
use super::target::Target;
use super::{print, reach};
use crate::cli::Cli;
use crate::report_formats::inert;
use crate::repository::draft::Draft;
use crate::repository::file::{save, shown};
use crate::repository::find::{Place, Request};
use crate::repository::{Options, Repository, Wanted, WriteError};
use crate::service::patches;

const MAX_CHANGES_BYTES: u64 = 16 << 20;

#[derive(Debug, Args)]
pub struct Write {
    /// The workload, by its name in the cluster, such as deploy/cart
    #[arg(value_name = "[KIND/]NAME", value_parser = Target::parse)]
    target: Target,

    /// The manifest, chart or overlay that gives the workload, or a folder that holds it
    #[arg(long, value_name = "PATH")]
    to: PathBuf,

    #[command(flatten)]
    chart: ChartFlags,

    /// The body of an edit as JSON, or - for standard input [default: the settings that the cluster has now]
    #[arg(long, value_name = "JSON")]
    changes: Option<String>,

    /// Write even if that changes other environments that are rendered from the same file
    #[arg(long)]
    shared: bool,

    /// Print the diff, and change no file
    #[arg(long)]
    dry_run: bool,
}

impl Write {
    pub(crate) async fn run(&self, cli: &Cli) -> Result<ExitCode> {
        ensure!(
            !cli.read_only || self.dry_run,
            "write changes files, which --read-only forbids. To see the change, pass --dry-run"
        );
        let (text, code) = match self.perform(cli).await {
            Ok(text) => (text, 0),
            Err(WriteError::NoPlace(reason)) => (format!("{reason}\n\nNothing was written.\n"), 1),
            Err(WriteError::Failed(error)) => return Err(anyhow!(inert(&error))),
        };
        print(&String::from_iter(text.lines().map(|line| inert(line) + "\n"))).map(|()| ExitCode::from(code))
    }

    async fn perform(&self, cli: &Cli) -> Result<String, WriteError> {
        let mut notes = Vec::new();
        let (repository, place, wanted) = match &self.changes {
            Some(text) => {
                let wanted = read_changes(text)?;
                let namespaces = cli.namespaces();
                if namespaces.len() > 1 {
                    return Err(
                        anyhow!("write takes one namespace, but {} were named", namespaces.join(" and ")).into()
                    );
                }
                let request = Request {
                    kind: self.target.kind,
                    name: &self.target.name,
                    namespace: namespaces.first().map(String::as_str),
                };
                let (repository, place) = self.find(cli, &request, None)?;
                (repository, place, wanted)
            }
            None => {
                let (live, WriteTarget { key, helm_release }) = self.read_cluster(cli).await?;
                let (repository, place) = self.find(
                    cli,
                    &Request { kind: Some(key.kind), name: &key.name, namespace: Some(&key.namespace) },
                    helm_release,
                )?;
                let (wanted, absent) = place.settings_of(&live);
                if absent.len() == live.template.containers.len() {
                    return Err(WriteError::NoPlace(format!(
                        "{} has no container named {}.",
                        place.describe(),
                        absent.join(" or ")
                    )));
                }
                notes.extend(
                    absent
                        .iter()
                        .map(|name| format!("The container {name} is only in the cluster, so it was left out.")),
                );
                (repository, place, wanted)
            }
        };
        let draft = place.draft(&repository, &wanted)?;
        notes.extend(
            draft
                .variables
                .iter()
                .map(|name| format!("The {name} was left as it is, because the source has a variable there.")),
        );
        if !draft.also_changes.is_empty() {
            notes.push(format!("The same change reaches: {}.", draft.also_changes.join(", ")));
        }
        if wanted.changes.iter().any(|change| change.to.to_string().contains(health::redact::MASK)) {
            notes.push(
                "A hidden credential was left as the source has it. If it has changed, change it there too.".to_owned(),
            );
        }
        if !self.dry_run {
            save(&draft.files)?;
        }
        let is_named = place.workload().origin.as_ref().is_some_and(|origin| origin.rename.is_some());
        notes.extend(
            (is_named && !draft.files.is_empty())
                .then(|| "Give the Revision a new name too, or Knative refuses the change.".to_owned()),
        );
        Ok(self.describe(&place, &draft) + &String::from_iter(notes.iter().map(|note| format!("{note}\n"))))
    }

    async fn read_cluster(&self, cli: &Cli) -> Result<(Workload, WriteTarget)> {
        let (authorized, key) = reach::workload(cli, &self.target).await?;
        Ok(patches::deployed(&authorized, &key).await?)
    }

    fn find(&self, cli: &Cli, request: &Request<'_>, release: Option<String>) -> Result<(Repository, Place)> {
        ensure!(self.to.exists(), "there is no file or folder {}", self.to.display());
        let paths = [self.to.clone()];
        let options = self.chart.add_to(cli.repository_options(&paths)?);
        let namespace = request.namespace.map(str::to_owned).or(options.namespace.clone());
        let release = options.release.clone().or(release);
        options.policy.misnamed.iter().for_each(|notice| eprintln!("{}", inert(notice)));
        let options = Options { namespaces: Vec::new(), namespace, release, may_share: self.shared, ..options };
        let repository = Repository::open(&paths, options)?;
        request.find(&repository).map(|place| (repository, place))
    }

    fn describe(&self, place: &Place, draft: &Draft) -> String {
        let key = &place.workload().key;
        let workload = format!("{}/{}", key.kind.slug(), key.name);
        if draft.files.is_empty() {
            return format!("{} already gives {workload} these settings. Nothing was changed.\n", place.describe());
        }
        let steps = describe_changes(&Vec::from_iter(draft.changes.iter().map(|change| change.redacted())), None);
        let steps = String::from_iter(steps.iter().map(|step| format!("  {step}\n")));
        let files = Vec::from_iter(draft.files.iter().map(|file| shown(&file.path))).join(" and ");
        let result = if self.dry_run {
            format!("Nothing was written. With this change to {files}")
        } else {
            format!("Wrote {files}. With that")
        };
        format!("{}\n{result}, {workload} gets these changes and no others:\n{steps}", draft.diff())
    }
}

fn read_changes(text: &str) -> Result<Wanted> {
    let mut piped = String::new();
    if text == "-" {
        stdin().take(MAX_CHANGES_BYTES).read_to_string(&mut piped).context("cannot read standard input")?;
    }
    let json = if text == "-" { piped.trim_start_matches('\u{feff}') } else { text };
    let expected = r#"--changes must be the body of an edit, such as {"changes": [{"container": …, "field": …, "from": …, "to": …}]}"#;
    serde_json::from_str(json).map_err(|error| anyhow!("{expected}: {}", health::redact::text(&error.to_string())))
}
