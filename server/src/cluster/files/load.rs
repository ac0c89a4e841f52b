//! Fills an index from files, and works out what they do not hold.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use health::parse::{self, ReadPod};
use health::record::memory::SavedMemory;
use health::rules::Remarks;
use health::text::words;
use health::view::report::Unread;
use health::view::{Counters, Gap, Saved, SavedFrom};
use health::{Key, Kind, Template, Time, Workload};
use serde::de::DeserializeOwned;

use super::split::Split;
use crate::clock::now;
use crate::index::{Index, Recording, Resource, SlimObject, WatchTarget};
use crate::manifest::check::Present;
use crate::manifest::snapshot::{ENTRIES, HISTORY, Header, PAST_PODS, STOPS};
use crate::manifest::{Fault, Found, Object, YamlNode};

/// The most read errors that the page shows. Each one is a banner.
const MAX_FAULTS: usize = 5;
/// The keys of timestamps that are always in the past. `deletionTimestamp` is left out, as it can be in the future.
const STAMPS: [&str; 7] = [
    "creationTimestamp",
    "lastTransitionTime",
    "lastUpdateTime",
    "startedAt",
    "finishedAt",
    "lastTimestamp",
    "lastObservedTime",
];

/// The JSON that the index drops, and that a page may ask for. It can hold env values, so it is never shown.
#[derive(Default)]
pub(super) struct Kept {
    /// The ReplicaSets by namespace, for the revisions view.
    pub(super) replica_sets: HashMap<String, Vec<String>>,
    /// The objects that hold a workload's template, for a patch.
    pub(super) sources: HashMap<Key, String>,
}

pub(super) struct Loader {
    kept: Kept,
    pub(super) split: Split,
    index: Index,
    present: Present,
    /// Pods are held back until their owners are known. Events are held back until the pods are in the index.
    pods: Vec<(ReadPod, Workload, Option<SavedMemory>)>,
    events: Vec<SlimObject>,
    /// The workloads of custom resources that have several, and do not say which of them a filter matched.
    entries: BTreeSet<Key>,
    /// The workloads of custom resources whose built-in workloads were read.
    parents: BTreeSet<Key>,
    templates: HashSet<Arc<Template>>,
    kinds: BTreeSet<Resource>,
    /// The namespaces of objects that were read from a cluster.
    dumped: BTreeSet<String>,
    latest: Option<Time>,
    repeats: u32,
    is_filtered: bool,
    files: BTreeSet<String>,
    headers: Vec<Header>,
    pub(super) unread: Vec<Unread>,
}

impl Default for Loader {
    fn default() -> Self {
        Loader {
            kept: Kept::default(),
            split: Split::default(),
            index: Index::new("files", false, &[]),
            present: Present::default(),
            pods: Vec::new(),
            events: Vec::new(),
            entries: BTreeSet::new(),
            parents: BTreeSet::new(),
            templates: HashSet::new(),
            kinds: BTreeSet::new(),
            dumped: BTreeSet::new(),
            latest: None,
            repeats: 0,
            is_filtered: false,
            files: BTreeSet::new(),
            headers: Vec::new(),
            unread: Vec::new(),
        }
    }
}

impl Loader {
    pub(super) fn is_empty(&self) -> bool {
        self.headers.is_empty() && !self.kinds.iter().any(|resource| matches!(resource, Resource::Workload(_)))
    }

    pub(super) fn mixes_snapshots(&self) -> bool {
        !self.headers.is_empty() && (self.headers.len() > 1 || self.files.len() > 1)
    }

    /// Returns `None` if no snapshot was read.
    pub(super) fn take_filters(&mut self) -> Option<Vec<String>> {
        Some(std::mem::take(&mut self.headers.first_mut()?.filters))
    }

    pub(super) fn take(&mut self, file: &str, found: Found) -> Result<(), Fault> {
        match found {
            Found::Object(object) => self.take_object(file, &object)?,
            Found::Snapshot(node) => {
                let header = Header::read(&node)?;
                self.is_filtered |= !header.filters.is_empty();
                self.headers.push(header);
            }
            Found::Other(_) => return Ok(()),
            Found::IncompleteSnapshot(fault) | Found::Fault(fault) => return Err(fault),
        }
        self.files.insert(file.to_owned());
        Ok(())
    }

