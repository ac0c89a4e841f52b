//! The bookkeeping for the next deploy. The end-to-end tests run the real deployers.

use health::edit::plan;
use health::gitops::{Applied, Revert};
use health::ownership::{Bookkeeping, helm_outlook};
use health::patch::Kubectl;
use health::{Change, ClusterFlags, Field, Kind, Seconds, Time};
use serde_json::{Value, json};

use crate::support::{object, read};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const APP: &str = r#"k:{"name":"app"}"#;
const DEPLOYED: Time = Time(1_800_000_000);

fn http() -> Value {
    json!({"httpGet": {"port": 80}})
}

fn tcp() -> Value {
    json!({"tcpSocket": {"port": 80}})
}

fn entry(manager: &str, operation: &str, time: Time, app: Value) -> Value {
    let fields = json!({"f:spec": {"f:template": {"f:spec": {"f:containers": {APP: app}}}}});
    json!({"manager": manager, "operation": operation, "apiVersion": "apps/v1", "time": time, "fieldsV1": fields})
}

fn owning_http() -> Value {
    json!({"f:image": {}, "f:livenessProbe": {"f:httpGet": {"f:port": {}}}})
}

fn stored(probe: Value, entries: &[Value]) -> Value {
    let mut stored =
        object(Kind::Deployment, json!({"livenessProbe": probe, "env": [{"name": "A", "value": "tulip-42"}]}));
    stored["metadata"]["managedFields"] = entries.into();
    stored["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": "shop"});
    stored
}

fn planned(stored: &Value, to: Value, earlier: &[Applied]) -> (Vec<Value>, Bookkeeping) {
    let workload = read(Kind::Deployment, stored);
    let changes = [Change::of(&workload, Some("app"), Field::LivenessProbe, to)];
    let patch: Vec<Value> = plan(stored, &workload, &changes).unwrap().iter().map(|it| json!(it)).collect();
    let bookkeeping = Bookkeeping::plan(stored, &workload, &changes, &patch, earlier);
    (patch, bookkeeping)
}

fn patched(mut object: Value, patch: Vec<Value>) -> Value {
    json_patch::patch(&mut object, &serde_json::from_value::<json_patch::Patch>(patch.into()).unwrap()).unwrap();
    object
}

#[test]
fn only_the_latest_applier_gets_the_new_handler_and_nothing_else_changes() {
    let appliers = |helm: Value, old: Value| {
        [entry("old", "Apply", DEPLOYED - Seconds(9), old), entry("helm", "Apply", DEPLOYED, helm)]
    };
    let (_, bookkeeping) = planned(&stored(http(), &appliers(owning_http(), owning_http())), tcp(), &[]);

    let rest = json!({"f:image": {}});
    let own = entry("probescope", "Update", DEPLOYED + Seconds(5), json!({"f:livenessProbe": {"f:tcpSocket": {}}}));
    let edited = stored(tcp(), &[&appliers(rest.clone(), rest.clone())[..], &[own]].concat());
    let released = patched(edited.clone(), bookkeeping.release.patch(&edited));
    let both = json!({"f:image": {}, "f:livenessProbe": {"f:httpGet": {"f:port": {}}, "f:tcpSocket": {"f:port": {}}}});
    assert_eq!(released, stored(tcp(), &appliers(both, rest)));
    assert!(bookkeeping.release.patch(&released).is_empty(), "a retry has nothing left to do");

    let mut made_anew = edited;
    made_anew["metadata"]["uid"] = "u2".into();
    assert!(bookkeeping.release.patch(&made_anew).is_empty());
}

#[test]
fn the_annotation_gets_the_new_handler_and_no_command_shows_it() {
    let mut live = stored(http(), &[entry("kubectl-client-side-apply", "Update", DEPLOYED, owning_http())]);
    let manifest = |probe: Value| {
        let app = json!({"name": "app", "livenessProbe": probe, "env": [{"name": "A", "value": "tulip-42"}]});
        json!({"spec": {"template": {"spec": {"containers": [{"name": "first"}, app]}}}})
    };
    live["metadata"]["annotations"] = json!({LAST_APPLIED: manifest(http()).to_string()});
    let (patch, bookkeeping) = planned(&live, tcp(), &[]);
    let key = read(Kind::Deployment, &live).key;
    let commands =
        Kubectl { cluster_flags: &ClusterFlags::default(), object: &key }.edit(&patch, &bookkeeping, Value::clone);
    assert!(commands.len() == 3 && !commands.concat().contains("tulip"), "{commands:?}");

    let annotation =
        patched(live.clone(), bookkeeping.annotation_patch)["metadata"]["annotations"][LAST_APPLIED].clone();
    assert_eq!(serde_json::from_str::<Value>(annotation.as_str().unwrap()).unwrap(), manifest(tcp()));
    assert!(planned(&live, json!({"httpGet": {"port": 81}}), &[]).1.annotation_patch.is_empty());
    for broken in ["", "[]", "{\"spec\": 5}"] {
        live["metadata"]["annotations"][LAST_APPLIED] = broken.into();
        assert!(planned(&live, tcp(), &[]).1.annotation_patch.is_empty());
    }
}

