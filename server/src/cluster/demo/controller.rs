//! Simulates the controller of one workload. It keeps the wanted number of pods on the current template, and reports
//! them as the API server would.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use health::model::workload::Strategy;
use health::{Key, Kind, Seconds, Time, Workload, parse};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api_server;
use super::archive::Revisions;
use super::kubelet::Played;
use super::pod::SimulatedPod;
use super::program::Program;
use crate::cluster::{Attempt, Attempted, LogRequest};
use crate::index::{Index, Resource, SlimObject};

pub(crate) struct Controller {
    object: Value,
    workload: Workload,
    published: bool,
    pub(crate) revisions: Revisions,
    programs: HashMap<String, Program>,
    pods: Vec<SimulatedPod>,
    /// The deleted pods, each with the time at which it is gone.
    stopping: Vec<(SimulatedPod, Time)>,
    pods_made: u64,
    deploys: Vec<Deploy>,
}

/// An entry of a manifest's `deploys` list. It describes a write that a deployer makes while the demo runs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Deploy {
    /// The seconds after the start of the demo.
    at: Seconds,
    manager: String,
    patch: Vec<Value>,
}

impl Controller {
    pub(crate) fn new(mut manifest: Value, now: Time) -> Result<Self> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let kind = Kind::of_object(&text(&manifest["apiVersion"]), &text(&manifest["kind"]))
            .context("the shop has an unknown kind")?;
        let programs = serde_json::from_value::<Option<_>>(manifest["behaviour"].take())?.unwrap_or_default();
        let deploys = serde_json::from_value::<Option<_>>(manifest["deploys"].take())?.unwrap_or_default();
        manifest["metadata"]["uid"] = format!("demo-{}", text(&manifest["metadata"]["name"])).into();
        manifest["metadata"]["creationTimestamp"] = json!(now);
        api_server::admit(kind, &mut manifest);
        let revisions = Revisions::seeded(kind, &mut manifest, now)?;
        let workload = parse::workload(kind, &manifest.to_string())?;
        Ok(Self {
            object: manifest,
            workload,
            published: false,
            revisions,
            programs,
            pods: Vec::new(),
            stopping: Vec::new(),
            pods_made: 0,
            deploys,
        })
    }

    pub(crate) fn key(&self) -> &Key {
        &self.workload.key
    }

    pub(crate) fn workload(&self) -> &Workload {
        &self.workload
    }

    pub(crate) fn object(&self) -> &Value {
        &self.object
    }

    /// Returns the workload or its pods, whichever are of `resource`.
    pub(crate) fn objects(&self, resource: Resource) -> Vec<Value> {
        let pods = self.pods.iter().map(|pod| (Resource::POD, &pod.object));
        let all = pods.chain([(Resource::Workload(self.key().kind), &self.object)]);
        all.filter(|(its, _)| *its == resource).map(|(_, object)| object.clone()).collect()
    }

    pub(crate) fn replace(&mut self, object: Value) -> Result<()> {
        self.workload = parse::workload(self.key().kind, &object.to_string())?;
        (self.object, self.published) = (object, false);
        Ok(())
    }

    pub(crate) fn attempt(&self, attempt: &Attempt<'_>, now: Time) -> Option<Attempted> {
        let pod = self.pods.iter().find(|pod| pod.name == attempt.pod)?;
        let (container, played) =
            pod.template.containers.iter().zip(&pod.containers).find(|(spec, _)| spec.name == attempt.container)?;
        let program = self.programs.get(&container.name).cloned().unwrap_or_default();
        Some(program.attempt(container, attempt, now - played.running_since?))
    }

    pub(crate) fn log(&self, request: &LogRequest) -> Option<String> {
        let pod = self.pods.iter().find(|pod| pod.name == request.pod)?;
        let (_, played) =
            pod.template.containers.iter().zip(&pod.containers).find(|(spec, _)| spec.name == request.container)?;
        if request.previous { played.previous_log.clone() } else { Some(played.log.clone()) }
    }

    pub(crate) fn probe_metrics(&self, node: &str) -> String {
        let mut text = String::new();
        for pod in self.pods.iter().filter(|pod| pod.object["spec"]["nodeName"] == node) {
            let [namespace, name, uid] = ["namespace", "name", "uid"].map(|key| &pod.object["metadata"][key]);
            for (container, played) in pod.template.containers.iter().zip(&pod.containers) {
                let labels = format!("container={:?},namespace={namespace},pod={name},pod_uid={uid}", container.name);
                text += &played.probe_metrics(&labels);
            }
        }
        text
    }

    pub(crate) fn step(&mut self, now: Time, index: &mut Index) {
        let elapsed = now - self.workload.created;
        self.programs.values_mut().for_each(|program| program.elapsed = elapsed);
        if let Err(error) = self.deploy(elapsed, now) {
            tracing::warn!(%error, "a deploy of the demo failed");
        }
        for (pod, _) in self.stopping.extract_if(.., |(_, gone)| *gone <= now) {
            pod.remove(&self.workload.key.namespace, now, index);
        }
        if !std::mem::replace(&mut self.published, true) {
            index.apply(SlimObject::read(Resource::Workload(self.key().kind), &self.object.to_string()), now);
            self.revisions.record(&self.object, &self.workload, now);
            self.revisions.publish(now, index);
        }
        self.roll(now, index);
        for pod in &mut self.pods {
            pod.step(&self.programs, now, index);
        }
    }

    fn deploy(&mut self, elapsed: Seconds, now: Time) -> Result<()> {
        let Some(deploy) = self.deploys.iter().find(|deploy| deploy.at == elapsed) else { return Ok(()) };
        let mut object = api_server::patched(self.key().kind, &self.object, &deploy.patch)?;
        api_server::note_writer(&mut object, &deploy.manager, now);
        self.replace(object)
    }

    /// Replaces old pods one at a time. The next pod is replaced only when the previous one is ready.
    fn roll(&mut self, now: Time, index: &mut Index) {
        let hash = self.workload.template_hash;
        let wanted = self.workload.wanted as usize;
        let surges = self.workload.strategy == Strategy::Rolling { unavailable: 0 };
        let settled = self.pods.iter().all(|pod| pod.template_hash != hash || pod.ready.0);
        let old = self
            .pods
            .iter()
            .enumerate()
            .filter(|(_, pod)| pod.template_hash != hash)
            .min_by_key(|(_, pod)| pod.ready.0);
        let room = wanted + usize::from(surges && old.is_some());
        let surplus = self.pods.len() > room || (self.pods.len() == room && settled);
        if let Some((place, _)) = old.filter(|_| surplus) {
            let mut pod = self.pods.remove(place);
            let gone = pod.delete(&self.programs, now, index);
            self.stopping.push((pod, gone));
        } else if self.pods.len() < room && (surges || self.stopping.is_empty()) {
            let pod = self.new_pod(now);
            self.pods.push(pod);
        }
    }

    fn new_pod(&mut self, now: Time) -> SimulatedPod {
        self.pods_made += 1;
        let Workload { key, template, template_hash, strategy, .. } = &self.workload;
        let revision = letters(*template_hash, 8);
        let (owner_kind, owner) = match key.kind.facts().through {
            Some(pod_owner) => (pod_owner, format!("{}-{revision}", key.name)),
            None => (key.kind, key.name.clone()),
        };
        let free_ordinal = (0..)
            .map(|ordinal| format!("{owner}-{ordinal}"))
            .find(|name| self.pods.iter().all(|pod| pod.name != *name));
        let generated =
            || format!("{owner}-{}", letters(template_hash.rotate_left(17).wrapping_mul(self.pods_made * 2 + 1), 5));
        let name = free_ordinal.filter(|_| matches!(strategy, Strategy::Ordinal { .. })).unwrap_or_else(generated);
        let mut spec = self.object.pointer(&format!("{}/spec", key.kind.facts().template)).cloned().unwrap_or_default();
        spec["nodeName"] = format!("node-{}", self.pods_made % 3 + 1).into();
        let metadata = json!({
            "name": name, "namespace": key.namespace, "uid": format!("{name}-{}", self.pods_made), "creationTimestamp": now,
            "labels": {"pod-template-hash": revision},
            "ownerReferences": [{"apiVersion": owner_kind.api_version(), "kind": owner_kind.name(), "name": owner, "controller": true}],
        });
        SimulatedPod {
            name,
            object: json!({"metadata": metadata, "spec": spec}),
            containers: template.containers.iter().map(|_| Played::default()).collect(),
            template: template.clone(),
            template_hash: *template_hash,
            ready: (false, now),
            events: BTreeMap::new(),
        }
    }
}

/// Encodes `seed` in the alphabet that Kubernetes uses for generated names.
pub(super) fn letters(seed: u64, length: u32) -> String {
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    let base = ALPHABET.len() as u64;
    (0..length).map(|place| char::from(ALPHABET[(seed / base.pow(place) % base) as usize])).collect()
}
