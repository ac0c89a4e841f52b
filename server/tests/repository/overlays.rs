use serde_json::{Value, json};

use crate::support::{CART, Repo, http};

const MERGE_HEAD: &str =
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: cart}\nspec:\n  template:\n    spec:\n      containers:\n";
const PROBE_PATH: &str = "/spec/template/spec/containers/0/livenessProbe";

/// A base, and two overlays. `more` ends the kustomization of `prod`, whose names have a prefix.
fn repo(base: &str, more: &str, patch: &str) -> Repo {
    Repo::new(&[
        ("base/kustomization.yaml", "resources: [cart.yaml]\n"),
        ("base/cart.yaml", base),
        ("prod/kustomization.yaml", &format!("# ours\nresources:\n  - ../base\nnamePrefix: prod-\n{more}")),
        ("prod/patch.yaml", patch),
        ("test/kustomization.yaml", "resources: [../base]\nnamespace: test\n"),
    ])
    .with_tool("kustomize")
}

fn merge(container: &str) -> String {
    format!("{MERGE_HEAD}        - name: app\n          {container}\n")
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_finding_points_at_the_base_once_or_at_the_patch_that_sets_it() {
    let sound = CART.replace("port: web", "port: http");
    let listed = "patches: [{path: patch.yaml}]\n";
    let inline = format!(
        "patches:\n  - target: {{kind: Deployment}}\n    patch: |\n      - op: replace\n        path: {PROBE_PATH}/httpGet/port\n        value: www\n"
    );
    for (base, more, patch, expected) in [
        (
            CART,
            listed,
            merge("livenessProbe: {timeoutSeconds: 2}"),
            vec!["base/cart.yaml:13 unknown-port-name, prod, test"],
        ),
        (&sound, listed, merge("livenessProbe: {timeoutSeconds: 2}"), vec![]),
        (&sound, "", merge("livenessProbe: {timeoutSeconds: 2}"), vec![]),
        (
            &sound,
            listed,
            merge("livenessProbe: {httpGet: {port: www}}"),
            vec!["prod/patch.yaml:9 unknown-port-name, prod"],
        ),
        (&sound, &inline, String::new(), vec!["prod/kustomization.yaml:10 unknown-port-name, prod"]),
        (
            CART,
            listed,
            merge("ports: [{name: web, containerPort: 81}]"),
            vec!["base/cart.yaml:13 unknown-port-name, test"],
        ),
    ] {
        assert_eq!(repo(base, more, &patch).findings("."), expected, "{more}{patch}");
    }
    let repo = repo(CART, listed, &merge("livenessProbe: {timeoutSeconds: 2}"));
    assert_eq!(repo.findings("prod/patch.yaml"), ["base/cart.yaml:13 unknown-port-name, prod"]);

    // A new overlay that comes first takes the finding over, but that makes it no new finding.
    repo.put(".known.json", repo.run("check . -o json").out);
    repo.put("dev/kustomization.yaml", "resources: [../base]\nnameSuffix: -dev\n");
    repo.run("check . --baseline .known.json").expect(0, &["Checked 3 workloads"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_write_goes_to_the_overlays_own_patch_or_a_new_one() {
    let operation = format!("- op: add\n  path: {PROBE_PATH}/timeoutSeconds\n  value: 2 # why\n");
    let inline =
        format!("patches:\n  - patch: |-\n      {}\n", merge("image: cart:2").trim_end().replace('\n', "\n      "));
    let second = CART.replace("containers:\n", "containers:\n        - {name: first, image: first}\n");
    let new = ["prod/cart-health.yaml", "prod/kustomization.yaml"];
    let probe = json!({"tcpSocket": {"port": 8080}, "timeoutSeconds": 9});
    let settings =
        json!({"livenessProbe": probe, "preStop": {"sleep": {"seconds": 5}}, "terminationGracePeriodSeconds": 35});
    for (base, more, patch, changed) in [
        (CART, "", "", &new[..]),
        (&second, "", "", &new),
        (&CART.replace("apps/v1\nkind: Deployment", "argoproj.io/v1alpha1\nkind: Rollout"), "", "", &new),
        (
            CART,
            "patches: [{path: patch.yaml}]\n",
            &merge("livenessProbe: {timeoutSeconds: 2} # why"),
            &["prod/patch.yaml"],
        ),
        (CART, "patchesStrategicMerge: [patch.yaml]\n", &merge("image: cart:2 # why"), &["prod/patch.yaml"]),
        (CART, "patches: [{path: patch.yaml, target: {name: cart}}]\n", &operation, &["prod/patch.yaml"]),
        (CART, &inline, "", &["prod/kustomization.yaml"]),
        // This patch also reaches the other workload.
        (
            &format!("{CART}---\n{}", CART.replace("cart", "till")),
            "patches: [{path: patch.yaml, target: {kind: Deployment}}]\n",
            &operation,
            &new,
        ),
    ] {
        let repo = repo(base, more, patch);
        let before = repo.files();
        let mut expected = repo.rendered_pod("kustomize build prod");
        repo.write("prod-cart --to prod --dry-run", &settings).expect(0, &["+++ prod/"]);
        assert_eq!(repo.files(), before);
        repo.write("prod-cart --to prod", &settings).expect(0, &[]);
        assert_eq!(repo.changed(&before), changed, "{more}");
        assert_eq!(repo.text("prod/patch.yaml").contains("# why"), patch.contains("# why"));

        expected["terminationGracePeriodSeconds"] = 35.into();
        let app = expected["containers"].as_array_mut().unwrap().last_mut().unwrap();
        (app["livenessProbe"], app["lifecycle"]) = (probe.clone(), json!({"preStop": settings["preStop"]}));
        assert_eq!(repo.rendered_pod("kustomize build prod"), expected, "{more}");

        // The name in the base finds the workload too, and a later write uses the same patch.
        let written = repo.files();
        repo.write("cart --to prod", &settings).expect(0, &["Nothing was changed"]);
        repo.write("cart --to prod", &json!({"livenessProbe": http("http", json!({}))})).expect(0, &[]);
        assert_eq!(repo.changed(&written), changed[..1]);
    }
}

#[test]
#[ignore = "it runs Kustomize"]
fn fixes_go_to_each_overlay_and_never_to_their_base() {
    let repo = repo(CART, "", "");
    repo.run("check . --fix").expect(0, &["0 errors"]);
    assert_eq!(repo.text("base/cart.yaml"), CART);
    let rendered = |overlay: &str| -> Value {
        repo.rendered_pod(&format!("kustomize build {overlay}"))["containers"][0]["livenessProbe"].clone()
    };
    assert_eq!(["prod", "test"].map(rendered), [http("http", json!({})), http("http", json!({}))]);
    repo.write("cart --to .", &json!({"livenessProbe": null})).expect(2, &["several places: prod, test"]);

    // A kustomization that is named alone owns its manifest.
    repo.run("check base --fix").expect(0, &[]);
    assert_eq!(repo.text("base/cart.yaml"), CART.replace("port: web", "port: http"));
}

#[test]
#[ignore = "it runs Kustomize"]
fn an_overlay_that_cannot_be_built_is_named_and_the_rest_is_checked() {
    let repo = repo(CART, "helmCharts: [{name: db}]\n", "");
    repo.put("one/kustomization.yaml", "resources: [../two]\n");
    repo.put("two/kustomization.yaml", "resources: [../one]\n");
    repo.run("check .")
        .expect(2, &["turns on no plugin", "one/kustomization.yaml: one cannot be rendered", "Rendered from: test"]);
}
