//! Runs the scenarios on a real cluster, and records them. `./dev record` starts that cluster.

use std::env;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use health::record::counters;
use health::{Key, Time};
use parking_lot::Mutex;
use probescope::cluster::Cluster;
use probescope::cluster::kubernetes::{Kubeconfig, Kubernetes};
use probescope::index::Resource;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::cluster::RecordedCluster;
use crate::node::{follow_logs, note_throttling};
use crate::player::{COUNTERS_PERIOD, Player, investigate};
use crate::recording::{self, Counted, Entry, What};
use crate::scenario::{self, NAMESPACE, Scenario};

/// These times count from the creation of a scenario's workload.
const STEP_AFTER: Duration = Duration::from_secs(90);
const INVESTIGATE_AFTER: Duration = Duration::from_secs(220);
/// The recording goes on for this long after the investigation.
const AFTERWARDS: Duration = Duration::from_secs(40);
/// A kubelet that has to start all pods at once delays their events.
const STAGGER: Duration = Duration::from_millis(700);

struct Take {
    scenario: Scenario,
    manifest: Value,
    key: Key,
    player: Arc<Player>,
    entries: Mutex<Vec<Entry>>,
    /// The entries that hold logs and throttling.
    node: Arc<Mutex<Vec<Entry>>>,
}

impl Take {
    fn add(&self, what: What) {
        let mut entries = self.entries.lock();
        let entry = Entry { at: probescope::clock::now(), what };
        self.player.play(&entry);
        entries.push(entry);
    }

    async fn run(&self, live: Arc<dyn Cluster>, delay: Duration) {
        sleep(delay).await;
        create(&self.manifest).await;
        sleep(STEP_AFTER).await;
        let target = format!("{}/{}", self.key.kind.slug(), self.key.name);
        match self.scenario.step.as_str() {
            "restart" => _ = kubectl(&["rollout", "restart", &target], "").await,
            "image" => _ = kubectl(&["set", "image", &target, "*=docker.io/library/busybox:1"], "").await,
            other => assert_eq!(other, "-", "the step of {target}"),
        }
        sleep(INVESTIGATE_AFTER - STEP_AFTER).await;
        self.add(What::Investigate {});
        let (player, node) = (self.player.clone(), self.node.clone());
        let cluster = Arc::new(RecordedCluster { player, live: Some(live), answers: Mutex::default(), node });
        investigate(cluster.dashboard(), self.key.clone()).await;
        sleep(AFTERWARDS).await;
        self.add(What::End {});
        let mut entries = self.entries.lock().clone();
        entries.append(&mut cluster.answers.lock());
        entries.extend(self.node.lock().iter().cloned());
        entries.sort_by_key(|entry| entry.at);
        recording::write(&self.key.name, &entries);
    }
}

/// Records the scenarios that `RECORD_SCENARIOS` names, or all if it is empty. Without that variable, it does nothing.
pub(crate) fn record_if_asked() {
    if let Ok(names) = env::var("RECORD_SCENARIOS") {
        let names: Vec<&str> = names.split_whitespace().collect();
        tokio::runtime::Runtime::new().unwrap().block_on(record(&names));
    }
}

async fn record(names: &[&str]) {
    let kubeconfig = Kubeconfig::find_each(None, &[]).await.unwrap().remove(0);
    let (live, _) = Kubernetes::start(kubeconfig, &["default".to_owned()]);
    let manifests = scenario::manifests();
    kubectl(&["create", "namespace", NAMESPACE], "").await;
    kubectl(&["wait", "--for=create", "serviceaccount/default"], "").await;
    // A workload with no row of its own is a dependency of the scenario whose name it begins with.
    let rows = scenario::all();
    let has_row = |key: Key| rows.iter().any(|row| row.workload == key.name);
    for shared in manifests.iter().filter(|object| !scenario::key_of(object).is_some_and(has_row)) {
        create(shared).await;
    }
    kubectl(&["wait", "--for=jsonpath={.status.hard}", "resourcequota", "--all"], "").await;
    let take = |scenario: Scenario| {
        let is_own = |object: &&Value| scenario::key_of(object).is_some_and(|key| key.name == scenario.workload);
        let manifest = manifests.iter().find(is_own).unwrap().clone();
        let (key, player) = (scenario::key_of(&manifest).unwrap(), Player::new(probescope::clock::now()));
        Take { scenario, manifest, key, player, entries: Mutex::default(), node: Arc::default() }
    };
    let is_asked = |scenario: &Scenario| names.is_empty() || names.contains(&scenario.workload.as_str());
    let takes: Arc<[Take]> = scenario::all().into_iter().filter(is_asked).map(take).collect();
    assert!(takes.len() >= names.len(), "answers.tsv lacks one of {names:?}");
    let mut readers = JoinSet::new();
    for resource in Resource::all().filter(|resource| resource.custom().is_none()) {
        readers.spawn(watch(resource, takes.clone()));
    }
    readers.spawn(read_counters(takes.clone()));
    for take in takes.iter() {
        readers.spawn(follow_logs(live.clone(), take.player.clone(), take.node.clone()));
    }
    readers.spawn(keep_time(takes.clone()));
    tokio::select! {
        ended = readers.join_next() => panic!("a reader has ended: {ended:?}"),
        _ = join_all(takes.iter().zip(0..).map(|(take, place)| take.run(live.clone(), STAGGER * place))) => {}
    }
}

