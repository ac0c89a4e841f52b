//! Defines what a tool must render before it can be read: a chart with its values, or an overlay.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use health::view::report::{Entry, Unread};
use parking_lot::Mutex;

use super::chart::{self, CHART_FILE, Chart};
use super::checkout::text_with;
use super::deployer::{Deployer, Inline};
use super::file::{TextFile, real, shown};
use super::overlay::{self, Layers, Overlay};
use super::proof::Amendment;
use super::protect::Writer;
use super::renderer::RenderError;
use super::rendering::Rendering;
use super::{Options, WriteError};
use crate::manifest::Variables;

#[derive(Clone)]
pub(crate) struct Source {
    /// It tells one environment from another. It is the folder, or the chart with its values files or its deployer.
    pub(crate) name: String,
    pub(super) recipe: Recipe,
    /// The namespace that the policy file or a deployer gives.
    pub(super) own_namespace: Option<String>,
    /// The namespace of an object that names none.
    pub(super) namespace: String,
    pub(super) deployer: Option<Deployer>,
    pub(super) inline: Option<Inline>,
    /// Whether the policy file or a flag asks for this rendering.
    pub(super) is_listed: bool,
    /// The variables that Flux fills in after the build.
    variables: Option<Variables>,
    renderings: Renderings,
    rendering: OnceLock<Result<Arc<Rendering>, Unread>>,
    layers: OnceLock<Arc<Layers>>,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for each run of a renderer")]
pub(super) enum Recipe {
    Chart(Chart),
    Overlay(Overlay),
}

/// The renderings so far, by the fingerprint of their source. `--fix` and the search for other environments meet the
/// same source again.
#[derive(Clone, Default)]
pub(crate) struct Renderings(Arc<Mutex<HashMap<String, Known>>>);

type Known = (Recipe, Arc<Rendering>);

/// The outcome of a write: the changed files, and for each amendment whether they give it.
pub(super) struct Written {
    pub(super) files: Vec<TextFile>,
    pub(super) results: Vec<Result<(), WriteError>>,
}

impl Recipe {
    pub(super) fn folder(&self) -> &Path {
        match self {
            Recipe::Chart(chart) => &chart.folder,
            Recipe::Overlay(overlay) => &overlay.folder,
        }
    }

    pub(super) fn reads_any(&self, files: &[TextFile]) -> bool {
        let mut paths = files.iter().map(|file| real(&file.path));
        match self {
            _ if files.is_empty() => false,
            Recipe::Chart(chart) => paths.any(|path| chart.reads(&path)),
            Recipe::Overlay(overlay) => paths.any(|path| overlay.files.contains(&path)),
        }
    }
}

impl Renderings {
    /// Drops the renderings that `files` have made stale.
    pub(super) fn forget(&self, files: &[TextFile]) {
        self.0.lock().retain(|_, (recipe, _)| !recipe.reads_any(files));
    }
}

impl Source {
    pub(super) fn new(recipe: Recipe, own_namespace: Option<&str>, options: &Options) -> Source {
        let own_namespace = own_namespace.filter(|name| !Variables::are_in(name));
        Source {
            name: match &recipe {
                Recipe::Chart(chart) => chart.name(),
                Recipe::Overlay(overlay) => shown(&overlay.folder),
            },
            recipe,
            own_namespace: own_namespace.map(str::to_owned),
            namespace: own_namespace.or(options.namespace.as_deref()).unwrap_or("default").to_owned(),
            deployer: None,
            inline: None,
            is_listed: false,
            variables: None,
            renderings: options.renderings.clone(),
            rendering: OnceLock::new(),
            layers: OnceLock::new(),
        }
    }

    pub(super) fn listed(self) -> Source {
        Source { is_listed: true, ..self }
    }

    pub(super) fn deployed_by(self, deployer: &Deployer, inline: Inline) -> Source {
        let name = match self.recipe {
            Recipe::Chart(_) => format!("{} in {}", deployer.title(), deployer.environment()),
            Recipe::Overlay(_) => self.name.clone(),
        };
        Source { name, deployer: Some(deployer.clone()), inline: Some(inline), ..self }
    }

    pub(super) fn with_variables(self, variables: Option<Variables>) -> Source {
        Source { variables, ..self }
    }

    pub(super) fn with_recipe(&self, recipe: Recipe) -> Source {
        Source { recipe, rendering: OnceLock::new(), layers: OnceLock::new(), ..self.clone() }
    }

    /// Returns a text that is equal for two sources that give the same objects. It can hold secrets.
    pub(super) fn fingerprint(&self) -> String {
        format!("{:?}", (&self.recipe, &self.namespace, &self.variables))
    }

    /// Returns the source that renders this one's deployer, and so on upwards.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = &Source> {
        std::iter::successors(Some(self), |source| source.deployer.as_ref()?.parent()).skip(1)
    }

    /// Returns the name as a path, in which the parts of one environment have the same start.
    pub(crate) fn path(&self) -> String {
        match (&self.recipe, &self.deployer) {
            (Recipe::Chart(_), Some(deployer)) => {
                format!("{}/{}", deployer.environment(), deployer.title().replace('/', " "))
            }
            _ => self.name.clone(),
        }
    }

