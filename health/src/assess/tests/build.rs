//! Small builders. Times are seconds after the workload and its pods were made.

use crate::{
    Assessment, Cause, Event, Evidence, Kind, ObservedPod, Pod, PodMemory, ProbeKind, ProbeStatus, Time, Workload,
};
use serde_json::{Value, json};

use crate::record::checks::ProbeInvestigation;
use crate::record::deleted::{ObservedDeletion, PastPod};
use crate::record::stops::PodStop;

pub(crate) const REFUSED: &str =
    r#"Get "http://10.0.0.7:8080/up": dial tcp 10.0.0.7:8080: connect: connection refused"#;
pub(crate) const NOT_FOUND: &str = "HTTP probe failed with statuscode: 404";

pub(crate) fn at(seconds: i64) -> Time {
    Time(1_800_000_000 + seconds)
}

pub(crate) fn get(path: &str, port: impl Into<Value>) -> Value {
    json!({"httpGet": {"path": path, "port": port.into()}, "periodSeconds": 5})
}

pub(crate) fn exec(command: &[&str]) -> Value {
    json!({"exec": {"command": command}, "periodSeconds": 5})
}

pub(crate) fn with(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

/// One pod, with a container `web` that declares port 8080 and has been running unready from the start.
#[derive(Clone, Debug)]
pub(crate) struct TestPod {
    pub(crate) json: Value,
    pub(crate) events: Vec<Event>,
    pub(crate) memory: Option<PodMemory>,
    pub(crate) outdated: bool,
}

pub(crate) fn pod(settings: Value) -> TestPod {
    let container = json!({"name": "web", "image": "shop:2", "ports": [{"name": "http", "containerPort": 8080}]});
    let json = json!({
        "metadata": {"name": "shop-1", "namespace": "ns", "uid": "u1", "creationTimestamp": at(0)},
        "spec": {"nodeName": "n1", "containers": [with(container, settings)]},
        "status": {
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": at(0)}],
            "containerStatuses": [{"name": "web", "started": true, "state": {"running": {"startedAt": at(0)}}}],
        },
    });
    TestPod { json, events: Vec::new(), memory: None, outdated: false }
}

pub(crate) fn event(reason: &str, message: &str, count: u32, first: i64, last: i64) -> Option<Event> {
    let json = json!({
        "involvedObject": {"name": "shop-1", "uid": "u1", "fieldPath": "spec.containers{web}"},
        "type": if ["Killing", "Started", "Pulled"].contains(&reason) { "Normal" } else { "Warning" },
        "reason": reason, "message": message, "count": count, "firstTimestamp": at(first), "lastTimestamp": at(last),
    });
    crate::parse::event(&json.to_string()).unwrap().map(|(_, event)| event)
}

pub(crate) fn metrics(kind: ProbeKind, uid: &str, passed: u32, failed: u32) -> String {
    let labels =
        format!(r#"container="web",namespace="ns",pod="shop-1",pod_uid="{uid}",probe_type="{}""#, kind.title());
    format!(
        "prober_probe_total{{{labels},result=\"successful\"}} {passed}\n\
         prober_probe_total{{{labels},result=\"failed\"}} {failed}\n"
    )
}

impl TestPod {
    pub(crate) fn read(&self) -> Pod {
        crate::parse::pod(&self.json.to_string()).unwrap().pod
    }

    pub(crate) fn patch(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self.json, &patch);
        self
    }

    /// Adds a container that has only a name.
    pub(crate) fn beside(mut self, name: &str) -> Self {
        self.json["spec"]["containers"].as_array_mut().unwrap().push(json!({"name": name}));
        self
    }

    pub(crate) fn status(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self.json["status"]["containerStatuses"][0], &patch);
        self
    }

    pub(crate) fn readiness(self, ready: bool, since: i64) -> Self {
        let condition =
            json!({"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": at(since)});
        self.status(json!({"ready": ready})).patch(json!({"status": {"conditions": [condition]}}))
    }

    pub(crate) fn ready(self, since: i64) -> Self {
        self.readiness(true, since)
    }

    /// A change of readiness that the memory sees.
    pub(crate) fn turns(self, ready: bool, when: i64) -> Self {
        self.watched(when, |pod| pod.readiness(ready, when))
    }

    /// An ordinary deletion that the memory sees.
    pub(crate) fn deleted(self, when: i64) -> Self {
        let grace = self.read().template.grace_seconds().0;
        self.watched(when, |pod| pod.deleting(when, grace))
    }

    pub(crate) fn deleting(self, when: i64, grace: i64) -> Self {
        self.patch(json!({"metadata": {"deletionTimestamp": at(when + grace), "deletionGracePeriodSeconds": grace}}))
    }

    /// The exit of a deleted pod's container, with the kubelet's last update.
    pub(crate) fn stopped(self, code: i32, when: i64) -> Self {
        let exit = json!({"exitCode": code, "startedAt": at(0), "finishedAt": at(when)});
        self.watched(when, |pod| pod.status(json!({"state": {"running": null, "terminated": exit}})).deleting(when, 0))
    }

    pub(crate) fn watched(self, when: i64, change: impl FnOnce(Self) -> Self) -> Self {
        let old = self.read();
        let mut next = change(self);
        let new = next.read();
        next.memory.get_or_insert_default().observe(Some(&old), &new, at(when));
        next
    }

    pub(crate) fn waiting(self, reason: &str) -> Self {
        self.status(
            json!({"ready": false, "started": false, "state": {"running": null, "waiting": {"reason": reason}}}),
        )
    }

    pub(crate) fn pending(self, reason: &str) -> Self {
        self.waiting(reason).patch(json!({"status": {"phase": "Pending"}}))
    }

    /// In back-off after a run from `started` to `finished`.
    pub(crate) fn exited(self, code: i32, started: i64, finished: i64, restarts: u32) -> Self {
        let exit = json!({"exitCode": code, "startedAt": at(started), "finishedAt": at(finished)});
        self.waiting("CrashLoopBackOff").status(json!({"restartCount": restarts, "lastState": {"terminated": exit}}))
    }

    pub(crate) fn running(self, since: i64) -> Self {
        self.status(json!({"started": true, "state": {"waiting": null, "running": {"startedAt": at(since)}}}))
    }

    pub(crate) fn event(mut self, reason: &str, message: &str, count: u32, first: i64, last: i64) -> Self {
        self.events.extend(event(reason, message, count, first, last));
        self
    }

    pub(crate) fn fails(self, kind: ProbeKind, output: &str, count: u32, first: i64, last: i64) -> Self {
        self.event("Unhealthy", &format!("{} probe failed: {output}", kind.title()), count, first, last)
    }

    pub(crate) fn killed(self, kind: ProbeKind, when: i64) -> Self {
        self.killed_often(kind, 1, when, when)
    }

    pub(crate) fn killed_often(self, kind: ProbeKind, count: u32, first: i64, last: i64) -> Self {
        let message = format!("Container web failed {}, will be restarted", kind.field().label());
        self.event("Killing", &message, count, first, last)
    }

    /// Adds an event about the whole pod.
    pub(crate) fn pod_event(mut self, reason: &str, message: &str, count: u32, first: i64, last: i64) -> Self {
        self.events.extend(event(reason, message, count, first, last).map(|event| Event { container: None, ..event }));
        self
    }

    pub(crate) fn counted(self, kind: ProbeKind, passed: u32, failed: u32, when: i64) -> Self {
        self.swept(kind, passed, failed, when, 30)
    }

    pub(crate) fn swept(mut self, kind: ProbeKind, passed: u32, failed: u32, when: i64, next_within: u16) -> Self {
        let reading = crate::record::counters::Reading { at: at(when), next_within };
        let pod = self.read();
        let text = metrics(kind, "u1", passed, failed);
        for (.., series) in crate::record::counters::parse(&text).pods() {
            self.memory.get_or_insert_default().record(&pod, series, reading);
        }
        self
    }

    pub(crate) fn assess(&self, now: i64) -> Assessment {
        Scene::of(self).assess(now)
    }

    pub(crate) fn causes(&self, now: i64) -> Vec<Cause> {
        Scene::of(self).causes(now)
    }

    pub(crate) fn probe(&self, kind: ProbeKind, now: i64) -> ProbeStatus {
        self.assess(now).pods[0].probes[0].get(kind).unwrap().clone()
    }
}

