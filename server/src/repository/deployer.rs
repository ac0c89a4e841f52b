//! Reads the objects that tell Flux and Argo CD what to deploy, and writes into them.

mod argo_cd;
mod flux;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use health::model::tree::{self, KeyPath, Step};
use health::view::report::Unread;
use serde_json::Value;

use super::chart::{CHART_FILE, Chart};
use super::checkout::is_remote_of;
use super::file::{TextFile, shown};
use super::overlay::{self, Overlay};
use super::plain::{self, Manifest};
use super::proof::Amendment;
use super::protect::Writer;
use super::source::{Recipe, Source};
use super::{Repository, WriteError, patch};
use crate::manifest::{Variables, YamlNode};

/// Only a file that names one of these API groups can hold a deployer, or the source that one refers to.
pub(super) const GROUPS: [&str; 2] = [".toolkit.fluxcd.io/", "argoproj.io/"];
/// These groups have the deployers that build a folder.
pub(super) const BUILDER_GROUPS: [&str; 2] = ["kustomize.toolkit.fluxcd.io/", "argoproj.io/"];

/// A HelmRelease, a Flux Kustomization or an Argo CD Application.
#[derive(Clone)]
pub(super) struct Deployer {
    /// The object as it is written, with its variables.
    written: Value,
    /// The object as the cluster gets it.
    pub(super) object: Value,
    pub(super) home: Home,
}

#[derive(Clone)]
pub(super) enum Home {
    File {
        path: PathBuf,
        line: u32,
    },
    /// The index of an object that another source renders.
    Rendered {
        parent: Arc<Source>,
        object: usize,
    },
}

/// Where a deployer keeps what a write may change: the values of a chart, or the patches of a folder.
#[derive(Clone, Debug)]
pub(super) struct Inline {
    pub(super) path: KeyPath,
    pub(super) form: InlineForm,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum InlineForm {
    Structured,
    /// Argo CD loses a `null` in its `valuesObject`.
    WithoutNulls,
    /// A text that holds YAML.
    Text,
}

/// What one deployer gives.
#[derive(Default)]
pub(super) struct Deployed {
    pub(super) sources: Vec<Source>,
    pub(super) unrendered: Vec<Unread>,
}

/// Finds the sources that a deployer refers to, in the repository and among the objects beside it.
pub(super) struct Resolver<'a> {
    pub(super) repository: &'a Repository,
    pub(super) siblings: &'a [Value],
}

pub(super) fn is_deployer(api_version: &str, kind: &str) -> bool {
    let group = api_version.split('/').next().unwrap_or_default();
    matches!(
        (group, kind),
        ("helm.toolkit.fluxcd.io", "HelmRelease")
            | ("kustomize.toolkit.fluxcd.io", "Kustomization")
            | ("argoproj.io", "Application" | "ApplicationSet")
    )
}

