//! What a snapshot keeps to, and what it keeps.

use std::fs;

use futures::StreamExt;
use health::rules::Policy;
use health::view::fleet::Query;
use health::{Field, Health, Key, Kind};
use probescope::cluster::demo::Demo;
use probescope::index::Resource;
use probescope::service;
use probescope::service::{Authorized, Backend, BackendOptions};
use serde_json::{Value, json};

use crate::binary::run;
use crate::saved::{fixture, open};

/// A snapshot of the demo with a filter. It must never be rewritten.
const FILTERED_VERSION_1: &str = include_str!("fixtures/filtered-v1.json");

async fn snapshot_of_demo(query: &Query, required: &[Field]) -> (Authorized, String) {
    let (cluster, store) = Demo::start(&[]).unwrap();
    store.update(|index| index.add_policy(&Policy::requiring(required.to_vec())));
    let authorized =
        Backend::new(cluster, store, BackendOptions { read_only: true, ..Default::default() }).with_own_rights();
    let text = service::snapshot::take(&authorized, query).unwrap().collect().await;
    (authorized, text)
}

#[tokio::test]
async fn a_snapshot_holds_what_its_filters_match_and_nothing_else() {
    let rows = |authorized: &Authorized, query: &Query| {
        let mut rows: Vec<_> = authorized.fleet(query).items.iter().map(|row| (row.key.clone(), row.wanted)).collect();
        rows.sort();
        rows
    };
    let (demo, whole) = snapshot_of_demo(&Query::default(), &[]).await;
    let namespaces = demo.namespaces();
    assert!(namespaces.len() > 1);
    let by_namespace = namespaces.iter().map(|name| Query { namespace: Some(name.clone()), ..Query::default() });
    let by_kind = [Kind::Deployment, Kind::Ksvc].map(|kind| Query { kind: Some(kind), ..Query::default() });
    for query in by_namespace.chain(by_kind).chain([Query { search: "cart".to_owned(), ..Query::default() }]) {
        let (live, text) = snapshot_of_demo(&query, &[]).await;
        let saved = open(&text).unwrap();
        let expected = rows(&live, &query);
        assert!(!expected.is_empty() && text.len() < whole.len());
        assert_eq!(rows(&saved, &Query::default()), expected, "{query:?}");
        for item in serde_json::from_str::<Value>(&text).unwrap()["items"].as_array().unwrap() {
            assert!(expected.iter().any(|(key, _)| item["metadata"]["namespace"] == key.namespace), "{item}");
        }
        let status = saved.status();
        assert_eq!(status.namespaces, Vec::from_iter(query.namespace.clone()));
        assert_eq!(status.gaps.iter().any(|gap| gap.message.contains("only the workloads")), query.namespace.is_none());
    }
}

#[tokio::test]
async fn a_snapshot_keeps_the_policy() {
    let (_, text) = snapshot_of_demo(&Query::default(), &[Field::StartupProbe]).await;
    let report = service::report::build(&open(&text).unwrap(), &Query::default());
    assert_eq!(report.required, [Field::StartupProbe]);
    assert!(report.findings().any(|(_, found)| found.finding.rule == "required-missing"));

    let folder = tempfile::tempdir().unwrap();
    let checked: Value =
        serde_json::from_str(&run(folder.path(), "check - -o json --require prestop", &text).out).unwrap();
    assert_eq!(checked["required"], json!(["startupProbe", "preStop"]));
}

#[tokio::test]
async fn two_snapshots_are_compared_by_what_they_cover_and_not_as_files() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let (live, whole) = snapshot_of_demo(&Query::default(), &[]).await;
    let (_, shop) = snapshot_of_demo(&Query { namespace: Some("shop".to_owned()), ..Query::default() }, &[]).await;
    save("whole.json", &whole);
    save("copy.json", &whole);
    save("shop.json", &shop);
    save("cut.json", &whole[..whole.len() / 2]);
    save("report.json", &run(folder.path(), "check whole.json -o json", "").out);
    save("live.json", &json!(service::report::build(&live, &Query::default())).to_string());
    let differences = |checked: &str, baseline: &str| {
        let out = run(folder.path(), &format!("check {checked} --baseline {baseline} -o json"), "").out;
        let comparison = serde_json::from_str::<Value>(&out).unwrap()["comparison"].take();
        for list in ["new", "fixed", "came", "went"] {
            assert_eq!(comparison[list], json!([]), "{list} in {checked} since {baseline}");
        }
        comparison["scopeDifferences"].to_string()
    };
    assert_eq!(differences("copy.json", "whole.json"), "[]");
    assert_eq!(differences("copy.json", "report.json"), "[]");
    assert!(differences("shop.json", "whole.json").contains("This one covers namespace shop"));
    assert!(!differences("copy.json", "live.json").contains("The scopes differ"));
    assert!(run(folder.path(), "check whole.json --baseline cut.json", "").err.contains("incomplete"));
}