/// A workload and all that is known of it.
#[derive(Clone)]
pub(crate) struct Scene {
    pub(crate) workload: Workload,
    pub(crate) pods: Vec<TestPod>,
    pub(crate) departed: Vec<TestPod>,
    pub(crate) events: Vec<Event>,
    pub(crate) past: Vec<PastPod>,
    pub(crate) stops: Vec<PodStop>,
    pub(crate) investigations: Vec<ProbeInvestigation>,
    pub(crate) services: Option<Vec<crate::Service>>,
}

impl Scene {
    /// A Deployment that stores what `pod` runs.
    pub(crate) fn of(pod: &TestPod) -> Self {
        let json = json!({
            "metadata": {"name": "shop", "namespace": "ns", "creationTimestamp": at(0)},
            "spec": {"template": {"spec": pod.json["spec"]}},
        });
        let workload = crate::parse::workload(Kind::Deployment, &json.to_string()).unwrap();
        Self {
            workload,
            pods: vec![pod.clone()],
            departed: Vec::new(),
            events: Vec::new(),
            past: Vec::new(),
            stops: Vec::new(),
            investigations: Vec::new(),
            services: None,
        }
    }

    /// Remembers the stop of `gone`, as the index does when that pod is removed.
    pub(crate) fn after_stop(mut self, gone: &TestPod) -> Self {
        let observed = ObservedPod { pod: &gone.read(), events: &[], outdated: false, memory: gone.memory.as_ref() };
        self.stops.extend(PodStop::of(&observed));
        self
    }

