//! Writes into an overlay's own files. One rendering proves the drafts of many objects.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use health::model::tree::{self, Step};
use health::patch::operations::operations;
use serde_json::{Value, json};

use super::layers::{Patch, PatchPlace, Resource};
use super::{Kustomization, Layers, Overlay};
use crate::repository::file::{TextFile, real};
use crate::repository::plain::Manifest;
use crate::repository::proof::{Amendment, Proof, list_effects};
use crate::repository::protect::Writer;
use crate::repository::rendering::Rendering;
use crate::repository::source::{Recipe, Source, Written};
use crate::repository::yaml::YamlText;
use crate::repository::{WriteError, patch};

const NO_PATCH: &str = "No patch of this overlay gives the settings. A later step of the kustomization may set them.";

/// One way to change an object.
enum Way<'a> {
    /// The object's own manifest.
    Manifest(&'a Resource),
    /// A patch that the overlay has for it. With `unsets`, a removal takes the patch's own key out.
    Patch { patch: &'a Patch, unsets: bool },
    /// A new patch in the kustomization at `folder`. A strategic merge patch is the easiest to read. It would reorder
    /// containers and replace the lists of a custom resource, so a JSON patch is tried too.
    NewPatch { folder: &'a Path, name: &'a str, target: Value, merges: bool },
}

/// All that must change in one object.
struct Job<'a> {
    object: usize,
    amendments: Vec<&'a Amendment>,
    /// The ways that are left to try. The next one is the last.
    ways: Vec<Way<'a>>,
    /// Why the ways so far have failed.
    reason: String,
}

/// The files as the jobs so far would leave them.
#[derive(Clone, Default)]
struct Files {
    manifests: BTreeMap<PathBuf, Manifest>,
    others: BTreeMap<PathBuf, TextFile>,
}

struct Search<'a> {
    source: &'a Source,
    before: &'a Rendering,
    writer: Writer,
    files: Files,
    proved: Vec<&'a Amendment>,
    /// The objects for which no way is left, and why.
    refused: BTreeMap<usize, String>,
}

/// Writes into the overlay. If that fails or is not allowed, the patches of its deployer are tried.
pub(crate) fn write_or_patch_deployer(
    source: &Source,
    overlay: &Overlay,
    amendments: &[Amendment],
    writer: Writer,
    is_allowed: &dyn Fn(&[TextFile]) -> Result<(), WriteError>,
) -> Result<Written, WriteError> {
    let own = write(source, amendments, writer).and_then(|written| is_allowed(&written.files).map(|()| written));
    if own.as_ref().is_ok_and(|written| written.results.iter().any(Result::is_ok)) {
        return own;
    }
    let files = patch_deployer(source, overlay, amendments, writer).filter(|files| is_allowed(files).is_ok());
    files.map_or(own, |files| Ok(Written { files, results: vec![Ok(()); amendments.len()] }))
}

fn patch_deployer(
    source: &Source,
    overlay: &Overlay,
    amendments: &[Amendment],
    writer: Writer,
) -> Option<Vec<TextFile>> {
    let (deployer, inline) = source.deployer.as_ref().zip(source.inline.as_ref())?;
    let before =
        source.rendering().ok().filter(|it| amendments.iter().all(|one| it.objects[one.object]["sops"].is_null()))?;
    let mut patches = overlay.settings["patches"].as_array().cloned().unwrap_or_default();
    let mut steps = Vec::new();
    for Amendment { object, steps: own, .. } in amendments {
        let entry = patch::inline_entry(&before.objects[*object], own).ok()?;
        steps.push((tree::child(&inline.path, patches.len()), Some(entry.clone())));
        patches.push(entry);
    }
    if !overlay.settings["patches"][0].is_object() {
        steps = vec![(inline.path.clone(), Some(patches.clone().into()))];
    }
    let mut patched = overlay.clone();
    patched.settings["patches"] = patches.into();
    let after = source.with_recipe(Recipe::Overlay(patched)).render_with(&[]).ok()?;
    Proof::new(before, amendments).holds(&after).then(|| deployer.write(steps, writer).ok())?
}

