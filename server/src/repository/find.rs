//! Finds the one place in a repository that gives a named workload, and drafts a write to it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use health::{Field, Key, Kind, Setting, Workload};

use super::chart::Chart;
use super::draft::{Draft, check_credentials};
use super::file::{TextFile, real, shown};
use super::goal::{Asked, Goal, Origin};
use super::neighbours::{Neighbours, Target};
use super::plain::Manifest;
use super::proof::Amendment;
use super::protect::Writer;
use super::rendering::Rendered;
use super::source::Recipe;
use super::{Repository, Source, Wanted, WriteError};
use crate::index::Resource;
use crate::manifest::{Found, name_of};

const MAX_SUGGESTIONS: usize = 8;

pub(crate) struct Request<'a> {
    pub(crate) kind: Option<Kind>,
    pub(crate) name: &'a str,
    /// A source that says another namespace is never written to. One that says none can be deployed anywhere.
    pub(crate) namespace: Option<&'a str>,
}

pub(crate) enum Place {
    File { path: PathBuf, line: u32, workload: Box<Workload>, names_namespace: bool },
    Rendered { source: Arc<Source>, rendered: Box<Rendered> },
}

/// What a search has seen besides the places that fit.
#[derive(Default)]
struct Seen {
    keys: Vec<Key>,
    /// Why a file, or a release whose chart is elsewhere, could not be read.
    faults: Vec<String>,
}

