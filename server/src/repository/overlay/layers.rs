//! Works out which file gives each object of an overlay, and which patches may change it.
//!
//! This follows only the usual fields of a kustomization. It guides a search, and a rendering is the proof.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use health::Workload;
use health::model::tree::KeyPath;
use serde_json::Value;

use super::kustomization::PATCH_KEYS;
use super::{Kustomization, Overlay};
use crate::manifest::{self, Source, YamlNode};
use crate::repository::deployer::is_deployer;
use crate::repository::file::{documents, documents_in, real};

/// Bases can include each other many times over, so only this many are read.
const MAX_KUSTOMIZATIONS: usize = 2_000;
const MAX_DEPTH: usize = 32;

pub(crate) struct Layers {
    resources: Vec<Resource>,
}

/// An object that holds workloads, a Service, or a deployer.
pub(crate) struct Resource {
    pub(super) file: PathBuf,
    pub(super) line: u32,
    /// The workloads as the file gives them.
    pub(super) workloads: Vec<(Workload, Source)>,
    kind: String,
    /// Knative has a kind of the same name.
    is_core_service: bool,
    namespace: Option<String>,
    /// The names that the object has had, from the file's own to the last.
    names: Vec<String>,
    /// The folder of the outermost saved kustomization that has the object, and the object's name as it enters that.
    pub(super) owner: Option<(PathBuf, String)>,
    /// Whether no base lies between the file and the overlay.
    pub(super) is_own: bool,
    /// The patches whose target may be this object, in the order in which they are applied.
    pub(super) patches: Vec<Arc<Patch>>,
}

pub(super) struct Patch {
    pub(super) place: PatchPlace,
    /// The index of the document in the patch's text.
    pub(super) document: usize,
    pub(super) content: Value,
    pub(super) is_own: bool,
    target: Value,
}

#[derive(Clone)]
pub(super) enum PatchPlace {
    File(PathBuf),
    /// The kustomization, and the path of the patch's text in it.
    Inline(PathBuf, KeyPath),
    /// The path of the patch's text, below the deployer's list of patches.
    Deployer(KeyPath),
}

impl Layers {
    pub(crate) fn read(overlay: &Overlay, namespace: &str) -> Layers {
        let mut resources = Vec::new();
        let mut reader = Reader { namespace, budget: MAX_KUSTOMIZATIONS };
        match &overlay.listed {
            Some(listed) => listed.iter().for_each(|path| reader.add(path, None, &mut resources)),
            None => reader.add(&overlay.folder, None, &mut resources),
        }
        reader.read(&Kustomization::unsaved(&overlay.folder, overlay.settings.clone()), 1, &mut resources);
        Layers { resources }
    }

    /// Returns the resource that becomes the rendered `object`.
    pub(crate) fn resource(&self, object: &Value) -> Option<&Resource> {
        let name = object["metadata"]["name"].as_str()?;
        let is_core_service = object["apiVersion"] == "v1" && object["kind"] == "Service";
        let is_of_kind = |it: &&Resource| object["kind"] == it.kind.as_str() && it.is_core_service == is_core_service;
        let of_kind = || self.resources.iter().filter(is_of_kind);
        let mut named =
            Vec::from_iter(of_kind().filter(|resource| resource.names.last().is_some_and(|own| own == name)));
        if named.is_empty() {
            // A transformer or a patch can rename an object too.
            named.extend(of_kind().filter(|resource| name.contains(resource.own_name())));
            if named.len() > 1 {
                return None;
            }
        }
        let has_namespace =
            |resource: &&Resource| resource.namespace.as_deref() == object["metadata"]["namespace"].as_str();
        named.into_iter().rev().max_by_key(has_namespace)
    }

    /// Returns whether a patch surely changes more than one object.
    pub(super) fn is_shared(&self, patch: &Arc<Patch>) -> bool {
        let is_broad = patch
            .target
            .as_object()
            .is_some_and(|target| target.keys().all(|key| ["group", "version", "kind"].contains(&key.as_str())));
        let others = self.resources.iter().filter(|it| !it.is_core_service);
        is_broad && others.filter(|it| it.patches.iter().any(|own| Arc::ptr_eq(own, patch))).count() > 1
    }
}

impl Resource {
    pub(crate) fn own_name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }
}

