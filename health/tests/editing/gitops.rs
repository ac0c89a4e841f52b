use health::gitops::{self, Applied, Claim, Driver, ManagerObjects, Revert};
use health::model::operator;
use health::patch::Export;
use health::{Change, Field, Kind, Time, Workload};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{holding, object, read, seeded, stored_setting, with};

const PROBE: &str = "/spec/template/spec/containers/0/livenessProbe";

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{text}}}")).unwrap()
}

fn marked(marks: &str) -> Value {
    json!({"kind": "Deployment", "metadata": with(json!({"namespace": "shop", "name": "cart"}), yaml(marks))})
}

const ARGO: &str = "annotations: {argocd.argoproj.io/tracking-id: 'shop:apps/Deployment:shop/cart'}";
const KUSTOMIZATION: &str =
    "labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux}";
const RELEASE: &str = "labels: {helm.toolkit.fluxcd.io/name: shop}, annotations: {meta.helm.sh/release-name: x}";
const HELM: &str = "annotations: {meta.helm.sh/release-name: shop}";

#[test]
fn a_manager_is_known_by_its_marks_and_not_by_copies_of_them() {
    let instance = "labels: {app.kubernetes.io/instance: shop}";
    for (marks, expected) in [
        (ARGO, Some((Driver::Application, None))),
        (&ARGO.replace("'shop", "'team_shop"), Some((Driver::Application, Some("team")))),
        (&ARGO.replace("/cart", "/other"), None),
        (instance, None),
        (&format!("{instance}, managedFields: [{{manager: argocd-controller}}]"), Some((Driver::Application, None))),
        (KUSTOMIZATION, Some((Driver::Kustomization, Some("flux")))),
        (RELEASE, Some((Driver::HelmRelease, None))),
        (HELM, Some((Driver::Helm, None))),
        ("labels: {app.kubernetes.io/managed-by: Helm}", None),
    ] {
        let expected = expected.map(|(driver, namespace)| Claim {
            driver,
            namespace: namespace.map(Into::into),
            name: "shop".into(),
        });
        assert_eq!(Claim::of(&marked(marks)), expected, "{marks}");
    }
}

#[test]
fn whether_an_edit_is_reverted_follows_from_the_managers_own_object() {
    let heals = "syncPolicy: {automated: {selfHeal: true}}";
    let ignoring = |rule: &str| format!("spec: {{{heals}, ignoreDifferences: [{{{rule}}}]}}");
    let opted_out = format!("{KUSTOMIZATION}, annotations: {{kustomize.toolkit.fluxcd.io/ssa: ifnotpresent}}");
    for (marks, driver, expected) in [
        (HELM, "", Revert::Later),
        (ARGO, "", Revert::Maybe),
        (ARGO, "spec: {}", Revert::Later),
        (ARGO, "spec: {syncPolicy: {automated: {}}}", Revert::Later),
        (ARGO, "spec: {syncPolicy: {automated: {selfHeal: true, enabled: false}}}", Revert::Later),
        (ARGO, &format!("spec: {{{heals}}}"), Revert::Soon),
        (ARGO, &format!("spec: {{{heals}}}, status: {{resources: [{{kind: Deployment, name: x}}]}}"), Revert::Maybe),
        (ARGO, &ignoring("kind: Deployment, jsonPointers: [/spec/replicas, /spec/temp]"), Revert::Soon),
        (ARGO, &ignoring("kind: Deployment, jsonPointers: [/spec/template]"), Revert::Maybe),
        (ARGO, &ignoring("kind: '*', jqPathExpressions: [.spec]"), Revert::Maybe),
        (ARGO, &ignoring("kind: StatefulSet, jsonPointers: [/spec]"), Revert::Soon),
        (KUSTOMIZATION, "", Revert::Maybe),
        (KUSTOMIZATION, "spec: {interval: 5m}", Revert::Soon),
        (KUSTOMIZATION, "spec: {suspend: true}", Revert::Later),
        (KUSTOMIZATION, "spec: {ignore: [{paths: [/spec/template]}]}", Revert::Maybe),
        (KUSTOMIZATION, "spec: {ignore: [{paths: [/spec/replicas]}]}", Revert::Soon),
        (&opted_out, "", Revert::Never),
        (RELEASE, "", Revert::Maybe),
        (RELEASE, "spec: {driftDetection: {mode: warn}}", Revert::Later),
        (RELEASE, "spec: {driftDetection: {mode: enabled}}", Revert::Soon),
        (RELEASE, "spec: {driftDetection: {mode: enabled, ignore: [{paths: ['']}]}}", Revert::Maybe),
    ] {
        let object = marked(marks);
        let found = ManagerObjects { driver: (!driver.is_empty()).then(|| yaml(driver)), project: None };
        let patch = [json!({"op": "add", "path": PROBE})];
        let judged = gitops::judge(&Claim::of(&object).unwrap(), &found, &object, &patch, Vec::new());
        assert_eq!(judged.revert, expected, "{marks} {driver}");
    }
}