    pub(super) fn take_object(&mut self, file: &str, object: &Object) -> Result<(), Fault> {
        let mut resource = object.resource;
        match object.resource {
            Resource::Event => {
                let read = object.read(parse::event)?;
                self.events.extend(read.map(|(namespace, event)| SlimObject::Event(namespace, Box::new(event))));
            }
            Resource::POD if object.node.at("/status/phase").is_some() => self.take_pod(object)?,
            Resource::Workload(kind) => {
                for (workload, source) in object.workloads(kind)? {
                    self.repeats += u32::from(!self.present.add(&workload));
                    self.parents.extend(workload.parent());
                    self.split.note(&workload.key, &workload.uid, file);
                    let file = (!object.is_stored()).then(|| file.to_owned());
                    self.index.objects.remark(&workload.key, Remarks { file, ..source.remarks });
                    if kind == Kind::ReplicaSet && workload.owner.is_some() {
                        self.kept
                            .replica_sets
                            .entry(workload.key.namespace.clone())
                            .or_default()
                            .push(object.json.clone());
                    } else if workload.reference().is_none() {
                        self.kept.sources.insert(workload.source(), object.json.clone());
                    }
                    // The manifest of a Pod counts as a workload. It does not describe a running pod.
                    if kind == Kind::Pod {
                        resource = Resource::Workload(Kind::Deployment);
                        self.index.apply(SlimObject::Workload(Box::new(workload)), now());
                    }
                }
                if kind != Kind::Pod {
                    let mut slim = SlimObject::read(object.resource, &object.json);
                    if let SlimObject::Custom(_, workloads) = &mut slim {
                        workloads.retain(|workload| object.includes(workload));
                        let is_unsaid = workloads.len() > 1 && object.node.get(ENTRIES).is_none();
                        self.entries.extend(workloads.iter().filter(|_| is_unsaid).map(|entry| entry.key.clone()));
                    }
                    self.index.apply(slim, now());
                    self.take_deleted_pods(kind, &object.node)?;
                }
            }
            _ => self.index.apply(SlimObject::Service(object.read(parse::service)?), now()),
        }
        self.kinds.insert(resource);
        if object.is_stored() || object.resource == Resource::Event {
            self.dumped.extend(object.node.at("/metadata/namespace").and_then(YamlNode::spelt));
            self.latest = self.latest.max(latest_stamp(&object.node));
        }
        Ok(())
    }

    fn take_deleted_pods(&mut self, kind: Kind, workload: &YamlNode) -> Result<(), Fault> {
        let text = |path: &str| workload.at(path).and_then(YamlNode::spelt).unwrap_or_default();
        let key = Key { namespace: text("/metadata/namespace"), kind, name: text("/metadata/name") };
        let past = read_saved(workload, PAST_PODS, "The past pods of this workload")?;
        let stops = read_saved(workload, STOPS, "The stops of this workload")?;
        self.index.objects.restore_deleted_pods(&key, past.unwrap_or_default(), stops.unwrap_or_default());
        Ok(())
    }

    fn take_pod(&mut self, object: &Object) -> Result<(), Fault> {
        let mut read = object.read(parse::pod)?;
        let mut workload = object.read(|json| parse::workload(Kind::Pod, json))?;
        let shared = self.templates.get(&read.pod.template).unwrap_or(&read.pod.template).clone();
        self.templates.insert(shared.clone());
        (read.pod.template, workload.template) = (shared.clone(), shared);
        self.pods.push((read, workload, read_saved(&object.node, HISTORY, "The history of this pod")?));
        Ok(())
    }

