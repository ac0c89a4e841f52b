//! Renders a Helm chart, and learns which value feeds which setting.

mod advice;
mod files;
mod guess;
mod layer;
mod locate;
mod marks;
mod names;
mod outline;
mod parameter;
mod search;
mod slots;
mod suggest;
mod templates;
mod workbench;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use health::model::tree;
use serde_json::Value;
use walkdir::WalkDir;

use self::files::ChartFiles;
pub(super) use self::locate::locate;
pub(super) use self::parameter::Parameter;
pub(super) use self::write::write;
use super::file::{TextFile, drafted, first_document, real, shown};
use super::renderer::{self, RenderError, Renderers};
use super::rendering::Rendering;
use super::scratch::Scratch;
use super::{Options, overlay};

pub(super) const CHART_FILE: &str = "Chart.yaml";
pub(super) const VALUES_FILE: &str = "values.yaml";
/// `helm template` uses this name too.
const DEFAULT_RELEASE: &str = "release-name";

/// A chart and all that Helm is given with it. The values are in the order in which they override each other.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    pub(super) folder: PathBuf,
    /// Whether the values files take the place of the chart's own, as Flux's `valuesFiles` do.
    pub(super) drops_defaults: bool,
    /// The values files, with their links resolved.
    pub(super) values: Vec<PathBuf>,
    /// The values of a HelmRelease's `valuesFrom`.
    pub(super) referred: Value,
    /// The values that are written in the deployer.
    pub(super) inline: Value,
    /// The values of a `valuesFrom` that has a `targetPath`.
    pub(super) forced: Value,
    pub(super) parameters: Vec<Parameter>,
    /// Whether the cluster has values, or variables for them, that the repository does not.
    pub(super) lacks_values: bool,
    pub(super) skips_schema: bool,
    pub(super) post_renderers: Vec<Value>,
    pub(super) release: Option<String>,
    pub(super) capabilities: Capabilities,
    /// Whether the chart is a copy of one from a registry, so that a change to it would not be deployed.
    pub(super) is_remote: bool,
    pub(super) renderers: Renderers,
}

/// What a chart is told about the cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct Capabilities {
    pub(crate) kube_version: Option<String>,
    pub(crate) api_versions: Vec<String>,
}

impl Capabilities {
    /// Takes the version of `other` if this has none, and the APIs of both.
    pub(super) fn or(&self, other: &Capabilities) -> Capabilities {
        Capabilities {
            kube_version: self.kube_version.clone().or(other.kube_version.clone()),
            api_versions: [&self.api_versions[..], &other.api_versions].concat(),
        }
    }
}

/// Lays values over others, as Helm does. A `null` stays, as a key that is known and empty.
pub(super) fn coalesce(values: &mut Value, more: &Value) {
    for (key, new) in more.as_object().into_iter().flatten() {
        if !values.is_object() {
            *values = Value::Object(Default::default());
        }
        match &mut values[key] {
            old @ Value::Object(_) if new.is_object() => coalesce(old, new),
            old => *old = new.clone(),
        }
    }
}

impl Chart {
    pub(super) fn new(folder: PathBuf, options: &Options) -> Chart {
        Chart {
            is_remote: options.policy.is_remote_chart(&folder),
            folder,
            drops_defaults: false,
            values: Vec::new(),
            referred: Value::Null,
            inline: Value::Null,
            forced: Value::Null,
            parameters: Vec::new(),
            lacks_values: false,
            skips_schema: false,
            post_renderers: Vec::new(),
            release: None,
            capabilities: options.capabilities.or(&options.policy.capabilities),
            renderers: options.renderers.clone(),
        }
    }

    pub(super) fn name(&self) -> String {
        let values = Vec::from_iter(self.values.iter().map(|file| shown(file)));
        let with = if values.is_empty() { String::new() } else { format!(" with {}", values.join(" and ")) };
        format!("{}{with}", shown(&self.folder))
    }

    pub(super) fn reads(&self, real_path: &Path) -> bool {
        self.values.iter().any(|file| file == real_path) || self.has_part(real_path)
    }

    /// Returns the position of the parameter that has the last word on `slot`.
    fn parameter_of(&self, slot: &[String]) -> Option<usize> {
        self.parameters.iter().rposition(|parameter| parameter.slot() == slot)
    }

    fn has_part(&self, real_path: &Path) -> bool {
        real_path == real(&self.folder.join(VALUES_FILE))
            || real_path.strip_prefix(&self.folder).is_ok_and(files::is_part)
    }

    pub(super) fn template_files(&self) -> Vec<PathBuf> {
        WalkDir::new(self.folder.join("templates")).into_iter().flatten().map(walkdir::DirEntry::into_path).collect()
    }

    /// Returns the file of a template that Helm names, such as `shop/templates/cart.yaml`.
    pub(super) fn template_path(&self, name: &str) -> PathBuf {
        let file = self.folder.join(name.split_once('/').map_or(name, |(_, rest)| rest));
        if file.is_file() { file } else { self.folder.join(CHART_FILE) }
    }

