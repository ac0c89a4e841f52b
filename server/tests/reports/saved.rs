use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use health::view::SavedFrom;
use health::view::fleet::Query;
use health::{Health, Kind, Template, Time, Workload, parse};
use probescope::cluster::files::Files;
use probescope::index::Resource;
use probescope::manifest::snapshot::Trimmer;
use probescope::manifest::{self, Found};
use probescope::repository::{Options, Repository};
use probescope::service::{self, Authorized, Backend, BackendOptions};
use serde_json::{Value, json};

use crate::binary::run;
use crate::corpus;
use crate::support::{CART, app, as_json, check, outcome};

/// Taken from a real cluster that ran end2end/scenarios/faults.yaml. It must never be rewritten.
const VERSION_1: &str = "tests/reports/fixtures/faults-v1.json";
/// What the dashboard said of each workload as it was taken.
const LIVE_CAUSES: &str = "tests/reports/fixtures/faults-v1.tsv";

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn open(text: &str) -> anyhow::Result<Authorized> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, text)?;
    let (cluster, store) = Files::start(&Repository::open(&[file.path().to_owned()], Options::default())?)?.remove(0);
    Ok(Backend::new(cluster, store, BackendOptions { read_only: true, ..Default::default() }).with_own_rights())
}

pub(crate) fn fixture() -> Value {
    serde_json::from_str(&fs::read_to_string(in_crate(VERSION_1)).unwrap()).unwrap()
}

/// The fixture as `kubectl get` would have given these kinds.
fn dump(kinds: &[&str]) -> String {
    let mut items = fixture()["items"].as_array().unwrap().clone();
    items.retain(|item| kinds.iter().any(|kind| item["kind"] == *kind));
    items.iter_mut().for_each(|item| _ = item.as_object_mut().unwrap().remove("history"));
    serde_saphyr::to_string(&json!({"apiVersion": "v1", "items": items, "kind": "List"})).unwrap()
}

async fn causes(authorized: &Authorized, name: &str) -> Vec<String> {
    let rows = authorized.fleet(&Query { limit: 500, ..Query::default() }).items;
    let key = &rows.iter().find(|row| row.key.name == name).unwrap().key;
    let detail = json!(authorized.workload(key).await.unwrap());
    detail["diagnoses"].as_array().unwrap().iter().map(|it| it["cause"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_snapshot_of_version_1_still_gives_the_causes_that_the_live_cluster_did() {
    let authorized = open(&fs::read_to_string(in_crate(VERSION_1)).unwrap()).unwrap();
    assert_eq!(json!(authorized.now()), fixture()["time"]);
    assert!(authorized.status().gaps.is_empty() && authorized.status().counters.read);
    let table = fs::read_to_string(in_crate(LIVE_CAUSES)).unwrap();
    assert_eq!(table.lines().count(), authorized.fleet(&Query::default()).items.len());
    for (name, live) in table.lines().map(|line| line.split_once('\t').unwrap()) {
        assert_eq!(causes(&authorized, name).await.join(","), live.trim_matches(['-']), "{name}");
    }
}

#[tokio::test]
async fn a_snapshot_from_a_newer_release_is_refused_by_name() {
    let mut newer = fixture();
    newer["version"] = 2.into();
    assert!(open(&newer.to_string()).err().unwrap().to_string().contains("needs a newer probescope"));
}

#[tokio::test]
async fn a_dump_is_assessed_as_of_its_latest_stamp_and_says_which_kinds_it_lacks() {
    let authorized = open(&dump(&["Pod", "Event", "Deployment", "ReplicaSet"])).unwrap();
    let taken: Time = serde_json::from_value(fixture()["time"].clone()).unwrap();
    assert!((0..60).contains(&(taken - authorized.now()).0));
    assert_eq!(causes(&authorized, "wrong-port").await, ["connection-refused"]);
    let status = authorized.status();
    assert_eq!(status.saved.unwrap().from, SavedFrom::Dump);
    assert!(status.gaps.iter().any(|gap| gap.message.starts_with("The files hold no Services")));
}

#[tokio::test]
async fn in_a_dump_of_pods_alone_each_pod_is_a_row() {
    let pods = fixture()["items"].as_array().unwrap().iter().filter(|item| item["kind"] == "Pod").count();
    assert_eq!(open(&dump(&["Pod"])).unwrap().fleet(&Query::default()).total as usize, pods);
}

#[tokio::test]
async fn manifests_have_unknown_health_and_the_findings_that_check_gives() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: lone}, spec: {containers: [{name: a}], livenessProbe: {}}}";
    let text = format!("{pod}\n---\n{CART}");
    let mut report = service::report::build(&open(&text).unwrap(), &Query::default());
    assert!(report.workloads.iter().all(|entry| entry.health == Some(Health::Unknown)));
    assert!(report.unread.drain(..).any(|unread| unread.message.starts_with("The files hold no pods")));
    assert_eq!(outcome(&report), outcome(&check(text)));
}