impl Request<'_> {
    fn fits(&self, key: &Key) -> bool {
        key.name == self.name && self.kind.is_none_or(|kind| kind == key.kind)
    }

    pub(crate) fn find(&self, repository: &Repository) -> Result<Place> {
        let mut seen = Seen::default();
        let mut places = self.all_places(repository, &mut seen)?;
        let list = |items: Vec<String>| items[..items.len().min(MAX_SUGGESTIONS)].join(", ");
        if let Some(asked) = self.namespace {
            let elsewhere =
                places.iter().filter_map(|place| Some((place, place.namespace().filter(|own| *own != asked)?)));
            let elsewhere = Vec::from_iter(elsewhere.map(|(place, own)| format!("{} says {own}", place.describe())));
            ensure!(
                places.is_empty() || elsewhere.len() < places.len(),
                "found no {} for the namespace {asked}. {}. To write there, pass that namespace with -n",
                self.name,
                list(elsewhere)
            );
            let wanted = places.iter().any(|place| place.namespace() == Some(asked)).then_some(asked);
            places.retain(|place| place.namespace() == wanted);
        }
        let paths = Vec::from_iter(repository.paths.iter().map(|path| name_of(path))).join(", ");
        // The fault that names the workload is the likeliest reason.
        let fault = seen.faults.iter().find(|fault| fault.contains(self.name)).or(seen.faults.first());
        match (places.pop(), fault) {
            (Some(place), _) if places.is_empty() => Ok(place),
            (Some(last), _) => {
                let all = list(places.iter().chain([&last]).map(Place::describe).collect());
                bail!("{} is in several places: {all}. Choose one with --to, -n or KIND/NAME", self.name)
            }
            (None, Some(fault)) => {
                bail!("found no workload named {} in {paths}. {}", self.name, fault.trim_end_matches('.'))
            }
            (None, None) if seen.keys.is_empty() => bail!("found no workload in {paths}"),
            (None, None) => {
                let known = list(seen.keys.iter().map(|key| format!("{}/{}", key.kind.slug(), key.name)).collect());
                bail!("found no workload named {} in {paths}. It has {known}", self.name)
            }
        }
    }

    fn all_places(&self, repository: &Repository, seen: &mut Seen) -> Result<Vec<Place>> {
        let mut loose = Vec::new();
        let plan = repository.read(&mut |file, found| match found {
            Found::Object(object) if let Resource::Workload(kind) = object.resource => match object.workloads(kind) {
                Ok(workloads) => {
                    for (workload, source) in workloads {
                        seen.keys.push(workload.key.clone());
                        loose.extend(self.fits(&workload.key).then(|| Place::File {
                            path: file.into(),
                            line: source.line,
                            workload: Box::new(workload),
                            names_namespace: object.names_namespace,
                        }));
                    }
                }
                Err(fault) => seen.faults.push(fault.in_file(file).describe()),
            },
            Found::Fault(fault) => seen.faults.push(fault.in_file(file).describe()),
            _ => {}
        });
        seen.faults.extend(plan.unrendered.iter().map(|unread| unread.describe()));
        // A chart or an overlay that is named means itself, and not what lies in its folders.
        let is_named = |source: &Source| repository.paths.iter().any(|path| real(path) == source.recipe.folder());
        let (named, others): (Vec<_>, Vec<_>) =
            plan.sources.iter().partition(|source| is_named(source) || source.ancestors().any(is_named));
        let mut places = Vec::new();
        for (sources, mut more) in [(named, Vec::new()), (others, loose)] {
            if places.is_empty() {
                sources
                    .into_iter()
                    .try_for_each(|source| self.in_source(source, seen).map(|found| more.extend(found)))?;
                places = more;
            }
        }
        Ok(places)
    }

    fn in_source(&self, source: &Arc<Source>, seen: &mut Seen) -> Result<Vec<Place>> {
        let is_elsewhere = self.namespace.zip(source.own_namespace.as_deref()).is_some_and(|(asked, own)| asked != own);
        let rendering = match source.rendering() {
            Ok(rendering) => rendering,
            Err(unread) if is_elsewhere => {
                seen.faults.push(unread.describe());
                return Ok(Vec::new());
            }
            // The workload may be in a source that fails too, and then it is not known which one is meant.
            Err(unread) => bail!(unread.describe()),
        };
        let workloads = rendering.workloads();
        seen.keys.extend(workloads.iter().map(|rendered| rendered.workload.key.clone()));
        let mut fitting = Vec::from_iter(workloads.iter().filter(|rendered| self.fits(&rendered.workload.key)));
        match &source.recipe {
            Recipe::Chart(chart) if fitting.is_empty() && chart.release.is_none() => {
                return self.in_releases(source, chart, workloads);
            }
            Recipe::Overlay(overlay) if fitting.is_empty() => {
                fitting.extend(workloads.iter().filter(|Rendered { workload, object }| {
                    source.layers(overlay).resource(&rendering.objects[*object]).is_some_and(|resource| {
                        self.fits(&Key { name: resource.own_name().to_owned(), ..workload.key.clone() })
                    })
                }));
            }
            _ => {}
        }
        let place =
            |rendered: &Rendered| Place::Rendered { source: source.clone(), rendered: Box::new(rendered.clone()) };
        Ok(fitting.into_iter().map(place).collect())
    }

    /// A workload's name usually starts with its release's, so each start of the name is tried as the release. `plain`
    /// are the workloads under Helm's default name.
    fn in_releases(&self, source: &Source, chart: &Chart, plain: &[Rendered]) -> Result<Vec<Place>> {
        let mut places: Vec<(usize, Place)> = Vec::new();
        let ends = self.name.match_indices('-').map(|(end, _)| end).chain([self.name.len()]);
        for end in ends.filter(|_| !plain.is_empty()) {
            let release = Some(self.name[..end].to_owned());
            let source = Arc::new(source.with_recipe(Recipe::Chart(Chart { release, ..chart.clone() })));
            let Ok(rendering) = source.rendering() else { continue };
            let found = rendering.workloads().iter().find(|rendered| self.fits(&rendered.workload.key)).cloned();
            if let Some(rendered) = found.filter(|rendered| places.iter().all(|(object, _)| *object != rendered.object))
            {
                places.push((rendered.object, Place::Rendered { source, rendered: Box::new(rendered) }));
            }
        }
        ensure!(
            places.len() <= 1,
            "which workload of {} is {} depends on the release. Pass --release",
            source.name,
            self.name
        );
        Ok(places.into_iter().map(|(_, place)| place).collect())
    }
}

