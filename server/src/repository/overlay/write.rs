//! Writes settings into an overlay's own files. Each draft is proved on a temporary copy.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::layers::{Patch, Resource};
use super::{Kustomization, Layers, Overlay};
use crate::repository::file::{TextFile, copy, real, shown};
use crate::repository::proof::{Proof, list_effects};
use crate::repository::rendering::Rendering;
use crate::repository::yaml::YamlText;
use crate::repository::{WriteError, patch, plain};

type Draft = Result<Vec<TextFile>>;

pub(in crate::repository) fn write(overlay: &Overlay, mut proof: Proof<'_>) -> Result<Vec<TextFile>, WriteError> {
    let top = Kustomization::in_folder(&overlay.folder).context("the kustomization is gone")?;
    let layers = Layers::read(&overlay.folder, &overlay.namespace);
    let resource = layers.resource(&proof.rendered.workload);
    let name = resource.map_or(proof.rendered.workload.source().name, |resource| resource.inner_name.clone());
    let mut drafts = resource.map(|resource| changes_to_own_files(resource, &proof)).unwrap_or_default();
    drafts.extend(new_patches(&top, &name, &proof));

    let file = shown(&top.file);
    let copy = Copy::of(overlay, top)?;
    proof.learn_random(&copy.render(&[])?);
    let mut reason =
        "No patch of this overlay gives the settings. A later step of the kustomization may set them.".to_owned();
    for draft in drafts.into_iter().flatten() {
        match copy.render(&draft) {
            Ok(after) if proof.holds(&after) => return Ok(draft),
            Ok(after) if proof.is_met(&after) => {
                reason = format!("A patch would also change:{}", list_effects(&proof.side_effects(&after)));
            }
            _ => {}
        }
    }
    Err(WriteError::NoPlace(format!("{file}: {reason}")))
}

/// Returns changes to the overlay's own manifest, and then to its own patches, the last one first.
fn changes_to_own_files(resource: &Resource, proof: &Proof<'_>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for own in resource.patches.iter().rev().filter(|patch| patch.is_own) {
        if own.content().is_array() {
            drafts.push(change_patch(own, |yaml| patch::extend_operations(yaml, proof)));
        } else {
            let merge = |unsets| change_patch(own, |yaml| patch::merge_into(yaml, own.document, proof, unsets));
            drafts.extend([merge(true), merge(false)]);
        }
    }
    let manifest = resource.is_own.then(|| TextFile::read(&resource.file).ok()).flatten();
    if let Some((file, yaml)) = manifest.and_then(|file| file.yaml().ok().map(|yaml| (file, yaml))) {
        let places = plain::places_of(&yaml, &proof.object()["kind"], resource.own_name());
        let edit = |(document, root): (usize, Vec<String>)| {
            Ok(vec![file.with_text(plain::edit(&file.text, document, &root, proof)?)])
        };
        drafts.splice(..0, places.into_iter().map(edit));
    }
    drafts
}

fn change_patch(patch: &Patch, change: impl FnOnce(&mut YamlText) -> Result<()>) -> Draft {
    let mut yaml = patch.yaml.clone();
    change(&mut yaml)?;
    let Some(inline) = &patch.inline else { return Ok(vec![patch.file.with_text(yaml.text)]) };
    let mut kustomization = patch.file.yaml()?;
    kustomization.set(0, inline, &yaml.text.into())?;
    Ok(vec![patch.file.with_text(kustomization.text)])
}

/// A strategic merge patch is the easiest to read. It would reorder containers and replace the lists of a custom
/// resource, so a JSON patch is tried too.
fn new_patches(top: &Kustomization, name: &str, proof: &Proof<'_>) -> Vec<Draft> {
    let object = proof.object();
    let merge = || {
        let head = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {"name": name}});
        let mut yaml = YamlText::parse(&patch::to_yaml(&head)?)?;
        patch::merge_into(&mut yaml, 0, proof, false).map(|()| yaml.text)
    };
    let texts = [merge(), patch::to_yaml(&patch::operations(proof).into())];
    let target = json!({"kind": object["kind"], "name": name.replace('.', "[.]")});
    let with = |key: &str, value: &Value| {
        let mut narrow = target.clone();
        narrow[key] = value.clone();
        value.is_string().then_some(narrow)
    };
    let targets = [with("namespace", &object["metadata"]["namespace"]), with("group", &group(object))];
    let stem: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let names = (1..).map(|n| if n == 1 { format!("{stem}-health.yaml") } else { format!("{stem}-health-{n}.yaml") });
    let file_name =
        names.into_iter().find(|name| fs::symlink_metadata(top.folder.join(name)).is_err()).unwrap_or_default();
    let draft = |target: &Value, text: &String| {
        let file = TextFile::read(&top.file)?;
        let mut kustomization = file.yaml()?;
        kustomization.append(0, &["patches".to_owned()], json!({"path": file_name, "target": target}))?;
        let text = if file.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text.clone() };
        Ok(vec![TextFile::new(top.folder.join(&file_name), text), file.with_text(kustomization.text)])
    };
    let targets = [&target].into_iter().chain(targets.iter().flatten());
    targets.flat_map(|target| texts.iter().flatten().map(|text| draft(target, text))).collect()
}

fn group(object: &Value) -> Value {
    object["apiVersion"].as_str().and_then(|version| version.split_once('/')).map(|(group, _)| group).into()
}

/// A copy of the files that an overlay uses, at the same paths below a temporary folder.
struct Copy<'a> {
    overlay: &'a Overlay,
    root: TempDir,
}

impl<'a> Copy<'a> {
    fn of(overlay: &'a Overlay, top: Kustomization) -> Result<Copy<'a>> {
        let copied = Copy { overlay, root: tempfile::tempdir()? };
        for kustomization in top.with_included() {
            for file in kustomization.files() {
                copy(&file, &copied.place(&real(&file)))?;
            }
            // A kustomization may reach a file or a base through a symbolic link.
            #[cfg(unix)]
            for link in kustomization.links() {
                let place = copied.place(&link);
                fs::create_dir_all(place.parent().unwrap_or(&place))?;
                _ = std::os::unix::fs::symlink(copied.place(&real(&link)), place);
            }
        }
        Ok(copied)
    }

    fn place(&self, absolute: &Path) -> PathBuf {
        self.root
            .path()
            .join(PathBuf::from_iter(absolute.components().filter(|part| matches!(part, Component::Normal(_)))))
    }

    /// Renders the overlay as it would be with `draft` saved.
    fn render(&self, draft: &[TextFile]) -> Result<Rendering> {
        draft.iter().try_for_each(|file| fs::write(self.place(&real(&file.path)), &file.text))?;
        let text = self.overlay.render_from(&self.place(&real(&self.overlay.folder)));
        draft.iter().try_for_each(|file| fs::write(self.place(&real(&file.path)), file.saved_text()))?;
        Rendering::read(text.context("a copy of the overlay cannot be built")?)
    }
}