    pub(crate) fn look<T>(&self, now: i64, view: impl FnOnce(&Evidence<'_>, &Assessment) -> T) -> T {
        let all = || self.pods.iter().chain(&self.departed);
        let read: Vec<_> = all().map(TestPod::read).collect();
        let mut pods: Vec<_> = (all().zip(&read))
            .map(|(it, pod)| ObservedPod { pod, events: &it.events, outdated: it.outdated, memory: it.memory.as_ref() })
            .collect();
        let nothing = ObservedDeletion { last_state: None, trouble: None, stop: None };
        let departed =
            pods.split_off(self.pods.len()).into_iter().map(|it| ObservedDeletion { last_state: Some(it), ..nothing });
        let past = self.past.iter().map(|it| ObservedDeletion { trouble: Some(it), ..nothing });
        let stops = self.stops.iter().map(|it| ObservedDeletion { stop: Some(it), ..nothing });
        let evidence = Evidence {
            deleted: departed.chain(past).chain(stops).collect(),
            events: self.events.iter().collect(),
            investigations: self.investigations.iter().collect(),
            services: self.services.as_ref().map(|services| services.iter().collect()),
            may_quote_bodies: true,
            ..Evidence::new(&self.workload, Some(pods))
        };
        view(&evidence, &crate::assess(&evidence, at(now)))
    }

    pub(crate) fn assess(&self, now: i64) -> Assessment {
        self.look(now, |_, assessment| assessment.clone())
    }

    pub(crate) fn causes(&self, now: i64) -> Vec<Cause> {
        self.assess(now).diagnoses.iter().map(|diagnosis| diagnosis.cause).collect()
    }
}
