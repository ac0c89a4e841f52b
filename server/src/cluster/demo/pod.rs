//! Simulates one pod, and reports its status and events as the API server would.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use health::timing::hook_length;
use health::{Field, Seconds, Template, Time};
use serde_json::{Value, json};

use super::kubelet::{Notice, Played};
use super::program::Program;
use crate::index::{Index, Resource, SlimObject};

pub(super) struct SimulatedPod {
    pub(super) name: String,
    pub(super) object: Value,
    pub(super) template: Arc<Template>,
    pub(super) template_hash: u64,
    pub(super) containers: Vec<Played>,
    pub(super) ready: (bool, Time),
    /// The count and first time of each event, by container and message.
    pub(super) events: BTreeMap<(String, String), (u32, Time)>,
}

impl SimulatedPod {
    pub(super) fn step(&mut self, programs: &HashMap<String, Program>, now: Time, index: &mut Index) {
        let template = self.template.clone();
        for (place, container) in template.containers.iter().enumerate() {
            let program = programs.get(&container.name).cloned().unwrap_or_default();
            for notice in self.containers[place].step(container, &program, now) {
                index.apply(self.event(&container.name, notice, now), now);
            }
        }
        let ready = self.containers.iter().all(|played| played.ready);
        if ready != self.ready.0 {
            self.ready = (ready, now);
        }
        let statuses: Vec<Value> =
            template.containers.iter().zip(&self.containers).map(|(spec, played)| played.status(&spec.name)).collect();
        let condition = json!({"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": self.ready.1});
        let status = json!({"phase": "Running", "conditions": [condition], "containerStatuses": statuses});
        if self.object["status"] != status {
            self.object["status"] = status;
            index.apply(SlimObject::read(Resource::POD, &self.object.to_string()), now);
        }
    }

    /// Deletes the pod. Returns the time at which its last container exits.
    pub(super) fn delete(&mut self, programs: &HashMap<String, Program>, now: Time, index: &mut Index) -> Time {
        let grace = self.template.grace_seconds();
        self.object["metadata"]["deletionTimestamp"] = json!(now + grace);
        self.object["metadata"]["deletionGracePeriodSeconds"] = grace.into();
        index.apply(SlimObject::read(Resource::POD, &self.object.to_string()), now);
        let mut last = now;
        for (place, (container, played)) in self.template.containers.iter().zip(&self.containers).enumerate() {
            let Some(started) = played.running_since else { continue };
            let hook =
                container.setting(Field::PreStop).map_or(Seconds::ZERO, |hook| hook_length(hook.handler()).least);
            let needs = programs.get(&container.name).map_or(Seconds::ZERO, |program| program.stop) + hook;
            let (code, finished) = if needs < grace { (0, now + needs) } else { (137, now + grace) };
            let exit = json!({"exitCode": code, "startedAt": started, "finishedAt": finished});
            self.object["status"]["containerStatuses"][place]["state"] = json!({"terminated": exit});
            last = last.max(finished);
        }
        last
    }

    /// Reports the exits that [`Self::delete`] worked out, and removes the pod.
    pub(super) fn remove(&self, namespace: &str, now: Time, index: &mut Index) {
        index.apply(SlimObject::read(Resource::POD, &self.object.to_string()), now);
        index.objects.remove(Resource::POD, namespace, &self.name, now);
    }

    fn event(&mut self, container: &str, (kind, reason, message): Notice, now: Time) -> SlimObject {
        let (count, first) = self.events.entry((container.to_owned(), message.clone())).or_insert((0, now));
        *count += 1;
        let metadata = &self.object["metadata"];
        let event = json!({
            "metadata": {"name": format!("{container} {message}"), "namespace": metadata["namespace"]},
            "involvedObject": {"name": self.name, "uid": metadata["uid"], "fieldPath": format!("spec.containers{{{container}}}")},
            "type": kind, "reason": reason, "message": message, "count": count, "firstTimestamp": first, "lastTimestamp": now,
        });
        SlimObject::read(Resource::Event, &event.to_string())
    }
}