pub(crate) fn write(source: &Source, amendments: &[Amendment], writer: Writer) -> Result<Written, WriteError> {
    let Recipe::Overlay(overlay) = &source.recipe else { return Err(anyhow!("{} is no overlay", source.name).into()) };
    let before = source.rendering()?;
    let mut by_object: BTreeMap<usize, Vec<&Amendment>> = BTreeMap::new();
    amendments.iter().for_each(|amendment| by_object.entry(amendment.object).or_default().push(amendment));
    let job = |(object, amendments)| Job::new(overlay, source.layers(overlay), before, object, amendments);
    let mut search =
        Search { source, before, writer, files: Files::default(), proved: Vec::new(), refused: BTreeMap::new() };
    search.settle(by_object.into_iter().map(job).collect());
    let (file, _) = source.file();
    let result = |amendment: &Amendment| match search.refused.get(&amendment.object) {
        Some(reason) => Err(WriteError::NoPlace(format!("{file}: {reason}"))),
        None => Ok(()),
    };
    Ok(Written { results: amendments.iter().map(result).collect(), files: search.files.all() })
}

impl<'a> Job<'a> {
    /// The overlay's own manifest comes first, then its own patches from the last one on, and then a new patch.
    fn new(
        overlay: &'a Overlay,
        layers: &'a Layers,
        before: &'a Rendering,
        index: usize,
        amendments: Vec<&'a Amendment>,
    ) -> Job<'a> {
        let object = &before.objects[index];
        let job = |ways, reason: &str| Job { object: index, amendments, ways, reason: reason.to_owned() };
        if object["sops"].is_object() {
            return job(Vec::new(), "The object is encrypted, and could not be decrypted after a patch.");
        }
        let resource = layers.resource(object);
        let mut ways = Vec::from_iter(resource.filter(|resource| resource.is_own).map(Way::Manifest));
        let patches = resource.into_iter().flat_map(|resource| resource.patches.iter().rev());
        for patch in patches.filter(|patch| patch.is_own && !layers.is_shared(patch)).map(Arc::as_ref) {
            ways.push(Way::Patch { patch, unsets: true });
            ways.extend(patch.content.is_object().then_some(Way::Patch { patch, unsets: false }));
        }
        let owner = resource
            .and_then(|resource| resource.owner.as_ref())
            .map(|(folder, name)| (folder.as_path(), name.as_str()));
        let top = object["metadata"]["name"]
            .as_str()
            .filter(|_| overlay.has_file())
            .map(|name| (overlay.folder.as_path(), name));
        if let Some((folder, name)) = owner.or(top) {
            let group =
                object["apiVersion"].as_str().and_then(|version| version.split_once('/')).map(|(group, _)| group);
            let narrowed =
                [("namespace", object["metadata"]["namespace"].as_str()), ("group", group)].map(|(key, value)| {
                    let mut target = patch::target(object, name);
                    target[key] = value?.into();
                    Some(target)
                });
            for target in [patch::target(object, name)].into_iter().chain(narrowed.into_iter().flatten()) {
                ways.extend([true, false].map(|merges| Way::NewPatch { folder, name, target: target.clone(), merges }));
            }
        }
        ways.reverse();
        job(ways, NO_PATCH)
    }

    fn steps(&self) -> Vec<Step> {
        self.amendments.iter().flat_map(|amendment| amendment.steps.clone()).collect()
    }
}

impl<'a> Search<'a> {
    /// Tries the next way of each job in one rendering, until each is proved or has no way left.
    fn settle(&mut self, mut jobs: Vec<Job<'a>>) {
        while !jobs.is_empty() {
            let mut files = self.files.clone();
            jobs.retain_mut(|job| self.draft_next_way(job, &mut files));
            let proof =
                Proof::new(self.before, jobs.iter().flat_map(|job| &job.amendments).chain(&self.proved).copied());
            let Some(after) = (!jobs.is_empty()).then(|| self.source.render_with(&files.all()).ok()) else { return };
            let effects = after.as_ref().map(|after| proof.side_effects(after)).unwrap_or_default();
            let is_met =
                |job: &Job<'_>| after.as_ref().is_some_and(|after| job.amendments.iter().all(|it| it.is_met(after)));
            if effects.is_empty() && after.as_ref().is_some_and(|after| proof.is_met(after)) {
                self.files = files;
                return self.proved.extend(jobs.iter().flat_map(|job| &job.amendments));
            }
            let has_failed =
                |job: &Job<'_>| !is_met(job) || effects.iter().any(|effect| effect.object == Some(job.object));
            // If the rendering does not show which draft is at fault, each half is tried alone.
            if jobs.len() > 1 && (after.is_none() || !jobs.iter().any(has_failed)) {
                let second = jobs.split_off(jobs.len() / 2);
                return [jobs, second].into_iter().for_each(|half| self.settle(half));
            }
            let is_alone = jobs.len() == 1;
            for job in jobs.iter_mut().filter(|job| is_alone || has_failed(job)) {
                job.ways.pop();
                if is_met(job) && !effects.is_empty() {
                    job.reason = format!("A patch would also change:{}", list_effects(&proof.describe(&effects)));
                }
            }
        }
    }