    /// Returns the values that the templates get, but for those of a subchart's exports.
    fn merged_values(&self, files: &ChartFiles) -> Value {
        let mut values = files.defaults(self.drops_defaults);
        let of_files = Vec::from_iter(self.values.iter().map(|file| first_document(file)));
        of_files
            .iter()
            .chain([&self.referred, &self.inline, &self.forced])
            .for_each(|more| coalesce(&mut values, more));
        self.parameters.iter().for_each(|parameter| tree::set(&mut values, &parameter.slot(), parameter.value()));
        values
    }

    /// Renders the chart as it would be with `draft` saved.
    pub(super) fn render(&self, namespace: &str, draft: &[TextFile]) -> Result<Rendering, RenderError> {
        let skips_schema = self.skips_schema || self.lacks_values;
        let files = ChartFiles::read(&self.folder);
        let left_out = files.as_ref().ok().filter(|_| !self.renderers.may_download).map(ChartFiles::remote_schemas);
        let left_out = left_out.unwrap_or_default();
        let has_draft = draft.iter().any(|file| self.has_part(&real(&file.path)));
        let needs_copy = self.drops_defaults || skips_schema || has_draft || !left_out.is_empty();
        let copy =
            needs_copy.then(|| files?.without(&left_out).with_draft(draft).copy(self.drops_defaults, skips_schema));
        let copy = copy.transpose()?;
        let text = self.helm(copy.as_ref().map_or(&self.folder, Scratch::path), namespace, draft, &Value::Null)?;
        let first = Rendering::read(text, namespace, None);
        let mut patched: Option<String> = None;
        for settings in &self.post_renderers {
            patched = Some(overlay::post_render(patched.as_ref().unwrap_or(&first.text), settings, &self.renderers)?);
        }
        Ok(match patched {
            Some(text) => Rendering::read(text, namespace, None).with_templates_of(&first),
            None => first,
        })
    }

    /// Runs Helm on the chart or on a copy of it. `more` overrides all other values.
    fn helm(&self, folder: &Path, namespace: &str, draft: &[TextFile], more: &Value) -> Result<String, RenderError> {
        let mut arguments = Vec::from(["template", "--skip-tests", "--namespace", namespace].map(OsString::from));
        let mut scratch = None;
        let mut save = |name: usize, text: &str| -> std::io::Result<PathBuf> {
            let folder = scratch.take().map_or_else(Scratch::new, Ok)?;
            scratch.insert(folder).put(format!("{name}.yaml"), text)
        };
        let mut files = Vec::new();
        for file in &self.values {
            files.push(drafted(draft, file).map_or(Ok(file.clone()), |draft| save(files.len(), &draft.text))?);
        }
        for values in [&self.referred, &self.inline, &self.forced, more].into_iter().filter(|values| values.is_object())
        {
            files.push(save(files.len(), &values.to_string())?);
        }
        for file in files {
            // Helm reads this flag as a line of CSV.
            let path = file.display().to_string();
            let field = if path.contains([',', '"']) { format!("\"{}\"", path.replace('"', "\"\"")) } else { path };
            arguments.extend(["--values".into(), field.into()]);
        }
        let Capabilities { kube_version, api_versions } = &self.capabilities;
        let version = kube_version.iter().map(|version| format!("--kube-version={version}"));
        let apis = api_versions.iter().map(|api| format!("--api-versions={api}"));
        arguments.extend(version.chain(apis).chain(self.parameters.iter().map(Parameter::flag)).map(OsString::from));
        let release = self.release.as_deref().unwrap_or(DEFAULT_RELEASE);
        // Helm could take a relative path for a chart in a remote repository.
        arguments.extend(["--".into(), release.into(), real(folder).into()]);
        renderer::run("helm", &arguments, self.renderers.time_limit)
    }

    /// Says what to do about an error.
    pub(super) fn advice(&self, error: &RenderError, is_deployed: bool) -> String {
        let said = match error {
            RenderError::Missing(_) => return "Install Helm, or leave the chart out in .probescope.yaml.".to_owned(),
            RenderError::Failed(_, said) => said,
            _ => return String::new(),
        };
        let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        let asks_cluster =
            || self.template_files().iter().any(|file| super::checkout::text_with(file, &[".Capabilities."]).is_some());
        let mut advice = Vec::new();
        if says(&["missing in charts/"]) {
            advice.push(format!("Run `helm dependency build {}`.", shown(&self.folder)));
        }
        if says(&["execution error", "nil pointer", "schema"]) && !is_deployed {
            advice.push(
                "If the chart needs values, pass --values FILE, or name the file in .probescope.yaml.".to_owned(),
            );
        }
        if self.lacks_values {
            advice.push(
                "It may need values that only the cluster has. If so, exclude its file in .probescope.yaml.".to_owned(),
            );
        }
        if says(&["kubeVersion"]) || (says(&["execution error"]) && asks_cluster()) {
            advice.push("To tell it the cluster's version or APIs, pass --kube-version or --api-versions.".to_owned());
        }
        advice.join(" ")
    }
}