/// Returns the scenario that an object of this name belongs to.
fn owner<'a>(takes: &'a [Take], name: &str) -> Option<&'a Take> {
    takes.iter().filter(|take| name.starts_with(&take.key.name)).max_by_key(|take| take.key.name.len())
}

async fn watch(resource: Resource, takes: Arc<[Take]>) {
    let (version, plural) = resource.api();
    let root = if version == "v1" { "api" } else { "apis" };
    let path = format!("/{root}/{version}/namespaces/{NAMESPACE}/{plural}?watch=1&resourceVersion=0");
    let mut command = Command::new("kubectl");
    let mut child = command.args(["get", "--raw", &path]).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    while let Some(line) = lines.next_line().await.unwrap() {
        let mut event: Value = serde_json::from_str(&line).unwrap();
        assert_ne!(event["type"], "ERROR", "{line}");
        let mut object = event["object"].take();
        json_patch::merge(&mut object, &json!({"metadata": {"managedFields": null, "resourceVersion": null}}));
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let id = (text(&object["apiVersion"]), text(&object["kind"]), text(&object["metadata"]["name"]));
        let Some(take) = owner(&takes, &id.2) else { continue };
        if event["type"] == "DELETED" {
            take.add(What::Deleted(id));
        } else {
            take.add(What::Changed {
                patch: json_patch::diff(&take.player.object(&id).unwrap_or_default(), &object),
                id,
            });
        }
    }
}

async fn read_counters(takes: Arc<[Take]>) {
    let node = kubectl(&["get", "nodes", "--output=jsonpath={.items[0].metadata.name}"], "").await;
    loop {
        let text = kubectl(&["get", "--raw", &format!("/api/v1/nodes/{node}/proxy/metrics/probes")], "").await;
        for (_, pod, all_series) in counters::parse(&text).pods() {
            let Some(take) = owner(&takes, pod) else { continue };
            let Some(object) = take.player.pod(pod) else { continue };
            let uid = object["metadata"]["uid"].as_str().unwrap();
            let counted = |series: &counters::Series<'_>| -> Option<Counted> {
                let counters::Counts { passed, failed } = series.counts(uid)?;
                let (container, probe) = (series.container.to_owned(), series.kind.title().to_owned());
                Some((pod.to_owned(), uid.to_owned(), container, probe, passed, failed, series.mean_micros()))
            };
            take.add(What::Counters(all_series.iter().filter_map(counted).collect()));
        }
        let text = kubectl(&["get", "--raw", &format!("/api/v1/nodes/{node}/proxy/metrics/cadvisor")], "").await;
        let text: String = text.split_inclusive('\n').filter(|line| line.starts_with("container_cpu_cfs")).collect();
        takes.iter().for_each(|take| note_throttling(&text, &take.player, &take.node));
        sleep(COUNTERS_PERIOD).await;
    }
}

async fn keep_time(takes: Arc<[Take]>) {
    loop {
        let now: Time = probescope::clock::now();
        takes.iter().for_each(|take| take.player.settle_at(now));
        sleep(Duration::from_millis(200)).await;
    }
}

async fn create(object: &Value) {
    kubectl(&["create", "--filename=-", "--validate=false"], &object.to_string()).await;
}

async fn kubectl(arguments: &[&str], input: &str) -> String {
    let mut command = Command::new("kubectl");
    command.args(["--namespace", NAMESPACE]).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    assert!(output.status.success(), "kubectl {arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}