#[test]
fn a_sync_window_delays_argo_cd() {
    let application =
        "metadata: {name: shop}, spec: {destination: {namespace: shop}, syncPolicy: {automated: {selfHeal: true}}}";
    for (windows, expected) in [
        ("", Revert::Soon),
        ("{kind: deny, applications: ['*']}", Revert::Later),
        ("{kind: allow, namespaces: [shop]}", Revert::Later),
        ("{kind: deny, applications: ['billing-*']}", Revert::Soon),
    ] {
        let project = Some(yaml(&format!("spec: {{syncWindows: [{windows}]}}")));
        let found = ManagerObjects { driver: Some(yaml(application)), project };
        let object = marked(ARGO);
        let patch = [json!({"op": "add", "path": PROBE})];
        let judged = gitops::judge(&Claim::of(&object).unwrap(), &found, &object, &patch, Vec::new());
        assert_eq!(judged.revert, expected, "{windows}");
    }
}

fn exported(object: &Value, changes: &[Change]) -> Export {
    let mut export = Export::default();
    for change in changes {
        export.add(object, &read(Kind::Deployment, object), change, &change.to, Value::clone).unwrap();
    }
    export
}

/// As Kustomize builds it.
fn built(mut manifest: Value, exports: &[&Export]) -> Value {
    for export in exports {
        for container in &export.needs_lifecycle {
            manifest.pointer_mut(container).unwrap().as_object_mut().unwrap().entry("lifecycle").or_insert(json!({}));
        }
        let patch = [&export.guards[..], &export.operations].concat();
        json_patch::patch(&mut manifest, &patch).unwrap();
    }
    manifest
}

#[test]
fn an_export_names_only_what_changes_unless_the_manifest_lacks_the_setting() {
    let probe = |timeout: u8| json!({"httpGet": {"port": 80, "httpHeaders": [{"name": "Cookie", "value": "c"}]}, "timeoutSeconds": timeout});
    let mut stored = object(Kind::Deployment, json!({"livenessProbe": probe(1)}));
    let change = [Change::of(&read(Kind::Deployment, &stored), Some("app"), Field::LivenessProbe, probe(5))];
    assert_eq!(
        json!(exported(&stored, &change).operations),
        json!([{"op": "add", "path": format!("{PROBE}/timeoutSeconds"), "value": 5}])
    );

    let manifest = object(Kind::Deployment, json!({})).to_string();
    stored["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": manifest});
    assert_eq!(json!(exported(&stored, &change).operations), json!([{"op": "add", "path": PROBE, "value": probe(5)}]));
}

#[test]
fn edits_of_one_setting_add_up_and_an_undo_cancels_its_edit() {
    let edit = |from: u8, to: u8| {
        let change = Change { container: None, field: Field::Grace, from: json!(from), to: json!(to) };
        Applied { change, at: Time(0), uid: "u1".into(), generation: 5 }
    };
    assert_eq!(Applied::net(&[edit(5, 40), edit(40, 50)]), [edit(5, 50)]);
    assert_eq!(Applied::net(&[edit(5, 40), edit(40, 5)]), []);
    assert_eq!(Applied::net(&[edit(5, 40), edit(9, 50)]), [edit(9, 50)]);
}

#[test]
fn a_snippet_holds_the_changed_settings_and_only_names_besides() {
    let settings = yaml("env: [{name: A, value: b}], lifecycle: {preStop: {sleep: {seconds: 1}}}");
    let stored = with(object(Kind::Deployment, settings), yaml("apiVersion: apps/v1, kind: Deployment"));
    let workload = read(Kind::Deployment, &stored);
    let changes = [
        Change::of(&workload, Some("app"), Field::PreStop, Value::Null),
        Change::of(&workload, Some("proxy"), Field::PreStop, yaml("sleep: {seconds: 2}")),
        Change::of(&workload, None, Field::Grace, json!(9)),
    ];
    let expected = "apiVersion: apps/v1, kind: Deployment, metadata: {name: cart}, spec: {template: {spec: {
        containers: [{name: app, lifecycle: {preStop: null}}],
        initContainers: [{name: proxy, lifecycle: {preStop: {sleep: {seconds: 2}}}}],
        terminationGracePeriodSeconds: 9}}}";
    assert_eq!(exported(&stored, &changes).snippet(&stored), yaml(expected));
}

