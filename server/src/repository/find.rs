//! Finds the one place in a repository that gives a named workload, and drafts a write to it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use health::{Change, Field, Key, Kind, Setting, Workload};

use super::chart::Chart;
use super::draft::Draft;
use super::file::{TextFile, shown};
use super::overlay::Layers;
use super::plain::Manifest;
use super::rendering::{Rendered, Rendering};
use super::{Repository, Source, Wanted, WriteError};
use crate::index::Resource;
use crate::manifest::{Found, name_of};

const MAX_SUGGESTIONS: usize = 8;

pub(crate) struct Request<'a> {
    pub(crate) kind: Option<Kind>,
    pub(crate) name: &'a str,
    /// This decides only between several workloads of the name, because a manifest often has another namespace.
    pub(crate) namespace: Option<&'a str>,
}

pub(crate) enum Place {
    File { path: PathBuf, line: u32, workload: Box<Workload> },
    Rendered { source: Source, rendering: Arc<Rendering>, rendered: Box<Rendered> },
}

impl Request<'_> {
    fn fits(&self, key: &Key) -> bool {
        key.name == self.name && self.kind.is_none_or(|kind| kind == key.kind)
    }

    pub(crate) fn find(&self, repository: &Repository) -> Result<Place> {
        let mut places = Vec::new();
        let mut others = Vec::new();
        let mut faults = Vec::new();
        repository.read_loose(&mut |file, found| match found {
            Found::Object(object) if let Resource::Workload(kind) = object.resource => match object.workloads(kind) {
                Ok(workloads) => {
                    for (workload, source) in workloads {
                        others.push(workload.key.clone());
                        let fits = self.fits(&workload.key);
                        places.extend(fits.then(|| Place::File {
                            path: file.into(),
                            line: source.line,
                            workload: Box::new(workload),
                        }));
                    }
                }
                Err(fault) => faults.push(fault.in_file(file)),
            },
            Found::Fault(fault) => faults.push(fault.in_file(file)),
            _ => {}
        });
        for result in repository
            .render_each(|source, text| self.in_source(source, text.map_err(|unread| anyhow!(unread.describe()))?))
        {
            let (found, keys) = result?;
            places.extend(found);
            others.extend(keys);
        }
        // A manifest that names no namespace is read as being in `default`, and can be deployed anywhere.
        let is_in_namespace = |place: &Place| {
            let own = place.workload().key.namespace.as_str();
            self.namespace
                .is_some_and(|asked| own == asked || (own == "default" && matches!(place, Place::File { .. })))
        };
        if places.iter().any(is_in_namespace) {
            places.retain(is_in_namespace);
        }
        let paths = Vec::from_iter(repository.paths.iter().map(|path| name_of(path))).join(", ");
        let list = |items: Vec<String>| items[..items.len().min(MAX_SUGGESTIONS)].join(", ");
        match (places.pop(), faults.first()) {
            (Some(place), _) if places.is_empty() => Ok(place),
            (Some(last), _) => {
                let all = list(places.iter().chain([&last]).map(Place::describe).collect());
                bail!("{} is in several places: {all}. Choose one with --to, -n or KIND/NAME", self.name)
            }
            (None, Some(fault)) => bail!("found no workload named {} in {paths}. {}", self.name, fault.describe()),
            (None, None) if others.is_empty() => bail!("found no workload in {paths}"),
            (None, None) => {
                let known = list(others.iter().map(|key| format!("{}/{}", key.kind.slug(), key.name)).collect());
                bail!("found no workload named {} in {paths}. It has {known}", self.name)
            }
        }
    }

    /// Returns the places that fit, and the keys of all workloads in the source.
    fn in_source(&self, source: &Source, text: String) -> Result<(Vec<Place>, Vec<Key>)> {
        let rendering = Arc::new(Rendering::read(text)?);
        let workloads = rendering.workloads(source.namespace());
        let mut fitting = Vec::from_iter(workloads.iter().filter(|rendered| self.fits(&rendered.workload.key)));
        let keys = workloads.iter().map(|rendered| rendered.workload.key.clone()).collect();
        match source {
            Source::Chart(chart) if fitting.is_empty() && chart.release.is_none() => {
                return Ok((self.in_releases(chart)?, keys));
            }
            Source::Overlay(overlay) if fitting.is_empty() => {
                let layers = Layers::read(&overlay.folder, &overlay.namespace);
                fitting.extend(workloads.iter().filter(|Rendered { workload, .. }| {
                    layers.resource(workload).is_some_and(|resource| {
                        self.fits(&Key { name: resource.own_name().to_owned(), ..workload.key.clone() })
                    })
                }));
            }
            _ => {}
        }
        let place = |rendered: &Rendered| Place::Rendered {
            source: source.clone(),
            rendering: rendering.clone(),
            rendered: Box::new(rendered.clone()),
        };
        Ok((fitting.into_iter().map(place).collect(), keys))
    }

    /// A workload's name usually starts with its release's, so each start of the name is tried as the release.
    fn in_releases(&self, chart: &Chart) -> Result<Vec<Place>> {
        let mut places: Vec<(usize, Place)> = Vec::new();
        for end in self.name.match_indices('-').map(|(end, _)| end).chain([self.name.len()]) {
            let source = Source::Chart(Chart { release: Some(self.name[..end].to_owned()), ..chart.clone() });
            let Some(rendering) = source.render().ok().and_then(|text| Rendering::read(text).ok()) else { continue };
            let found =
                rendering.workloads(&chart.namespace).into_iter().find(|rendered| self.fits(&rendered.workload.key));
            if let Some(rendered) = found.filter(|rendered| places.iter().all(|(object, _)| *object != rendered.object))
            {
                places.push((
                    rendered.object,
                    Place::Rendered { source, rendering: Arc::new(rendering), rendered: Box::new(rendered) },
                ));
            }
        }
        anyhow::ensure!(
            places.len() <= 1,
            "which workload of {} is {} depends on the release. Pass --release",
            chart.name(),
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
            Place::Rendered { source, .. } => source.name(),
        }
    }

    /// Returns the settings of a workload in the cluster, and the names of its containers that the source lacks.
    pub(crate) fn settings_of(&self, live: &Workload) -> (Wanted, Vec<String>) {
        let own = &self.workload().template;
        let mut changes = Vec::new();
        let mut absent = Vec::new();
        let mut want = |container: Option<&str>, field, to| {
            changes.push(Change { container: container.map(str::to_owned), field, from: serde_json::Value::Null, to })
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
        (Wanted { changes, has_defaults: true }, absent)
    }

    pub(crate) fn draft(&self, wanted: &Wanted) -> Result<Draft, WriteError> {
        if let Some(holder) = self.workload().reference() {
            let target = format!("{}/{}", holder.kind.slug(), holder.name);
            return Err(WriteError::invalid(format!("this workload takes its template from {target}. Name that one")));
        }
        match self {
            Place::File { path, line, workload } => {
                let mut manifest = Manifest::new(TextFile::read(path)?);
                let goals = manifest.write(*line, &workload.key, wanted)?;
                Draft::new(vec![manifest.into_file()], goals)
            }
            Place::Rendered { source, rendering, rendered } => Draft::of_source(source, rendering, rendered, wanted),
        }
    }
}
