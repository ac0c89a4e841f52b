//! Works out which file gives each workload of an overlay, and which patches may change it.
//!
//! This follows only the usual fields of a kustomization. It guides a search, and a rendering is the proof.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use health::{Key, Workload};
use serde_json::Value;

use super::Kustomization;
use crate::manifest::{self, Source};
use crate::repository::file::TextFile;
use crate::repository::tree::KeyPath;
use crate::repository::yaml::YamlText;

/// Bases can include each other many times over, so only this many are read.
const MAX_KUSTOMIZATIONS: usize = 2_000;
const MAX_DEPTH: usize = 32;

pub(crate) struct Layers {
    resources: Vec<Resource>,
}

pub(crate) struct Resource {
    pub(super) file: PathBuf,
    pub(super) workload: Workload,
    pub(super) source: Source,
    /// The names that the object has had, from the file's own to the last.
    names: Vec<String>,
    /// The object's name as it enters the top kustomization.
    pub(super) inner_name: String,
    /// Whether the top kustomization lists the file itself.
    pub(super) is_own: bool,
    /// The patches whose target may be this object, in the order in which they are applied.
    pub(super) patches: Vec<Rc<Patch>>,
}

pub(super) struct Patch {
    /// The patch's file or, for a patch that is written inline, the kustomization's.
    pub(super) file: TextFile,
    /// The path of an inline patch in the kustomization.
    pub(super) inline: Option<KeyPath>,
    pub(super) yaml: YamlText,
    pub(super) document: usize,
    pub(super) is_own: bool,
    target: Value,
}

impl Layers {
    pub(crate) fn read(folder: &Path, namespace: &str) -> Layers {
        let mut resources = Vec::new();
        let mut reader = Reader { namespace, budget: MAX_KUSTOMIZATIONS };
        Kustomization::in_folder(folder).into_iter().for_each(|top| reader.read(&top, 0, &mut resources));
        Layers { resources }
    }

    /// Returns the resource that becomes the rendered `workload`.
    pub(crate) fn resource(&self, workload: &Workload) -> Option<&Resource> {
        let Key { kind, name, namespace } = &workload.source();
        let of_kind = || self.resources.iter().filter(|resource| resource.workload.source().kind == *kind);
        let mut named = Vec::from_iter(of_kind().filter(|resource| resource.names.last() == Some(name)));
        if named.is_empty() {
            // A transformer or a patch can rename an object too.
            named.extend(of_kind().filter(|resource| name.contains(resource.own_name())));
            if named.len() > 1 {
                return None;
            }
        }
        let likeness = |resource: &&Resource| {
            (resource.workload.key.name == workload.key.name, resource.workload.key.namespace == *namespace)
        };
        named.into_iter().rev().max_by_key(likeness)
    }
}

impl Resource {
    pub(crate) fn own_name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }
}

impl Patch {
    pub(super) fn content(&self) -> Value {
        self.yaml.value_at(self.document, &[]).unwrap_or_default()
    }

    fn may_select(&self, resource: &Resource) -> bool {
        let is_kind = |kind: &Value| kind.as_str().is_none_or(|kind| kind == resource.workload.source().kind.name());
        // A name in a target is a regular expression, which is taken to match.
        let is_name = |name: &Value| {
            name.as_str()
                .is_none_or(|name| name.contains(['*', '|', '[', '+']) || resource.names.iter().any(|own| own == name))
        };
        let content = self.content();
        match &self.target {
            Value::Null => is_kind(&content["kind"]) && is_name(&content["metadata"]["name"]),
            target => is_kind(&target["kind"]) && is_name(&target["name"]),
        }
    }
}

struct Reader<'a> {
    namespace: &'a str,
    budget: usize,
}

impl Reader<'_> {
    /// Adds the kustomization's resources to `resources`, and applies it to all of them, as a component does.
    fn read(&mut self, kustomization: &Kustomization, depth: usize, resources: &mut Vec<Resource>) {
        if depth > MAX_DEPTH || self.budget == 0 {
            return;
        }
        self.budget -= 1;
        for path in ["resources", "bases"].into_iter().flat_map(|key| kustomization.paths(key)) {
            let mut added = Vec::new();
            match Kustomization::in_folder(&path) {
                Some(base) => self.read(&base, depth + 1, &mut added),
                None => added = self.resources_in(&path, depth == 0),
            }
            resources.append(&mut added);
        }
        for component in kustomization.paths("components").iter().filter_map(|folder| Kustomization::in_folder(folder))
        {
            self.read(&component, depth + 1, resources);
        }
        let patches = patches(kustomization, depth == 0);
        let affix = |key: &str| kustomization.content[key].as_str().unwrap_or_default();
        for resource in resources {
            resource.inner_name = resource.names.last().cloned().unwrap_or_default();
            resource.names.push(format!("{}{}{}", affix("namePrefix"), resource.inner_name, affix("nameSuffix")));
            let selecting = Vec::from_iter(patches.iter().filter(|patch| patch.may_select(resource)).cloned());
            resource.patches.extend(selecting);
        }
    }

    fn resources_in(&self, file: &Path, is_own: bool) -> Vec<Resource> {
        let objects =
            std::fs::File::open(file).ok().and_then(|input| manifest::objects(input).ok()).unwrap_or_default();
        let workloads = objects.into_iter().flat_map(|node| manifest::workloads_in(node, self.namespace));
        let resource = |(workload, source): (Workload, Source)| Resource {
            file: file.to_owned(),
            names: vec![workload.source().name],
            inner_name: String::new(),
            workload,
            source,
            is_own,
            patches: Vec::new(),
        };
        workloads.map(resource).collect()
    }
}

fn patches(kustomization: &Kustomization, is_own: bool) -> Vec<Rc<Patch>> {
    let mut all = Vec::new();
    for key in ["patchesStrategicMerge", "patches", "patchesJson6902"] {
        for (index, entry) in kustomization.content[key].as_array().into_iter().flatten().enumerate() {
            let text = entry.as_str().or(entry["path"].as_str()).or(entry["patch"].as_str()).unwrap_or_default();
            let is_file = entry["patch"].is_null() && kustomization.folder.join(text).is_file();
            let within =
                [key.to_owned(), index.to_string()].into_iter().chain(entry.is_object().then(|| "patch".to_owned()));
            let inline = (!is_file).then(|| within.collect::<KeyPath>());
            let path = if is_file { kustomization.folder.join(text) } else { kustomization.file.clone() };
            let Ok(file) = TextFile::read(&path) else { continue };
            let Ok(yaml) = (if is_file { file.yaml() } else { YamlText::parse(text) }) else { continue };
            for document in
                (0..yaml.documents.len()).filter(|document| !yaml.documents[*document].children().is_empty())
            {
                let target = entry["target"].clone();
                all.push(Rc::new(Patch {
                    file: file.clone(),
                    inline: inline.clone(),
                    yaml: yaml.clone(),
                    document,
                    is_own,
                    target,
                }));
            }
        }
    }
    all
}
