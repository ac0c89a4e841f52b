//! Finds all that must be rendered. A rendering can hold deployers, which give more to render, so this goes in waves.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use health::view::report::Unread;
use rayon::prelude::*;
use serde_json::Value;

use super::Repository;
use super::chart::Chart;
use super::deployer::{self, Deployed, Deployer, Home};
use super::file::real;
use super::overlay::Overlay;
use super::rendering::Rendering;
use super::source::{Recipe, Source};
use crate::manifest::YamlNode;

/// A renderer spends much of its time starting, so more of them run than there are cores.
const MIN_RENDERERS: usize = 4;
/// A deployer can deploy itself with another name each time.
const MAX_NESTING: usize = 8;
const MAX_SOURCES: usize = 20_000;

pub(crate) struct Plan {
    pub(super) sources: Vec<Arc<Source>>,
    /// The deployers whose chart or folder is somewhere else.
    pub(crate) unrendered: Vec<Unread>,
}

/// How much is rendered at once. The rest is rendered when it is asked for.
#[derive(Clone, Copy)]
pub(super) enum Depth {
    All,
    /// Only the sources that may hold a deployer of these API groups.
    HoldersOf(&'static [&'static str]),
}

struct Planner<'a> {
    repository: &'a Repository,
    depth: Depth,
    plan: Plan,
    /// The fingerprints of the sources so far.
    seen: HashSet<String>,
    /// The folders that a deployer's source renders, as its own or as a base.
    used: HashSet<PathBuf>,
    /// How many deployers build each folder.
    builds: HashMap<PathBuf, usize>,
}

/// Returns the builds of folders under the paths, by the deployers as their files have them.
pub(super) fn builders(repository: &Repository) -> Vec<Source> {
    let objects = repository.checkout.objects();
    let siblings = Vec::from_iter(objects.iter().map(|(_, node)| node.value()));
    let builders = objects.iter().filter(|(_, node)| node.text_of("kind") != "HelmRelease");
    let deployers = builders.filter_map(|(file, node)| Deployer::in_file(file, node));
    let sources = deployers.flat_map(|deployer| repository.sources_of(deployer, &siblings).sources);
    let is_wanted = |folder: &Path| repository.covers(folder) && !repository.options.policy.excludes(folder);
    sources.filter(|source| matches!(&source.recipe, Recipe::Overlay(overlay) if is_wanted(&overlay.folder))).collect()
}

impl Plan {
    /// `loose` are the objects of Flux and Argo CD in the loose files, and those that they can refer to.
    pub(super) fn new(repository: &Repository, loose: &[(PathBuf, YamlNode)], depth: Depth) -> Plan {
        let plan = Plan { sources: Vec::new(), unrendered: Vec::new() };
        let mut planner =
            Planner { repository, depth, plan, seen: HashSet::new(), used: HashSet::new(), builds: HashMap::new() };
        for builder in &repository.builders {
            *planner.builds.entry(builder.recipe.folder().to_owned()).or_default() += 1;
        }
        // A chart or an overlay is rendered alone only if no deployer renders it. Those that may hold one come first.
        let awaited: HashSet<PathBuf> = repository.builders.iter().flat_map(Source::folders).collect();
        let (mut first, last): (Vec<_>, Vec<_>) = alone(repository).into_iter().partition(|source| {
            source.is_listed || (!awaited.contains(source.recipe.folder()) && source.mentions(&deployer::GROUPS))
        });
        first.extend(planner.deployed_by_loose(loose));
        planner.follow(first);
        while let Some(outermost) = planner.outermost_builders() {
            planner.follow(outermost);
        }
        planner.follow(last.into_iter().filter(|source| !planner.used.contains(source.recipe.folder())).collect());
        planner.plan.sources.sort_by_cached_key(|source| {
            (matches!(source.recipe, Recipe::Overlay(_)), source.deployer.is_some(), source.recipe.folder().to_owned())
        });
        planner.plan
    }

    pub(crate) fn renderings(&self) -> impl Iterator<Item = (&Source, Result<&Rendering, &Unread>)> {
        self.sources.iter().map(|source| (&**source, source.rendering()))
    }
}

/// Runs `work` on each item, side by side.
pub(super) fn side_by_side<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).max(MIN_RENDERERS);
    match (items.len() > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()) {
        Some(Ok(pool)) => pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect()),
        _ => items.into_iter().map(work).collect(),
    }
}