#[test]
fn the_demo_can_be_saved_and_explained_from_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let saved = run(folder.path(), "snapshot --demo", "").out;
    let explained = run(folder.path(), "explain cart --from -", &saved);
    assert!(explained.out.contains("killed-while-starting"), "{}{}", explained.out, explained.err);
}

#[test]
fn trimming_keeps_all_that_is_read_of_a_workload() {
    let own = ["../end2end/scenarios/owners.yaml", "../end2end/scenarios/more-faults.yaml"];
    let texts = own.map(|path| fs::read_to_string(in_crate(path)).unwrap());
    // Env values and command lines can hold credentials, so a snapshot has neither.
    let without_secrets = |template: &Template| {
        let mut template = Template { env: Default::default(), ..template.clone() };
        template.containers.iter_mut().for_each(|container| container.first_process = Default::default());
        Arc::new(template)
    };
    // A setting is printed with its credentials hidden.
    let read =
        |kind: Kind, json: &str| {
            Vec::from_iter(parse::workloads(kind, json).unwrap().into_iter().map(|it| {
                format!("{:?}", Workload { template_hash: 0, template: without_secrets(&it.template), ..it })
            }))
        };
    for text in texts.into_iter().chain(corpus::files().into_iter().map(|(_, text)| text)) {
        manifest::read(text.as_bytes(), &[], &mut |found| {
            if let Found::Object(object) = found
                && let Resource::Workload(kind) = object.resource
            {
                let trimmed = Trimmer::default().trim(&serde_json::from_str(&object.json).unwrap());
                assert_eq!(read(kind, &trimmed.to_string()), read(kind, &object.json));
            }
        });
    }
}

#[test]
fn trimming_drops_secrets_but_keeps_their_finding_and_tells_revisions_apart() {
    let trimmer = Trimmer::default();
    let trimmed = |secret: &str| {
        let mut object = as_json(&app(
            "",
            &format!(
                "env: [{{name: A, value: {secret}}}], args: [{secret}], \
                 readinessProbe: {{httpGet: {{port: 80, httpHeaders: [{{name: Authorization, value: Bearer hunter2}}]}}}}"
            ),
        ));
        object["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": secret});
        trimmer.trim(&object).to_string()
    };
    let hash = |json: &str| parse::workload(Kind::Deployment, json).unwrap().template_hash;
    assert!(!trimmed("hunter2").contains("hunter2"));
    assert_eq!(outcome(&check(trimmed("hunter2"))), ["cart secret-in-header"]);
    assert_eq!(hash(&trimmed("one")), hash(&trimmed("one")));
    assert_ne!(hash(&trimmed("one")), hash(&trimmed("two")));
}

#[tokio::test]
async fn revisions_come_from_the_replica_sets_in_the_files() {
    let key = health::Key { namespace: "scenarios".to_owned(), kind: Kind::Deployment, name: "wrong-port".to_owned() };
    for text in [fixture().to_string(), dump(&["Deployment", "ReplicaSet"])] {
        assert_eq!(service::revisions::list(&open(&text).unwrap(), &key).await.unwrap().len(), 1);
    }
    let error = service::revisions::list(&open(&dump(&["Deployment"])).unwrap(), &key).await.unwrap_err();
    assert!(error.to_string().contains("read from files"), "{error}");
}

#[test]
fn a_credential_in_a_probe_that_istio_rewrote_is_saved_as_a_stand_in() {
    let header = json!({"name": "Authorization", "value": "Bearer 9f8e7d6c5b4a39281706f5e4"});
    let probers = json!({"/app-health/app/livez": {"httpGet": {"port": 80, "httpHeaders": [header]}}});
    let env = json!([{"name": "ISTIO_KUBE_APP_PROBERS", "value": probers.to_string()}]);
    let saved = Trimmer::default().trim(&json!({"spec": {"containers": [{"env": env}]}})).to_string();
    assert!(saved.contains("redacted0000000000") && !saved.contains("9f8e7d"), "{saved}");
}