#[test]
fn under_helm_3_a_change_of_handler_is_refused_as_firmly_as_the_evidence_allows() {
    let helm = |manager: &str, fields: Value| entry(manager, "Update", DEPLOYED, fields);
    let edit = |from: Value, to: Value, at: Time| {
        let change = Change { container: Some("app".into()), field: Field::LivenessProbe, from, to };
        vec![Applied { change, at, uid: "u1".into(), generation: 2 }]
    };
    let bare = || json!({"f:image": {}});
    let by_hand =
        entry("kubectl-edit", "Update", DEPLOYED + Seconds(5), json!({"f:livenessProbe": {".": {}, "f:httpGet": {}}}));
    let flux = entry("kustomize-controller", "Apply", DEPLOYED + Seconds(5), owning_http());
    let marking = |manager: &str| {
        let mut entry = helm(manager, owning_http());
        entry["fieldsV1"]["f:metadata"] = json!({"f:annotations": {"f:meta.helm.sh/release-name": {}}});
        entry
    };
    let applied = |manager: &str| entry(manager, "Apply", DEPLOYED - Seconds(5), owning_http());
    for (case, (from, entries, earlier, to, expected)) in [
        (http(), vec![helm("helm", owning_http())], vec![], tcp(), Some("would fail")),
        (http(), vec![helm("helm-controller", owning_http())], vec![], tcp(), Some("would fail")),
        (Value::Null, vec![helm("helm", owning_http())], vec![], tcp(), Some("would fail")),
        (http(), vec![helm("helm", bare())], vec![], tcp(), Some("may fail")),
        (http(), vec![helm("helm", bare())], edit(Value::Null, http(), DEPLOYED - Seconds(5)), tcp(), Some("may fail")),
        (
            tcp(),
            vec![helm("helm", owning_http())],
            edit(http(), tcp(), DEPLOYED - Seconds(5)),
            http(),
            Some("may fail"),
        ),
        (tcp(), vec![helm("helm", owning_http())], vec![], http(), None),
        (http(), vec![helm("helm", owning_http())], vec![], Value::Null, None),
        (http(), vec![helm("helm", bare())], edit(Value::Null, http(), DEPLOYED + Seconds(5)), tcp(), None),
        (http(), vec![helm("helm", bare()), by_hand], vec![], tcp(), None),
        (http(), vec![helm("helm", owning_http()), flux], vec![], tcp(), None),
        (http(), vec![marking("fleetagent")], vec![], tcp(), Some("would fail")),
        (http(), vec![marking("kubectl-edit")], vec![], tcp(), None),
        // Flux corrects drift with a patch, and goes on to deploy with server-side apply.
        (http(), vec![applied("helm-controller"), helm("helm-controller", owning_http())], vec![], tcp(), None),
        (http(), vec![applied("helm"), helm("helm", owning_http())], vec![], tcp(), Some("would fail")),
        (http(), vec![helm("kubectl-create", owning_http())], vec![], tcp(), None),
    ]
    .into_iter()
    .enumerate()
    {
        let reason = planned(&stored(from, &entries), to, &earlier).1.blocks_deploy;
        let verdict =
            reason.as_ref().and_then(|it| ["would fail", "may fail"].into_iter().find(|end| it.contains(end)));
        assert_eq!(verdict, expected, "case {case}: {reason:?}");
    }
}

#[test]
fn helm_reverts_the_fields_that_its_chart_sets_and_no_others() {
    use Revert::{Later, Maybe, Never};
    let probe = json!({"httpGet": {"port": 80}, "periodSeconds": 7, "timeoutSeconds": 1});
    let of_chart = json!({"f:image": {}, "f:livenessProbe": {"f:httpGet": {"f:port": {}}, "f:periodSeconds": {}}});
    // Without server-side apply, Helm also owns the timeout that the cluster has filled in.
    let mut with_defaults = of_chart.clone();
    with_defaults["f:livenessProbe"]["f:timeoutSeconds"] = json!({});
    for (helm, expected) in [
        (entry("helm", "Apply", DEPLOYED, of_chart), [Later, Never, Never, Never]),
        (entry("helm", "Update", DEPLOYED, with_defaults), [Later, Maybe, Never, Never]),
    ] {
        let stored = stored(probe.clone(), &[helm]);
        let workload = read(Kind::Deployment, &stored);
        let to = json!({"httpGet": {"port": 80}, "periodSeconds": 9, "timeoutSeconds": 3, "initialDelaySeconds": 4});
        let changes = [
            Change::of(&workload, Some("app"), Field::LivenessProbe, to),
            Change::of(&workload, Some("app"), Field::ReadinessProbe, tcp()),
        ];
        let fields = helm_outlook(&stored, &workload, &changes, None);
        let fate = |path: &str| fields.iter().find(|field| field.path == path).unwrap().revert;
        assert_eq!(["periodSeconds", "timeoutSeconds", "initialDelaySeconds", ""].map(fate), expected, "{fields:#?}");
        assert_eq!(fields.len(), 4);
    }
}

#[test]
fn under_helm_3_an_edit_of_a_custom_resource_can_outlast_an_upgrade() {
    let mut rollout = stored(http(), &[entry("helm", "Update", DEPLOYED, owning_http())]);
    rollout["kind"] = "Rollout".into();
    let workload = health::parse::workloads(Kind::Rollout, &rollout.to_string()).unwrap().remove(0);
    let change = Change::of(&workload, Some("app"), Field::LivenessProbe, json!({"httpGet": {"port": 81}}));
    let [field] = &helm_outlook(&rollout, &workload, &[change], None)[..] else { unreachable!() };
    assert_eq!(field.revert, Revert::Maybe);
    assert!(field.summary.contains("stays until a release changes that part of the manifest"), "{}", field.summary);
}