    /// Adds the job's next way that can be drafted to `files`. Returns whether there is one.
    fn draft_next_way(&mut self, job: &mut Job<'_>, files: &mut Files) -> bool {
        while let Some(way) = job.ways.last() {
            match files.change(way, &self.before.objects[job.object], &job.steps(), self.writer) {
                Ok(()) => return true,
                Err(WriteError::NoPlace(reason)) => job.reason = reason,
                Err(WriteError::Failed(_)) => {}
            }
            job.ways.pop();
        }
        self.refused.insert(job.object, job.reason.clone());
        false
    }
}

impl Files {
    fn all(&self) -> Vec<TextFile> {
        let mut all = Vec::from_iter(
            self.manifests.values().cloned().map(Manifest::into_file).chain(self.others.values().cloned()),
        );
        all.retain(|file| file.text != file.saved_text());
        // A kustomization is saved after the new patch that it names.
        all.sort_by_key(|file| !file.saved_text().is_empty());
        all
    }

    fn open(&self, path: &Path, writer: Writer) -> Result<TextFile, WriteError> {
        let file = self.others.get(&real(path)).cloned().map_or_else(|| TextFile::read(path), Ok)?;
        writer.may_change(&file).map_err(WriteError::NoPlace).map(|()| file)
    }

    fn put(&mut self, file: TextFile) {
        self.others.insert(real(&file.path), file);
    }

    /// After an error, the files are as they were.
    fn change(&mut self, way: &Way<'_>, object: &Value, steps: &[Step], writer: Writer) -> Result<(), WriteError> {
        match way {
            Way::Manifest(resource @ Resource { file, line, .. }) => {
                if !self.manifests.contains_key(file) {
                    self.manifests.insert(file.clone(), Manifest::open(file, writer)?);
                }
                let manifest = self.manifests.get_mut(file).context("the manifest is gone")?;
                let draft = manifest.drafts(*line, resource.own_name(), object, steps).into_iter().flatten().next();
                manifest.replace(*line, draft.context("the manifest has no place for it")?);
            }
            Way::Patch { patch, unsets } => {
                let change = |mut yaml: YamlText| match patch.content.is_array() {
                    true => patch::extend_operations(&mut yaml, object, steps).map(|()| yaml.text),
                    false => patch::merge_into(&mut yaml, patch.document, object, steps, *unsets).map(|()| yaml.text),
                };
                let changed = match &patch.place {
                    PatchPlace::File(path) => {
                        self.open(path, writer).and_then(|file| Ok(file.with_text(change(file.yaml()?)?)))?
                    }
                    PatchPlace::Inline(path, inline) => {
                        let file = self.open(path, writer)?;
                        let mut yaml = file.yaml()?;
                        let text = yaml.value_at(0, inline).unwrap_or_default();
                        yaml.set(0, inline, &change(YamlText::parse(text.as_str().unwrap_or_default())?)?.into())?;
                        file.with_text(yaml.text)
                    }
                    PatchPlace::Deployer(_) => return Err(anyhow!("the patch is the deployer's").into()),
                };
                self.put(changed);
            }
            Way::NewPatch { folder, name, target, merges } => {
                let file =
                    self.open(&Kustomization::in_folder(folder).context("the kustomization is gone")?.file, writer)?;
                let file_name = self.free_name(folder, name);
                let mut kustomization = file.yaml()?;
                kustomization.append(0, &["patches".to_owned()], json!({"path": file_name, "target": target}))?;
                let text = new_patch(object, name, steps, *merges)?;
                let text = if file.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
                let patch = TextFile::new(folder.join(file_name), text);
                writer.may_change(&patch).map_err(WriteError::NoPlace)?;
                self.put(patch);
                self.put(file.with_text(kustomization.text));
            }
        }
        Ok(())
    }

    fn free_name(&self, folder: &Path, name: &str) -> String {
        let stem: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let mut names =
            (1..).map(|n| if n == 1 { format!("{stem}-health.yaml") } else { format!("{stem}-health-{n}.yaml") });
        let is_free = |path: PathBuf| fs::symlink_metadata(&path).is_err() && !self.others.contains_key(&path);
        names.find(|name| is_free(folder.join(name))).unwrap_or_default()
    }
}

fn new_patch(object: &Value, name: &str, steps: &[Step], merges: bool) -> Result<String> {
    if !merges {
        return patch::to_yaml(&json!(operations(object, steps)));
    }
    let head = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {"name": name}});
    let mut yaml = YamlText::parse(&patch::to_yaml(&head)?)?;
    patch::merge_into(&mut yaml, 0, object, steps, false).map(|()| yaml.text)
}