#[tokio::test]
async fn a_snapshot_that_was_cut_short_is_never_opened_in_part() {
    let folder = tempfile::tempdir().unwrap();
    let (_, compact) = snapshot_of_demo(&Query::default(), &[]).await;
    for whole in [compact, format!("{:#}", fixture())] {
        let whole = whole.trim_end();
        let line_ends = whole.match_indices('\n').map(|(at, _)| at + 1).filter(|at| *at > 40);
        let line_ends: Vec<usize> = line_ends.collect();
        let sampled = line_ends.iter().copied().step_by(line_ends.len() / 4);
        for end in sampled.chain([100, whole.len() / 2, whole.len() - 20, whole.len() - 1]) {
            let cut = &whole.as_bytes()[..end];
            fs::write(folder.path().join("cut.json"), cut).unwrap();
            let refusal = open(&String::from_utf8_lossy(cut)).err().unwrap().to_string();
            assert!(refusal.contains("incomplete"), "at {end}: {refusal}");
            let checked = run(folder.path(), "check .", "");
            assert!(checked.code == 2 && checked.out.contains("Checked 0 workloads"), "{}", checked.out);
        }
    }
}

#[test]
fn a_message_in_a_snapshot_holds_no_env_value() {
    let said = |value: &str| format!("denied: {value}, exec: \"from-a-secret\": permission denied");
    let app = json!({"name": "app", "command": ["$(B)"], "env": [{"name": "A", "value": "tulip-harbour-42"}]});
    let pod = json!({"spec": {"containers": [app]}, "status": {"conditions": [{"message": said("tulip-harbour-42")}]}});
    let trimmed = probescope::manifest::snapshot::Trimmer::default().trim(&pod);
    assert_eq!(trimmed["status"]["conditions"][0]["message"], "denied: ••••••, exec: ••••••: permission denied");
}

#[tokio::test]
async fn a_snapshot_carries_the_lives_of_present_and_of_deleted_pods() {
    let (cluster, store) = Demo::start(&["shop".to_owned()]).unwrap();
    let live = Backend::new(cluster, store.clone(), BackendOptions::default()).with_own_rights();
    let key = Key { namespace: "shop".to_owned(), kind: Kind::Deployment, name: "cart".to_owned() };
    let gone = live.workload(&key).await.unwrap().pods[0].name.clone();
    store.update(|index| index.objects.remove(Resource::POD, "shop", &gone, live.now()));
    let text: String = service::snapshot::take(&live, &Query::default()).unwrap().collect().await;
    let [before, after] = [live.workload(&key).await, open(&text).unwrap().workload(&key).await]
        .map(|detail| detail.unwrap().lives.clone());
    let deleted = before.last().unwrap();
    assert!(deleted.deleted.is_some() && deleted.lives.len() > 3);
    assert_eq!(after.last(), Some(deleted));
    assert!(after.iter().any(|pod| pod.deleted.is_none() && pod.lives.len() > 3));
}

#[tokio::test]
async fn a_snapshot_keeps_the_waivers_and_the_severities_of_its_policy_file() {
    let folder = tempfile::tempdir().unwrap();
    let policy = "severity: {no-drain: error}\nnamespaces: [{name: shop, require: [startup]}]\n\
                  waivers: [{rule: required-missing, workload: 'c*', reason: It starts at once.}]\n";
    fs::write(folder.path().join("policy.yaml"), policy).unwrap();
    let text = run(folder.path(), "snapshot --demo --policy policy.yaml", "").out;
    let checked: Value = serde_json::from_str(&run(folder.path(), "check - -o json", &text).out).unwrap();
    for report in [checked, json!(service::report::build(&open(&text).unwrap(), &Query::default()))] {
        let entries = report["workloads"].as_array().unwrap();
        let cart = entries.iter().find(|entry| entry["name"] == "cart").unwrap();
        assert_eq!(cart["waived"][0]["reason"], "It starts at once.");
        let findings = entries.iter().flat_map(|entry| entry["findings"].as_array().unwrap());
        let drains = Vec::from_iter(findings.filter(|found| found["rule"] == "no-drain"));
        assert!(!drains.is_empty() && drains.iter().all(|found| found["severity"] == "error"));
    }
}

#[tokio::test]
async fn the_entries_of_a_clowdapp_that_a_filter_left_out_are_not_shown_as_failing() {
    let rows = |text: &str| {
        let rows = open(text).unwrap().fleet(&Query::default()).items;
        Vec::from_iter(rows.iter().map(|row| (row.key.name.clone(), row.health)))
    };
    let (_, text) = snapshot_of_demo(&Query { search: "invoices-api".to_owned(), ..Query::default() }, &[]).await;
    let [(name, health)] = &rows(&text)[..] else { panic!("{:?}", rows(&text)) };
    assert!(name == "invoices-api" && *health != Health::Failing);

    // This one does not say which entries its filter matched.
    let others = Vec::from_iter(rows(FILTERED_VERSION_1).into_iter().filter(|(name, _)| name != "invoices-api"));
    assert!(!others.is_empty() && others.iter().all(|(_, health)| *health == Health::Unknown), "{others:?}");
}

#[test]
fn the_check_of_a_snapshot_has_its_cluster_its_time_and_its_filter() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("saved.json"), FILTERED_VERSION_1).unwrap();
    let check = |args: &str| run(folder.path(), &format!("check saved.json {args}"), "").out;
    let report: Value = serde_json::from_str(&check("-o json --baseline saved.json")).unwrap();
    assert_eq!((&report["cluster"], &report["time"]), (&json!("demo"), &json!("2027-01-02T18:59:17Z")));
    assert_eq!((&report["scope"]["filters"], &report["comparison"]["new"]), (&json!(["q=invoices-api"]), &json!([])));
    assert!(report["unread"][0]["message"].as_str().unwrap().contains("q=invoices-api"));
    assert!(check("-o html").contains("This report is partial"));
}
