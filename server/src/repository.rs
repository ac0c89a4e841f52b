//! Works on a repository as it is: plain manifests, Helm charts, Kustomize overlays, and what Flux and Argo CD deploy.
//!
//! ```text
//! paths ─discover→ loose files, charts, overlays ─plan→ sources ─render→ objects ─check→ findings at their source
//! wanted settings ─goal→ steps ─plain, chart or overlay→ a draft ─render again→ proof ─safeguards→ saved files
//! ```

mod chart;
pub(crate) mod check;
mod checkout;
mod conflict;
mod deployer;
mod discover;
pub(crate) mod draft;
pub(crate) mod file;
pub(crate) mod find;
pub(crate) mod fix;
mod focus;
mod goal;
mod neighbours;
mod overlay;
mod patch;
mod plain;
mod plan;
mod policy;
mod proof;
mod protect;
mod renderer;
mod rendering;
pub(crate) mod scratch;
mod source;
mod yaml;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub(crate) use self::chart::Capabilities;
use self::checkout::Checkout;
use self::deployer::{Deployer, Resolver};
use self::discover::Discovery;
pub(crate) use self::draft::WriteError;
use self::file::{real, shown};
pub(crate) use self::goal::Wanted;
use self::plan::{Depth, Plan};
pub(crate) use self::policy::PolicyFile;
pub(crate) use self::renderer::{DEFAULT_TIME_LIMIT_SECONDS, Renderers};
use self::source::{Renderings, Source};
use crate::manifest::{self, Found};

/// What the command line says about a repository.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) policy: PolicyFile,
    /// Only objects in these namespaces are read. An empty list means all.
    pub(crate) namespaces: Vec<String>,
    /// The namespace of an object that names none.
    pub(crate) namespace: Option<String>,
    pub(crate) values: Vec<PathBuf>,
    pub(crate) release: Option<String>,
    pub(crate) capabilities: Capabilities,
    pub(crate) renderers: Renderers,
    /// Whether a kustomization that no deployer builds may use files outside its folder too.
    pub(crate) builds_as_flux: bool,
    /// Whether a write may change other environments too.
    pub(crate) may_share: bool,
    /// What has been rendered so far. Each copy of the options has the same.
    pub(crate) renderings: Renderings,
}

pub struct Repository {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) options: Options,
    found: Discovery,
    checkout: Checkout,
    /// The deployers, as their files have them, that build a folder under the paths.
    builders: Vec<Source>,
}

impl Repository {
    pub fn open(paths: &[PathBuf], options: Options) -> Result<Repository> {
        let mut found = Discovery::under(paths, &options.policy);
        for file in &options.values {
            ensure!(
                file.is_file(),
                "there is no values file {}. The path is relative to the working folder",
                shown(file)
            );
            ensure!(!found.charts.is_empty(), "--values is for a Helm chart, but no Chart.yaml was found");
        }
        let values = options.policy.charts.iter().flat_map(|listed| &listed.values).chain(&options.values);
        found.claimed.extend(values.map(|file| real(file)));
        let checkout = Checkout::around(paths, &options.policy);
        let mut repository = Repository { paths: paths.to_vec(), options, found, checkout, builders: Vec::new() };
        // A plain file that is named alone is read as it is.
        if paths.iter().any(|path| path.is_dir()) || !repository.found.overlays.is_empty() {
            repository.builders = plan::builders(&repository);
            let built = repository.builders.iter().flat_map(Source::files);
            repository.found.claimed.extend(Vec::from_iter(built));
        }
        Ok(repository)
    }

    /// Passes the objects of the loose files to `take`. Then it finds all that must be rendered, and renders it.
    pub(crate) fn read(&self, take: &mut dyn FnMut(&str, Found)) -> Plan {
        let mut others = Vec::new();
        self.read_loose(&mut |file, found| match found {
            Found::Other(node) => others.extend(deployer::is_needed(&node).then(|| (PathBuf::from(file), node))),
            _ => take(file, found),
        });
        Plan::new(self, &others, Depth::All)
    }

    /// Reads the files that belong to no chart or overlay.
    pub(crate) fn read_loose(&self, take: &mut dyn FnMut(&str, Found)) {
        let is_left_out = |path: &Path| self.found.claimed.contains(path) || self.options.policy.excludes(path);
        manifest::read_paths(&self.paths, &self.options.namespaces, &is_left_out, &mut |file, found| {
            let is_below = |folders: &BTreeSet<PathBuf>| {
                !folders.is_empty() && real(Path::new(file)).ancestors().any(|folder| folders.contains(folder))
            };
            match &found {
                // A kustomization often has patches beside it that are turned off.
                Found::Object(object) if object.is_partial() && is_below(&self.found.kustomized) => {}
                // A chart can hold more templates and data outside its `templates`.
                Found::Fault(_) if is_below(&self.found.charts) => {}
                _ => take(file, found),
            }
        });
    }

    /// Returns whether `folder` is at or below one of the paths.
    fn covers(&self, folder: &Path) -> bool {
        self.found.overlays.contains(folder) || self.paths.iter().any(|path| folder.starts_with(real(path)))
    }

    /// Returns the sources that a deployer gives. `siblings` are the objects beside it.
    fn sources_of(&self, deployer: Deployer, siblings: &[serde_json::Value]) -> deployer::Deployed {
        Resolver { repository: self, siblings }.sources(deployer)
    }
}
