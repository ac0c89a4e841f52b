//! Runs Kustomize. It turns on no plugin, and it downloads nothing unless the user allows that.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use health::model::tree;
use serde_json::{Value, json};

use super::kustomization::PATCH_KEYS;
use super::{Kustomization, Overlay};
use crate::repository::file::{TextFile, drafted, real, shown};
use crate::repository::renderer::{self, RenderError, Renderers};
use crate::repository::scratch::Scratch;

impl Overlay {
    /// Builds the overlay as it would be with `draft` saved.
    pub(crate) fn render(&self, draft: &[TextFile]) -> Result<String, RenderError> {
        let family = self.top(draft).with_included();
        family.iter().try_for_each(|kustomization| self.check_reach(kustomization))?;
        if self.listed.as_ref().is_some_and(Vec::is_empty) && !self.has_settings() {
            return Ok(String::new());
        } else if draft.is_empty() && self.has_file() && !self.has_settings() {
            return kustomize(&self.folder, self.root.is_some(), &self.renderers);
        }
        let copy = self.copy(&family, draft)?;
        let built = kustomize(&copy.path().join(below(&self.folder)), self.root.is_some(), &self.renderers);
        built.map_err(|error| error.without_prefix(copy.path()))
    }

    fn check_reach(&self, kustomization: &Kustomization) -> Result<(), RenderError> {
        let file = shown(&kustomization.file);
        if kustomization.names_remote() && !self.renderers.may_download {
            let advice = "To let Kustomize download it, pass --allow-remote-bases";
            return Err(RenderError::Refused(format!("{file} names a remote base or file. {advice}.")));
        }
        let Some(root) = &self.root else { return Ok(()) };
        if !kustomization.content.is_object() {
            return Err(RenderError::Refused(format!("{file} is empty, or not valid YAML.")));
        }
        match kustomization.named_paths().iter().find(|path| !real(path).starts_with(root)) {
            Some(outside) => {
                Err(RenderError::Refused(format!("{file} names {}, which is outside the repository.", shown(outside))))
            }
            None => Ok(()),
        }
    }

    /// Copies the files that the build reads, to the same paths below a private folder.
    fn copy(&self, family: &[Kustomization], draft: &[TextFile]) -> std::io::Result<Scratch> {
        let copy = Scratch::new()?;
        for kustomization in family {
            for file in
                kustomization.files().iter().map(|file| real(file)).filter(|file| drafted(draft, file).is_none())
            {
                copy.put(below(&file), fs::read(&file)?)?;
            }
            // A kustomization may reach a file or a base through a symbolic link.
            #[cfg(unix)]
            for link in kustomization.links() {
                _ = copy.make(&below(&link), |place| {
                    std::os::unix::fs::symlink(copy.path().join(below(&real(&link))), place)
                });
            }
        }
        draft.iter().try_for_each(|file| copy.put(below(&real(&file.path)), &file.text).map(drop))?;
        if self.has_settings() || !self.has_file() {
            copy.put(below(&real(&family[0].file)), family[0].content.to_string())?;
        }
        Ok(copy)
    }
}

/// Applies the patches of a HelmRelease's post-renderer to what Helm has printed.
pub(crate) fn post_render(text: &str, settings: &Value, renderers: &Renderers) -> Result<String, RenderError> {
    // Only patches that are written inline are taken, so that no file or address is read.
    let patch = |entry: &Value| {
        let content = if entry["kind"].is_string() { entry } else { entry.get("patch")? };
        Some(json!({"patch": tree::as_text(content), "target": entry["target"]}))
    };
    let lists = PATCH_KEYS.into_iter().filter_map(|key| settings[key].as_array());
    let patches = Vec::from_iter(lists.flatten().filter_map(patch));
    if patches.is_empty() {
        return Ok(text.to_owned());
    }
    let folder = Scratch::new()?;
    folder.put("chart.yaml", text)?;
    folder.put("kustomization.yaml", json!({"resources": ["chart.yaml"], "patches": patches}).to_string())?;
    kustomize(folder.path(), false, renderers)
}

fn below(absolute: &Path) -> PathBuf {
    absolute.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

fn kustomize(folder: &Path, reads_any_file: bool, renderers: &Renderers) -> Result<String, RenderError> {
    let run = |program, command: &str| {
        let flag = reads_any_file.then_some("--load-restrictor=LoadRestrictionsNone".into());
        let arguments = Vec::from_iter([OsString::from(command), real(folder).into()].into_iter().chain(flag));
        renderer::run(program, &arguments, renderers.time_limit)
    };
    match run("kustomize", "build") {
        Err(RenderError::Missing(_)) => run("kubectl", "kustomize").map_err(|error| match error {
            RenderError::Missing(_) => RenderError::Missing("kustomize"),
            other => other,
        }),
        rendered => rendered,
    }
}
