//! Works on a repository as it is: plain manifests, Helm charts and Kustomize overlays.
//!
//! ```text
//! paths ─discover→ loose files, charts, overlays ─render→ objects ─check→ findings at their source
//! wanted settings ─goal→ steps ─plain, chart or overlay→ a draft ─render again→ proof ─→ saved files
//! ```

mod chart;
pub(crate) mod check;
mod discover;
pub(crate) mod draft;
pub(crate) mod file;
pub(crate) mod find;
pub(crate) mod fix;
mod focus;
mod goal;
mod overlay;
mod patch;
mod plain;
mod policy;
mod proof;
mod renderer;
mod rendering;
mod source;
mod tree;
mod yaml;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use health::view::report::Unread;
use rayon::prelude::*;

use self::chart::Chart;
use self::discover::Discovery;
pub(crate) use self::draft::WriteError;
use self::file::{real, shown};
pub(crate) use self::goal::Wanted;
use self::overlay::Overlay;
pub(crate) use self::policy::Policy;
pub(crate) use self::source::Source;
use crate::manifest::{self, Found};

/// A renderer spends much of its time starting, so more of them run than there are cores.
const MIN_RENDERERS: usize = 4;
pub(crate) const DEFAULT_TIME_LIMIT_SECONDS: u64 = 60;

/// What the command line says about a repository.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) policy: Policy,
    /// Only objects in these namespaces are read. An empty list means all.
    pub(crate) namespaces: Vec<String>,
    /// The namespace of an object that names none.
    pub(crate) namespace: Option<String>,
    pub(crate) values: Vec<PathBuf>,
    pub(crate) release: Option<String>,
    pub(crate) time_limit: Duration,
}

pub struct Repository {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) options: Options,
    sources: Vec<Source>,
    found: Discovery,
}

impl Default for Options {
    fn default() -> Self {
        let time_limit = Duration::from_secs(DEFAULT_TIME_LIMIT_SECONDS);
        Options {
            policy: Policy::default(),
            namespaces: Vec::new(),
            namespace: None,
            values: Vec::new(),
            release: None,
            time_limit,
        }
    }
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
        let namespace = options.namespace.as_deref().unwrap_or("default");
        let time_limit = options.time_limit;
        let mut sources = Vec::new();
        for folder in &found.charts {
            let chart = Chart {
                folder: folder.clone(),
                values: options.values.clone(),
                release: options.release.clone(),
                namespace: namespace.to_owned(),
                time_limit,
            };
            let mut listed = Vec::from_iter(options.policy.charts.iter().filter(|listed| listed.folder == *folder));
            // A flag picks one of the policy's entries, and takes the place of those that it does not match.
            let values = Vec::from_iter(options.values.iter().map(|file| real(file)));
            listed.retain(|listed| values.is_empty() || listed.values == values);
            if listed.iter().any(|listed| listed.name == options.release) && options.release.is_some() {
                listed.retain(|listed| listed.name == options.release);
            }
            sources.extend(listed.iter().map(|listed| {
                Source::Chart(Chart {
                    values: listed.values.clone(),
                    release: chart.release.clone().or(listed.name.clone()),
                    namespace: listed.namespace.clone().unwrap_or(chart.namespace.clone()),
                    ..chart.clone()
                })
            }));
            sources.extend(listed.is_empty().then_some(Source::Chart(chart)));
        }
        let overlay =
            |folder: &PathBuf| Overlay { folder: folder.clone(), namespace: namespace.to_owned(), time_limit };
        sources.extend(found.overlays.iter().map(overlay).map(Source::Overlay));
        let values = options.policy.charts.iter().flat_map(|listed| &listed.values).chain(&options.values);
        found.claimed.extend(values.map(|file| real(file)));
        Ok(Repository { paths: paths.to_vec(), options, sources, found })
    }

    /// Reads the files that belong to no chart or overlay.
    pub(crate) fn read_loose(&self, take: &mut dyn FnMut(&str, Found)) {
        let is_left_out = |path: &Path| self.found.claimed.contains(path) || self.options.policy.excludes(path);
        manifest::read_paths(&self.paths, &self.options.namespaces, &is_left_out, &mut |file, found| {
            let is_below = |folders: &std::collections::BTreeSet<PathBuf>| {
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

    /// Renders the charts and the overlays side by side, and passes each result to `use_text` on its own thread.
    pub(crate) fn render_each<T: Send>(
        &self,
        use_text: impl Fn(&Source, Result<String, Unread>) -> T + Sync,
    ) -> Vec<T> {
        let render = |source| use_text(source, source.render());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).max(MIN_RENDERERS);
        let pool = (self.sources.len() > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        match pool {
            Some(Ok(pool)) => pool.install(|| self.sources.par_iter().with_max_len(1).map(render).collect()),
            _ => self.sources.iter().map(render).collect(),
        }
    }
}