impl Place {
    pub(crate) fn workload(&self) -> &Workload {
        match self {
            Place::File { workload, .. } => workload,
            Place::Rendered { rendered, .. } => &rendered.workload,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Place::File { path, line, .. } => format!("{}:{line}", shown(path)),
            Place::Rendered { source, .. } => source.name.clone(),
        }
    }

    /// Returns the namespace that the place itself says.
    fn namespace(&self) -> Option<&str> {
        match self {
            Place::File { workload, names_namespace, .. } => names_namespace.then_some(&workload.key.namespace),
            Place::Rendered { source, rendered } => source.namespace_of(rendered.object),
        }
    }

    /// Returns the settings of a workload in the cluster, and the names of its containers that the source lacks.
    pub(crate) fn settings_of(&self, live: &Workload) -> (Wanted, Vec<String>) {
        let own = &self.workload().template;
        let mut changes = Vec::new();
        let mut absent = Vec::new();
        let mut want = |container: Option<&str>, field, to| {
            changes.push(Asked { container: container.map(str::to_owned), field, from: None, to })
        };
        for container in &live.template.containers {
            // Knative names a container that has no name in its manifest.
            let at_same_place = || own.containers.get(container.position).filter(|_| live.key.kind == Kind::Ksvc);
            match own.container(&container.name).or_else(at_same_place) {
                Some(known) => Field::OF_CONTAINER
                    .into_iter()
                    .for_each(|field| want(Some(&known.name), field, Setting::value_of(container.setting(field)))),
                None => absent.push(container.name.clone()),
            }
        }
        for field in [Field::Grace].into_iter().chain(Field::OF_ROLLOUT) {
            live.setting(None, field).into_iter().for_each(|setting| want(None, field, setting.value()));
        }
        let limits = self.workload().limits();
        changes.retain(|change| {
            let container = change.container.as_deref();
            let is_unset = change.to.is_null() && self.workload().setting(container, change.field).is_none();
            !is_unset && limits.reason(container, change.field, None).is_none()
        });
        (Wanted { changes, origin: Origin::Cluster }, absent)
    }

    pub(crate) fn draft(&self, repository: &Repository, wanted: &Wanted) -> Result<Draft, WriteError> {
        if let Some(holder) = self.workload().reference() {
            let target = format!("{}/{}", holder.kind.slug(), holder.name);
            return Err(WriteError::Failed(format!("this workload takes its template from {target}. Name that one")));
        }
        let neighbours = Neighbours::of(repository);
        let draft = match self {
            Place::File { path, line, workload, .. } => {
                let mut manifest = Manifest::open(path, Writer::User)?;
                let goals = manifest.write(*line, &workload.key, wanted)?;
                let draft = Draft::new(vec![manifest.into_file()], &goals)?;
                neighbours.allow(&Target::of(None, self.namespace(), &goals), &draft.files)?;
                draft
            }
            Place::Rendered { source, rendered } => {
                let rendering = source.rendering()?;
                let goals = Goal::all(&source.name, &rendering.objects[rendered.object], &rendered.workload, wanted)?;
                let target = Target::of(Some(source), self.namespace(), &goals);
                let is_allowed = |draft: &[TextFile]| {
                    check_credentials(draft, &goals).and_then(|()| neighbours.allow(&target, draft))
                };
                let amendment = Amendment::of_goals(rendering, rendered.object, goals.clone());
                let written = source.write(&[amendment], Writer::User, &is_allowed)?;
                written.results.into_iter().collect::<Result<(), _>>()?;
                Draft::new(written.files, &goals)?
            }
        };
        Ok(Draft { also_changes: neighbours.reached.take(), ..draft })
    }
}