/// Returns whether an object is a deployer, or one that a deployer can refer to. A dump has the workloads themselves.
pub(super) fn is_needed(node: &YamlNode) -> bool {
    let (api_version, kind) = (node.text_of("apiVersion"), node.text_of("kind"));
    let is_referred_to =
        api_version.starts_with("source.toolkit.fluxcd.io/") || ["ConfigMap", "Secret"].contains(&kind);
    (is_deployer(api_version, kind) || is_referred_to) && node.at("/metadata/uid").is_none()
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Deployer {
    /// `written` is the object before its parent's variables are filled in, and `node` is the object after that.
    pub(super) fn new(written: Value, node: &YamlNode, home: Home) -> Option<Deployer> {
        is_deployer(node.text_of("apiVersion"), node.text_of("kind")).then(|| {
            let mut node = node.clone();
            if node.text_of("apiVersion").contains(GROUPS[0]) {
                Variables::default().fill(&mut node);
            }
            Deployer { written, object: node.value(), home }
        })
    }

    pub(super) fn in_file(path: &Path, node: &YamlNode) -> Option<Deployer> {
        Deployer::new(node.value(), node, Home::File { path: path.to_owned(), line: node.line })
    }

    fn name(&self) -> &str {
        text(&self.object["metadata"]["name"]).unwrap_or_default()
    }

    fn namespace(&self) -> Option<&str> {
        let of_parent = match &self.home {
            Home::Rendered { parent, .. } => parent.own_namespace.as_deref(),
            Home::File { .. } => None,
        };
        text(&self.object["metadata"]["namespace"]).or(of_parent)
    }

    /// Returns a title such as `HelmRelease shop/cart`.
    pub(super) fn title(&self) -> String {
        let namespace = self.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("{} {namespace}{}", text(&self.object["kind"]).unwrap_or_default(), self.name())
    }

    /// Returns the folder or the source that the deployer is in. It is never the name of a file.
    pub(super) fn environment(&self) -> String {
        match &self.home {
            Home::File { path, .. } => health::view::report::folder_of(&shown(path)),
            Home::Rendered { parent, .. } => parent.name.clone(),
        }
    }

    pub(super) fn parent(&self) -> Option<&Source> {
        if let Home::Rendered { parent, .. } = &self.home { Some(parent) } else { None }
    }

    /// Returns a file or folder of the repository that the deployer is in.
    pub(super) fn anchor(&self) -> &Path {
        match &self.home {
            Home::File { path, .. } => path,
            Home::Rendered { parent, .. } => parent.recipe.folder(),
        }
    }

    /// Returns the file and the line that give the value at `path`, or the nearest value above it.
    pub(super) fn line_of(&self, path: &[String]) -> (String, Option<u32>) {
        match &self.home {
            Home::File { path: file, line } => (shown(file), Some(plain::line_in(file, *line, path).unwrap_or(*line))),
            Home::Rendered { parent, object } => parent.line_of(*object, path),
        }
    }

    /// Returns the files in which the deployer has `steps`. Nothing else changes in any object.
    pub(super) fn write(&self, steps: Vec<Step>, writer: Writer) -> Result<Vec<TextFile>, WriteError> {
        let is_filled_in = |path: &KeyPath| {
            let written = tree::at(&self.written, path);
            patch::has_variable(written)
                && (written != tree::at(&self.object, path) || !written.to_string().contains("\\n"))
        };
        if let Some((path, _)) = steps.iter().find(|(path, _)| is_filled_in(path)) {
            let reason = "comes from a variable, so it is not changed. Change it where the variable is set";
            return Err(WriteError::NoPlace(format!("{}: {} {reason}.", self.place_of(path), path.join("."))));
        }
        match &self.home {
            Home::File { path, line } => {
                let mut manifest = Manifest::open(path, writer)?;
                manifest.write_steps(*line, &self.written, steps)?;
                Ok(vec![manifest.into_file()])
            }
            Home::Rendered { parent, object } => {
                let written = overlay::write(parent, &[Amendment::of_steps(*object, steps)], writer)?;
                written.results.into_iter().collect::<Result<(), _>>().map(|()| written.files)
            }
        }
    }

    /// Returns the chart that renders the deployer, if one does. Such a deployer is in no file that can be changed.
    pub(super) fn parent_chart(&self) -> Option<&Source> {
        self.parent().filter(|parent| matches!(parent.recipe, Recipe::Chart(_)))
    }

    /// Returns [`Deployer::line_of`] as `file:line`.
    pub(super) fn place_of(&self, path: &[String]) -> String {
        let (file, line) = self.line_of(path);
        health::view::report::place(Some(&file), line).unwrap_or_default()
    }
}

impl Resolver<'_> {
    pub(super) fn sources(&self, deployer: Deployer) -> Deployed {
        let mut deployed = Deployed::default();
        match text(&deployer.object["kind"]).unwrap_or_default() {
            "HelmRelease" => flux::release(self, &deployer, &mut deployed),
            "Kustomization" => flux::kustomization(self, &deployer, &mut deployed),
            "Application" => argo_cd::application(self, &deployer, &mut deployed),
            _ => deployed.leave_out(
                &deployer,
                "Argo CD makes its Applications in the cluster. Check the folders that they name.",
            ),
        }
        deployed
    }

    /// Returns the object that a reference names. One beside the deployer comes before one in any other file.
    fn referred(&self, reference: &Value) -> Option<Value> {
        let is_it = |object: &Value| {
            let namespaces = text(&reference["namespace"]).zip(text(&object["metadata"]["namespace"]));
            object["kind"] == reference["kind"]
                && object["metadata"]["name"] == reference["name"]
                && namespaces.is_none_or(|(one, other)| one == other)
        };
        let elsewhere = || {
            let mut all = self.repository.checkout.objects().iter().map(|(_, node)| node);
            all.find_map(|node| (reference["kind"] == node.text_of("kind")).then(|| node.value()).filter(is_it))
        };
        self.siblings.iter().find(|object| is_it(object)).cloned().or_else(elsewhere)
    }

    /// Returns the place of `path` in this repository, and the top of the repository. `url` is the address of the
    /// repository that the deployer reads, where that may be another one.
    fn local(&self, deployer: &Deployer, path: &str, url: Option<&str>) -> Option<(PathBuf, PathBuf)> {
        let (found, root) = self.repository.checkout.resolve(deployer.anchor(), path)?;
        // Every repository has a top, so that path alone says nothing.
        let is_telling = found != root || found.join(CHART_FILE).is_file();
        url.is_none_or(|url| is_remote_of(&root, url).unwrap_or(is_telling)).then_some((found, root))
    }

    /// Returns the chart in `folder` or, if there is none, in the folder that the policy file has for `name`.
    fn chart(&self, folder: Option<PathBuf>, name: &str) -> Result<Chart, String> {
        let options = &self.repository.options;
        let name = name.trim_end_matches('/').rsplit('/').next().unwrap_or(name);
        let listed =
            || options.policy.remote_charts.iter().find(|(known, _)| known == name).map(|(_, folder)| folder.clone());
        let folder = folder.filter(|folder| folder.join(CHART_FILE).is_file()).or_else(listed);
        let absent = || {
            format!(
                "Its chart {name} is not in this repository. Pull it, and name its folder under remoteCharts in .probescope.yaml."
            )
        };
        Ok(Chart::new(folder.ok_or_else(absent)?, options))
    }

    /// Returns the source that builds `overlay`.
    fn build(&self, deployer: &Deployer, overlay: Overlay, namespace: Option<&str>, patches: KeyPath) -> Source {
        let inline = Inline { path: patches, form: InlineForm::Structured };
        Source::new(Recipe::Overlay(overlay), namespace, &self.repository.options).deployed_by(deployer, inline)
    }

    fn is_wanted(&self, namespace: Option<&str>) -> bool {
        let wanted = &self.repository.options.namespaces;
        wanted.is_empty() || namespace.is_none_or(|own| wanted.iter().any(|name| name == own))
    }
}

impl Deployed {
    fn leave_out(&mut self, deployer: &Deployer, reason: &str) {
        self.note(deployer, &format!("was not rendered. {reason}"));
    }

    fn note(&mut self, deployer: &Deployer, predicate: &str) {
        let (file, line) = deployer.line_of(&[]);
        let within = deployer.parent().map(|parent| format!(" in {}", parent.name)).unwrap_or_default();
        let message = health::redact::text(&format!("{}{within} {predicate}", deployer.title()));
        self.unrendered.push(Unread { elsewhere: true, ..Unread::at(&file, line, message) });
    }
}