impl Planner<'_> {
    /// Adds the sources, and all that their deployers give.
    fn follow(&mut self, mut wave: Vec<Source>) {
        while !wave.is_empty() {
            let added = Vec::from_iter(wave.into_iter().filter_map(|source| self.add(source)));
            let deployed = side_by_side(added, |source| match self.depth {
                Depth::HoldersOf(groups) if !source.mentions(groups) => Vec::new(),
                _ => self.deployed_by_rendering(&source),
            });
            wave = self.keep(deployed.into_iter().flatten());
        }
    }

    /// Returns `None` if the source is already there.
    fn add(&mut self, mut source: Source) -> Option<Arc<Source>> {
        let folder = source.recipe.folder().to_owned();
        if source.deployer.is_some() {
            self.used.extend(source.folders());
        }
        let policy = &self.repository.options.policy;
        // The folder of a chart from a registry is often left out itself.
        if policy.excludes(&folder) && !policy.is_remote_chart(&folder) {
            return None;
        }
        if let Some(deployer) = source.deployer.as_ref().filter(|_| matches!(source.recipe, Recipe::Overlay(_))) {
            let is_taken = self.plan.sources.iter().any(|known| known.name == source.name);
            if !self.seen.insert(source.fingerprint()) {
                return None;
            } else if is_taken || self.builds.get(&folder) > Some(&1) {
                source.name = format!("{} for {} in {}", source.name, deployer.title(), deployer.environment());
            }
        }
        if source.ancestors().count() > MAX_NESTING || self.plan.sources.len() >= MAX_SOURCES {
            let limits = format!("the limit of {MAX_NESTING} levels of deployers, or of {MAX_SOURCES} renderings");
            self.plan.unrendered.push(source.unread(&format!("{} is past {limits}.", source.name)));
            return None;
        }
        let is_new = source.deployer.is_none() || self.seen.insert(format!("{} {}", source.name, source.fingerprint()));
        let source = is_new.then(|| Arc::new(source))?;
        self.plan.sources.push(source.clone());
        Some(source)
    }

    fn keep(&mut self, deployed: impl Iterator<Item = Deployed>) -> Vec<Source> {
        let mut sources = Vec::new();
        for one in deployed {
            sources.extend(one.sources);
            self.plan.unrendered.extend(one.unrendered);
        }
        sources
    }

    fn deployed_by_loose(&mut self, loose: &[(PathBuf, YamlNode)]) -> Vec<Source> {
        let repository = self.repository;
        let mut by_folder: HashMap<Option<&Path>, Vec<Value>> = HashMap::new();
        loose.iter().for_each(|(file, node)| by_folder.entry(file.parent()).or_default().push(node.value()));
        let deployed = loose.iter().filter_map(|(file, node)| {
            let deployer = Deployer::in_file(file, node)?;
            // An object in the same folder comes before its namesake in another environment.
            let nearest = file.ancestors().skip(1).filter_map(|folder| by_folder.get(&Some(folder)));
            Some(repository.sources_of(deployer, &Vec::from_iter(nearest.flatten().cloned())))
        });
        self.keep(deployed)
    }

    fn deployed_by_rendering(&self, source: &Arc<Source>) -> Vec<Deployed> {
        let Ok(rendering) = source.rendering() else { return Vec::new() };
        let deployers = rendering.deployers().filter_map(|(object, node)| {
            let home = Home::Rendered { parent: source.clone(), object };
            Deployer::new(rendering.objects[object].clone(), node, home)
        });
        let deployers = Vec::from_iter(deployers);
        let siblings = if deployers.is_empty() { Vec::new() } else { rendering.referable() };
        let policy = &self.repository.options.policy;
        let is_wanted = |deployer: &Deployer| {
            !policy.has_exclusions() || !policy.excludes(&real(Path::new(&deployer.line_of(&[]).0)))
        };
        deployers
            .into_iter()
            .filter(is_wanted)
            .map(|deployer| self.repository.sources_of(deployer, &siblings))
            .collect()
    }

    /// Returns the builds that no rendering has asked for, but for those whose deployer one of the others will render.
    fn outermost_builders(&self) -> Option<Vec<Source>> {
        let waiting =
            Vec::from_iter(self.repository.builders.iter().filter(|it| !self.used.contains(it.recipe.folder())));
        let files = Vec::from_iter(waiting.iter().map(|source| HashSet::<PathBuf>::from_iter(source.files())));
        let is_inside = |index: usize| {
            let file = waiting[index].deployer.as_ref().map(|deployer| real(deployer.anchor())).unwrap_or_default();
            let is_other = |other: &usize| waiting[*other].recipe.folder() != waiting[index].recipe.folder();
            (0..waiting.len()).filter(is_other).any(|other| files[other].contains(&file))
        };
        let outermost =
            Vec::from_iter((0..waiting.len()).filter(|index| !is_inside(*index)).map(|index| waiting[index].clone()));
        // Builds that hold each other's deployers have no outermost one.
        waiting.first().map(|first| if outermost.is_empty() { vec![(*first).clone()] } else { outermost })
    }
}

/// Returns the charts and the overlays under the paths, as the policy file and the flags say to render them.
fn alone(repository: &Repository) -> Vec<Source> {
    let Repository { options, found, .. } = repository;
    let values = Vec::from_iter(options.values.iter().map(|file| real(file)));
    let is_named = |folder: &PathBuf| repository.paths.iter().any(|path| real(path) == *folder);
    let is_only_lent = |folder: &PathBuf| options.policy.is_remote_chart(folder) && !is_named(folder);
    let mut sources = Vec::new();
    for folder in found.charts.iter().filter(|folder| !is_only_lent(folder)) {
        let chart =
            Chart { values: values.clone(), release: options.release.clone(), ..Chart::new(folder.clone(), options) };
        let mut listed = Vec::from_iter(options.policy.charts.iter().filter(|listed| listed.folder == *folder));
        // A flag picks one of the policy's entries, and takes the place of those that it does not match.
        listed.retain(|listed| values.is_empty() || listed.values == values);
        if listed.iter().any(|listed| listed.name == options.release) && options.release.is_some() {
            listed.retain(|listed| listed.name == options.release);
        }
        sources.extend(listed.iter().map(|listed| {
            let chart = Chart {
                values: listed.values.clone(),
                release: chart.release.clone().or(listed.name.clone()),
                capabilities: options.capabilities.or(&listed.capabilities).or(&options.policy.capabilities),
                ..chart.clone()
            };
            Source::new(Recipe::Chart(chart), listed.namespace.as_deref(), options).listed()
        }));
        if listed.is_empty() {
            let source = Source::new(Recipe::Chart(chart), None, options);
            sources.push(if values.is_empty() { source } else { source.listed() });
        }
    }
    let overlays = found.overlays.iter().map(|folder| Overlay::alone(folder.clone(), options));
    sources.extend(overlays.map(|overlay| Source::new(Recipe::Overlay(overlay), None, options)));
    sources
}