    pub(super) fn finish(mut self, names: &[String], namespaces: &[String]) -> (Index, Kept) {
        let header = self.headers.pop();
        let (mut recording, watches) = match &header {
            Some(header) => (of_snapshot(header, namespaces), header.watches()),
            None => (self.of_objects(names, namespaces), self.watches()),
        };
        let more = self.unread.len().saturating_sub(MAX_FAULTS);
        let faults = self.unread.iter().take(MAX_FAULTS).map(Unread::describe);
        let more = (more > 0).then(|| format!("{more} more could not be read. probescope check lists them all."));
        let repeats = (self.repeats > 0).then(|| {
            format!(
                "{} had the name of an earlier one in the same file or dump, and took its place.",
                words::count(self.repeats, "workload")
            )
        });
        recording.gaps.extend(faults.chain(more).chain(repeats).map(|message| Gap { message }));
        let mut index = self.index;
        let time = recording.saved.time;
        for (mut read, workload, memory) in self.pods {
            // A pod whose owner is not in the dump is shown as a workload of its own.
            if header.is_none() && read.workload.is_none() && !self.present.owns(&workload) {
                (read.pod.owner, read.workload) = (workload.owner.clone(), Some(workload));
            }
            let namespace = read.namespace.clone();
            let name = read.pod.name.clone();
            index.apply(SlimObject::Pod(Box::new(read)), time);
            memory.into_iter().for_each(|memory| index.objects.restore_memory(&namespace, &name, &memory));
        }
        self.events.into_iter().for_each(|event| index.apply(event, time));
        header.iter().for_each(|header| index.add_policy(&header.policy()));
        if self.is_filtered {
            index.objects.without_pods = &self.entries - &self.parents;
        }
        index.counters = header.map_or_else(Counters::default, |header| header.counters());
        index.freeze(recording, &watches);
        (index, self.kept)
    }

    fn of_objects(&self, names: &[String], namespaces: &[String]) -> Recording {
        let has_pods = self.kinds.contains(&Resource::POD);
        let saved = match self.latest.filter(|_| has_pods) {
            Some(time) => Saved { from: SavedFrom::Dump, time },
            None => Saved { from: SavedFrom::Manifests, time: now() },
        };
        let absent = [Resource::POD, Resource::Event, Resource::Service]
            .into_iter()
            .filter(|resource| !self.kinds.contains(resource));
        let gap = |resource: Resource| Gap {
            message: format!("The files hold no {}, so {}.", resource.label(), resource.loss()),
        };
        Recording {
            name: if let [name] = names { name.clone() } else { words::shorten(&names.join(", "), 60) },
            simulated: false,
            namespaces: namespaces.to_vec(),
            gaps: absent.filter(|resource| has_pods || *resource != Resource::Event).map(gap).collect(),
            saved,
        }
    }

    /// Returns the lists that count as read. Pods count as read only in namespaces that were dumped, so that a manifest
    /// beside a dump does not seem to have lost its pods.
    fn watches(&self) -> Vec<WatchTarget> {
        let scopes = |resource| match resource {
            Resource::POD => self.dumped.iter().cloned().map(Some).collect(),
            _ => vec![None],
        };
        let watches =
            |&resource| scopes(resource).into_iter().map(move |namespace| WatchTarget { resource, namespace });
        // If the files hold no CronJob, then no CronJob's Jobs are missing, so both lists count as read.
        let scheduled = [Kind::CronJob, Kind::Job].map(Resource::Workload);
        let unneeded = scheduled.iter().filter(|_| !self.kinds.contains(&scheduled[0]));
        self.kinds.iter().chain(unneeded).flat_map(watches).collect()
    }
}

fn of_snapshot(header: &Header, namespaces: &[String]) -> Recording {
    let outside = namespaces.iter().filter(|name| !header.namespaces.is_empty() && !header.namespaces.contains(name));
    let gaps = header
        .unread
        .iter()
        .cloned()
        .chain(outside.map(|name| format!("The namespace {name} is not in the snapshot.")))
        .chain(header.filter_note());
    Recording {
        name: header.cluster.clone(),
        simulated: header.simulated,
        namespaces: if namespaces.is_empty() { header.namespaces.clone() } else { namespaces.to_vec() },
        gaps: gaps.map(|message| Gap { message }).collect(),
        saved: Saved { from: SavedFrom::Snapshot, time: header.time },
    }
}

/// Returns the latest timestamp in `node`. A dump does not say when it was made, but it cannot be older than that.
fn latest_stamp(node: &YamlNode) -> Option<Time> {
    let stamps = node.entries().iter().filter(|(key, _)| STAMPS.contains(&key.as_str()));
    let own = stamps.filter_map(|(_, stamp)| serde_json::from_str(&stamp.json()).ok());
    own.chain(node.children().filter_map(latest_stamp)).max()
}

/// Reads what a snapshot has added to an object under `key`. `subject` names it in the error.
fn read_saved<T: DeserializeOwned>(object: &YamlNode, key: &str, subject: &str) -> Result<Option<T>, Fault> {
    let read = |saved: &YamlNode| {
        let fault = |_| Fault { line: Some(saved.line), message: format!("{subject} cannot be read.") };
        serde_json::from_str(&saved.json()).map_err(fault)
    };
    object.get(key).map(read).transpose()
}
