//! Renders a Kustomize overlay, and follows its files to where a setting comes from.

mod build;
mod kustomization;
mod layers;
mod locate;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;

pub(super) use self::build::post_render;
pub(super) use self::kustomization::Kustomization;
pub(super) use self::layers::Layers;
pub(super) use self::locate::{line_of, locate};
pub(super) use self::write::{write, write_or_patch_deployer};
use super::Options;
use super::chart::CHART_FILE;
use super::checkout::{git_root, text_with};
use super::file::{TextFile, documents_in, drafted, real};
use super::renderer::{RenderError, Renderers};
use crate::manifest;

#[derive(Clone, Debug)]
pub(crate) struct Overlay {
    pub(super) folder: PathBuf,
    /// The keys that a deployer adds to the kustomization.
    settings: Value,
    /// The resources of a folder that has no kustomization. A deployer makes one that lists them.
    listed: Option<Vec<PathBuf>>,
    /// With this, a kustomization may use any file below it, as in Flux. Without it, only those in its own folder.
    root: Option<PathBuf>,
    /// All files that the build reads, with their links resolved.
    pub(super) files: BTreeSet<PathBuf>,
    renderers: Renderers,
}

impl Overlay {
    pub(super) fn alone(folder: PathBuf, options: &Options) -> Overlay {
        let root = options.builds_as_flux.then(|| git_root(&folder).unwrap_or_else(|| real(Path::new("."))));
        Overlay { root, ..Overlay::deployed(folder, json!({}), false, options) }
    }

    pub(super) fn deployed(folder: PathBuf, settings: Value, recurses: bool, options: &Options) -> Overlay {
        let listed = Kustomization::in_folder(&folder).is_none().then(|| resources_in(&folder, recurses, options));
        let renderers = options.renderers.clone();
        let overlay = Overlay { folder, settings, listed, root: None, files: BTreeSet::new(), renderers };
        let files =
            overlay.top(&[]).with_included().iter().flat_map(Kustomization::files).map(|file| real(&file)).collect();
        Overlay { files, ..overlay }
    }

    pub(super) fn within(self, root: PathBuf) -> Overlay {
        Overlay { root: Some(root), ..self }
    }

    pub(super) fn has_file(&self) -> bool {
        self.listed.is_none()
    }

    /// Returns whether this is a folder of manifests to which nothing is done.
    pub(super) fn is_plain(&self) -> bool {
        !self.has_settings() && self.listed.as_ref().is_some_and(|listed| listed.iter().all(|path| path.is_file()))
    }

    /// Returns whether the kustomization is built on no other.
    pub(super) fn is_base(&self) -> bool {
        self.top(&[]).with_included()[1..].iter().all(Kustomization::is_component)
    }

    fn has_settings(&self) -> bool {
        self.settings.as_object().is_some_and(|settings| !settings.is_empty())
    }

    /// Returns the kustomization as it is built: with `draft` saved, and with the deployer's keys.
    pub(super) fn top(&self, draft: &[TextFile]) -> Kustomization {
        let mut top = self.own_top();
        if let Some(file) = drafted(draft, &real(&top.file)) {
            top.content = documents_in(&file.text).into_iter().next().unwrap_or_default();
        }
        for (key, value) in
            self.settings.as_object().into_iter().flatten().filter(|_| top.content.is_object()).collect::<Vec<_>>()
        {
            match (&mut top.content[key], value) {
                (Value::Array(own), Value::Array(more)) => own.extend(more.iter().cloned()),
                (own, _) => *own = value.clone(),
            }
        }
        top
    }

    fn own_top(&self) -> Kustomization {
        let inside = |path: &PathBuf| path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy().into_owned();
        let listing = || {
            let resources = Value::from_iter(self.listed.iter().flatten().map(inside));
            Kustomization::unsaved(&self.folder, json!({"resources": resources}))
        };
        Kustomization::in_folder(&self.folder).unwrap_or_else(listing)
    }

    /// Says what to do about an error.
    pub(super) fn advice(error: &RenderError) -> &'static str {
        match error {
            RenderError::Missing(_) => "Install kustomize or kubectl, or leave the folder out in .probescope.yaml.",
            RenderError::Failed(_, said) if said.contains("--enable-") || said.contains("plugins disabled") => {
                "probescope turns on no plugin. Build it yourself, and pipe that to `probescope check -`."
            }
            RenderError::Failed(_, said) if said.contains("security; file") => {
                "Kustomize reads no file outside the folder of a kustomization. If Flux deploys this, pass --as-flux."
            }
            _ => "",
        }
    }
}

/// Lists a folder as Flux does: each manifest, and each folder that has a kustomization in place of its files.
fn resources_in(folder: &Path, recurses: bool, options: &Options) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(if recurses { usize::MAX } else { 1 }).sort_by_file_name();
    let is_wanted = |path: &Path| !options.policy.excludes(path) && !path.join(CHART_FILE).is_file();
    let mut entries = walk.into_iter().filter_entry(|entry| manifest::is_searched(entry) && is_wanted(entry.path()));
    let mut resources = Vec::new();
    while let Some(Ok(entry)) = entries.next() {
        let path = entry.into_path();
        if let Some(inner) = Kustomization::in_folder(&path).filter(|_| recurses) {
            entries.skip_current_dir();
            resources.extend((!inner.is_component()).then_some(path));
        } else if text_with(&path, &["apiVersion"]).is_some_and(|text| text.contains("metadata")) {
            resources.push(path);
        }
    }
    resources
}