    /// Returns the file that stands for the whole source, with its line.
    pub(super) fn file(&self) -> (String, Option<u32>) {
        match (&self.recipe, &self.deployer) {
            (Recipe::Overlay(overlay), _) if overlay.has_file() => (shown(&overlay.top(&[]).file), None),
            (_, Some(deployer)) => deployer.line_of(&[]),
            (recipe, None) => (shown(&recipe.folder().join(CHART_FILE)), None),
        }
    }

    /// Returns the files that an overlay reads.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        if let Recipe::Overlay(overlay) = &self.recipe { Vec::from_iter(overlay.files.clone()) } else { Vec::new() }
    }

    /// Returns the source's own folder, and those of its bases.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        match &self.recipe {
            Recipe::Chart(chart) => vec![chart.folder.clone()],
            Recipe::Overlay(overlay) => overlay.top(&[]).with_included().into_iter().map(|it| it.folder).collect(),
        }
    }

    /// Returns whether a file of the source has one of `words`.
    pub(super) fn mentions(&self, words: &[&str]) -> bool {
        let files = if let Recipe::Chart(chart) = &self.recipe { chart.template_files() } else { self.files() };
        files.iter().any(|file| text_with(file, words).is_some())
    }

    /// Renders the source when this is first called.
    pub(super) fn rendering(&self) -> Result<&Rendering, &Unread> {
        let render = || {
            let fingerprint = self.fingerprint();
            let known = self.renderings.0.lock().get(&fingerprint).map(|(_, rendering)| rendering.clone());
            let rendering = known.map_or_else(|| self.render_with(&[]).map(Arc::new), Ok);
            let rendering = rendering.map_err(|error| self.failure(&error))?;
            self.renderings.0.lock().insert(fingerprint, (self.recipe.clone(), rendering.clone()));
            Ok(rendering)
        };
        self.rendering.get_or_init(render).as_deref()
    }

    /// Renders the source as it would be with `draft` saved.
    pub(super) fn render_with(&self, draft: &[TextFile]) -> Result<Rendering, RenderError> {
        match &self.recipe {
            Recipe::Chart(chart) => chart.render(&self.namespace, draft),
            Recipe::Overlay(overlay) => {
                Ok(Rendering::read(overlay.render(draft)?, &self.namespace, self.variables.as_ref()))
            }
        }
    }

    fn failure(&self, error: &RenderError) -> Unread {
        let advice = match &self.recipe {
            Recipe::Chart(chart) => chart.advice(error, self.deployer.is_some()),
            Recipe::Overlay(_) => Overlay::advice(error).to_owned(),
        };
        self.unread(format!("{} cannot be rendered. {error} {advice}", self.name).trim_end())
    }

    pub(super) fn unread(&self, message: &str) -> Unread {
        let (file, line) = self.file();
        Unread::at(&file, line, message.to_owned())
    }

    /// Returns the namespace that the source itself says for one of its objects.
    pub(super) fn namespace_of(&self, object: usize) -> Option<&str> {
        let named = self.rendering().ok()?.namespace_of(object);
        // A chart can print the namespace that it was only given as a default.
        let is_echo = |name: &&str| matches!(self.recipe, Recipe::Chart(_)) && *name == self.namespace;
        named.filter(|name| !is_echo(name)).or(self.own_namespace.as_deref())
    }

    pub(super) fn layers(&self, overlay: &Overlay) -> &Layers {
        self.layers.get_or_init(|| Arc::new(Layers::read(overlay, &self.namespace)))
    }

    /// Points each entry and each finding at its file and line. What cannot be traced points at the whole source.
    pub(super) fn locate(&self, rendering: &Rendering, entries: &mut [Entry]) {
        match &self.recipe {
            Recipe::Chart(chart) => chart::locate(self, chart, rendering, entries),
            Recipe::Overlay(overlay) => overlay::locate(self, self.layers(overlay), rendering, entries),
        }
    }

    /// Returns the file and the line that give the value at `path` in one of the rendered objects.
    pub(super) fn line_of(&self, object: usize, path: &[String]) -> (String, Option<u32>) {
        let found = self.rendering().ok().and_then(|rendering| match &self.recipe {
            Recipe::Chart(chart) => Some((shown(&chart.template_path(rendering.template_of(object))), None)),
            Recipe::Overlay(overlay) => overlay::line_of(self, self.layers(overlay), &rendering.objects[object], path),
        });
        found.unwrap_or_else(|| self.file())
    }

    /// Drafts the amendments. `is_allowed` can refuse a draft, which may then be made in another place.
    pub(super) fn write(
        &self,
        amendments: &[Amendment],
        writer: Writer,
        is_allowed: &dyn Fn(&[TextFile]) -> Result<(), WriteError>,
    ) -> Result<Written, WriteError> {
        match &self.recipe {
            _ if amendments.iter().all(|amendment| amendment.steps.is_empty()) => {
                Ok(Written { files: Vec::new(), results: vec![Ok(()); amendments.len()] })
            }
            Recipe::Chart(chart) => chart::write(self, chart, amendments, writer, is_allowed),
            Recipe::Overlay(overlay) => overlay::write_or_patch_deployer(self, overlay, amendments, writer, is_allowed),
        }
    }
}