#[test]
fn fixes_of_one_setting_are_combined() {
    let change = |field, from: Value, to: Value| Change { container: None, field, from, to };
    let probe = |to| change(Field::LivenessProbe, yaml("a: 1, b: 1"), yaml(to));
    let grace = |to: i64| change(Field::Grace, json!(30), json!(to));
    let combined = health::patch::combine([grace(90), probe("a: 2, b: 1"), grace(60), probe("a: 1, b: 3")]);
    assert_eq!(combined, [grace(90), probe("a: 2, b: 3")]);
}

#[test]
fn an_edit_counts_as_reverted_only_in_a_later_version_of_the_object() {
    let workload = read(Kind::Deployment, &object(Kind::Deployment, json!({})));
    // 30 is stored.
    for (from, to, uid, generation, entirely) in [
        (30, 60, "u1", 6, Some(true)),
        (20, 60, "u1", 6, Some(false)),
        (30, 60, "u2", 1, Some(true)),
        (30, 60, "u1", 4, None),
        (20, 30, "u1", 6, None),
    ] {
        let change = Change { container: None, field: Field::Grace, from: json!(from), to: json!(to) };
        let applied = Applied { change, at: Time(0), uid: "u1".into(), generation: 5 };
        let seen = Workload { uid: uid.into(), generation, ..workload.clone() };
        assert_eq!(applied.reverted(&seen).map(|it| it.entirely), entirely, "{from} {to} {uid} {generation}");
    }
}

#[test]
fn an_operators_manager_is_told_from_other_servers() {
    let probes = |port| {
        format!(
            "livenessProbe: {{httpGet: {{path: /healthz, port: {port}}}}}, readinessProbe: {{httpGet: {{path: /readyz, port: {port}}}}}"
        )
    };
    for (container, port, expected) in [
        ("name: manager", 8081, true),
        ("name: manager", 6789, true),
        ("args: ['--health-probe-bind-address=:9440']", 9440, true),
        ("command: [/manager, --health-probe-bind-address, ':8081']", 8081, true),
        ("name: manager", 8080, false),
        ("args: [--leader-elect]", 8081, false),
        ("args: null", 8081, false),
    ] {
        let workload =
            read(Kind::Deployment, &object(Kind::Deployment, yaml(&format!("{container}, {}", probes(port)))));
        assert_eq!(operator::is_manager(&workload.template.containers[0]), expected, "{container} {port}");
    }
}

#[test]
fn only_a_managers_404_on_startz_is_put_down_to_controller_runtime() {
    let flag = "args: [--health-probe-bind-address]";
    for (marks, path, status, expected) in [
        (flag, "/startz", 404, true),
        (flag, "/startz", 500, false),
        (flag, "/up", 404, false),
        ("args: []", "/startz", 404, false),
    ] {
        let probes = format!(
            "livenessProbe: {{httpGet: {{path: /healthz, port: 1}}}}, startupProbe: {{httpGet: {{path: {path}, port: 1}}}}"
        );
        let workload = read(Kind::Deployment, &object(Kind::Deployment, yaml(&format!("{marks}, {probes}"))));
        let handler = workload.setting(Some("app"), Field::StartupProbe).unwrap().handler();
        let advice = operator::startz_advice(&workload.template.containers[0], handler, Some(status));
        assert_eq!(advice.is_some(), expected, "{marks} {path} {status}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_exported_patch_applies_to_a_manifest_without_a_uid((other, old) in stored_setting(), (field, new) in stored_setting()) {
        let stored = object(Kind::Deployment, holding(other, &old));
        let change = Change::of(&read(Kind::Deployment, &stored), Some("app"), field, new.clone());
        let manifest = built(with(stored.clone(), json!({"metadata": {}})), &[&exported(&stored, &[change])]);
        prop_assert_eq!(read(Kind::Deployment, &manifest).setting(Some("app"), field).unwrap().value(), new);
    }

    #[test]
    fn exported_patches_compose_in_either_order(
        (held, old) in stored_setting(),
        (field, value) in stored_setting(),
        (other_field, other_value) in stored_setting(),
        removes in any::<bool>(),
    ) {
        prop_assume!(field != other_field);
        let stored = object(Kind::Deployment, holding(held, &old));
        let workload = read(Kind::Deployment, &stored);
        let value = if removes && field == held { Value::Null } else { value };
        let changes = [(field, value), (other_field, other_value)].map(|(field, to)| Change::of(&workload, Some("app"), field, to));
        let [one, other] = changes.clone().map(|change| exported(&stored, &[change]));
        let expected = workload.template.with_changes(&changes);
        for order in [[&one, &other], [&other, &one]] {
            let result = read(Kind::Deployment, &built(stored.clone(), &order));
            for field in Field::OF_CONTAINER {
                let of = |template: &health::Template| health::Setting::value_of(template.containers[0].setting(field));
                prop_assert_eq!(of(&result.template), of(&expected));
            }
        }
    }
}