impl Patch {
    fn may_select(&self, resource: &Resource) -> bool {
        let is_kind = |kind: &Value| kind.as_str().is_none_or(|kind| kind == resource.kind);
        // A name in a target is a regular expression, which is taken to match.
        let is_name = |name: &Value| {
            name.as_str()
                .is_none_or(|name| name.contains(['*', '|', '[', '+']) || resource.names.iter().any(|own| own == name))
        };
        match &self.target {
            Value::Null => is_kind(&self.content["kind"]) && is_name(&self.content["metadata"]["name"]),
            target => is_kind(&target["kind"]) && is_name(&target["name"]),
        }
    }
}

struct Reader<'a> {
    namespace: &'a str,
    budget: usize,
}

impl Reader<'_> {
    /// Adds a file or a kustomization. `depth` is that of the kustomization that lists it, if a saved one does.
    fn add(&mut self, path: &Path, depth: Option<usize>, resources: &mut Vec<Resource>) {
        let mut added = Vec::new();
        match Kustomization::in_folder(path) {
            Some(base) => self.read(&base, depth.map_or(0, |depth| depth + 1), &mut added),
            None => added = self.resources_in(path, depth.is_none_or(|depth| depth == 0)),
        }
        resources.append(&mut added);
    }

    /// Adds the kustomization's resources to `resources`, and applies it to all of them, as a component does.
    fn read(&mut self, kustomization: &Kustomization, depth: usize, resources: &mut Vec<Resource>) {
        if depth > MAX_DEPTH || self.budget == 0 {
            return;
        }
        self.budget -= 1;
        for path in ["resources", "bases"].into_iter().flat_map(|key| kustomization.paths(key)) {
            self.add(&path, Some(depth), resources);
        }
        for component in kustomization.paths("components").iter().filter_map(|folder| Kustomization::in_folder(folder))
        {
            self.read(&component, depth + 1, resources);
        }
        let patches = patches(kustomization, depth == 0);
        let affix = |key: &str| kustomization.content[key].as_str().unwrap_or_default();
        for resource in resources {
            let name = resource.names.last().cloned().unwrap_or_default();
            resource.names.push(format!("{}{name}{}", affix("namePrefix"), affix("nameSuffix")));
            if depth == 0 {
                resource.owner = Some((kustomization.folder.clone(), name));
            }
            let selecting = Vec::from_iter(patches.iter().filter(|patch| patch.may_select(resource)).cloned());
            resource.patches.extend(selecting);
        }
    }

    fn resources_in(&self, file: &Path, is_own: bool) -> Vec<Resource> {
        let objects = std::fs::File::open(file).map(|input| manifest::objects(input).0).unwrap_or_default();
        let resource = |node: YamlNode| {
            let text = |pointer: &str| node.at(pointer).and_then(YamlNode::spelt);
            let resource = Resource {
                file: real(file),
                line: node.line,
                workloads: Vec::new(),
                kind: node.text_of("kind").to_owned(),
                is_core_service: (node.text_of("apiVersion"), node.text_of("kind")) == ("v1", "Service"),
                namespace: text("/metadata/namespace"),
                names: vec![text("/metadata/name")?],
                owner: None,
                is_own,
                patches: Vec::new(),
            };
            let is_deployer = is_deployer(node.text_of("apiVersion"), &resource.kind);
            let workloads = manifest::workloads_in(node, self.namespace);
            (is_deployer || resource.is_core_service || !workloads.is_empty())
                .then_some(Resource { workloads, ..resource })
        };
        objects.into_iter().filter_map(resource).collect()
    }
}

fn patches(kustomization: &Kustomization, is_own: bool) -> Vec<Arc<Patch>> {
    let mut all = Vec::new();
    for key in PATCH_KEYS {
        for (index, entry) in kustomization.content[key].as_array().into_iter().flatten().enumerate() {
            let text = entry.as_str().or(entry["path"].as_str()).or(entry["patch"].as_str()).unwrap_or_default();
            let file = kustomization.folder.join(text);
            let within =
                [key.to_owned(), index.to_string()].into_iter().chain(entry.is_object().then(|| "patch".to_owned()));
            let (place, contents) = match entry["patch"].is_null() && file.is_file() {
                true => (PatchPlace::File(real(&file)), documents(&file)),
                false if kustomization.is_saved => {
                    (PatchPlace::Inline(kustomization.file.clone(), within.collect()), documents_in(text))
                }
                false => (PatchPlace::Deployer(within.skip(1).collect()), documents_in(text)),
            };
            for (document, content) in
                contents.into_iter().enumerate().filter(|(_, it)| it.is_object() || it.is_array())
            {
                all.push(Arc::new(Patch {
                    place: place.clone(),
                    document,
                    content,
                    is_own,
                    target: entry["target"].clone(),
                }));
            }
        }
    }
    all
}
