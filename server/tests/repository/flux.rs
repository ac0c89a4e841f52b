//! HelmReleases and Kustomizations of Flux.

use serde_json::{Value, json};

use crate::support::{CART, PROBE, Repo, cart, with_chart};

const OWN_CHART: &str = "chart: {spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: flux-system}}}";
const FAULTY_VALUES: &str = "values:\n  livenessProbe:\n    httpGet:\n      port: web # Ours.";

/// Its spec begins on line 5.
fn release(namespace: &str, chart: &str, more: &str) -> String {
    let spec = String::from_iter([chart].into_iter().chain(more.lines()).map(|line| format!("  {line}\n")));
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: cart, namespace: {namespace}}}\nspec:\n{spec}"
    )
}

fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  path: {path}\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  {more}\n"
    )
}

fn probe(repo: &Repo) -> Value {
    repo.report(".")["workloads"][0]["containers"][0]["livenessProbe"].take()
}

#[test]
#[ignore = "it runs Helm"]
fn a_finding_points_into_the_release_and_is_fixed_there() {
    let text = release("shop", OWN_CHART, FAULTY_VALUES);
    let repo = with_chart(&[("apps/cart.yaml", &text)]);
    assert_eq!(repo.findings("."), ["apps/cart.yaml:9 unknown-port-name, HelmRelease shop/cart in apps"]);
    assert_eq!(repo.changed_by(|repo| repo.run("check . --fix")), ["apps/cart.yaml"]);
    assert_eq!(repo.text("apps/cart.yaml"), text.replace("port: web", "port: http"));
}

#[test]
#[ignore = "it runs Helm"]
fn a_write_goes_into_the_release_of_its_namespace() {
    let files = ["staging", "prod"].map(|name| (format!("{name}/cart.yaml"), release(name, OWN_CHART, "")));
    let repo = with_chart(&files.each_ref().map(|(name, text)| (&**name, &**text)));
    assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to . -n prod")), ["prod/cart.yaml"]);
    assert_eq!(repo.timeouts("."), ["HelmRelease prod/cart in prod: 5", "HelmRelease staging/cart in staging: 1"]);
    repo.unchanged_by(|repo| repo.write("cart --to shop", &json!({"livenessProbe": {"tcpSocket": {"port": 80}}})))
        .expect(1, &["HelmRelease staging/cart", "--shared"]);
}

#[test]
#[ignore = "it runs Helm"]
fn the_policy_file_names_the_folder_of_a_chart_from_a_registry() {
    let from_repository = "chart: {spec: {chart: shop, sourceRef: {kind: HelmRepository, name: vendor}}}";
    let oci = "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: ours}, \
               spec: {url: 'oci://registry.example/charts/shop'}}\n";
    for text in
        [release("shop", from_repository, ""), release("shop", "chartRef: {kind: OCIRepository, name: ours}", "") + oci]
    {
        let repo = with_chart(&[("apps/cart.yaml", &text)]);
        repo.run("check apps").expect(2, &["Its chart shop is not in this repository"]);
        repo.put(".probescope.yaml", "remoteCharts: [{name: shop, path: shop}]\n");
        assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to apps")), ["apps/cart.yaml"]);
        assert_eq!(repo.timeouts("."), ["HelmRelease shop/cart in apps: 5"]);
    }
}

#[test]
#[ignore = "it runs Helm and Kustomize"]
fn values_and_patches_are_applied_in_the_order_of_flux() {
    let chart = OWN_CHART.replace("./shop,", "./shop, valuesFiles: [shop/values.yaml, prod.yaml],");
    let more = "valuesFrom: [{kind: ConfigMap, name: tuning}, {kind: Secret, name: private}]\n\
                values: {livenessProbe: {periodSeconds: 23, failureThreshold: 7}}\n\
                postRenderers:\n- kustomize:\n    patches:\n    - target: {kind: Deployment}\n      \
                patch: '- {op: replace, path: /spec/template/spec/containers/0/livenessProbe/failureThreshold, value: 8}'";
    let tuning = "{apiVersion: v1, kind: ConfigMap, metadata: {name: tuning, namespace: shop}, \
                  data: {values.yaml: 'livenessProbe: {timeoutSeconds: 3, periodSeconds: 22}'}}";
    let repo = with_chart(&[
        ("apps/cart.yaml", &release("shop", &chart, more)),
        ("apps/tuning.yaml", tuning),
        ("prod.yaml", "livenessProbe: {initialDelaySeconds: 4, timeoutSeconds: 2}"),
    ]);
    let keys = ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"];
    let probe = probe(&repo);
    assert_eq!(keys.map(|key| probe[key].as_i64().unwrap()), [4, 3, 23, 8]);
    repo.run("check .").expect(0, &["was rendered without the values of Secret private"]);
}

#[test]
#[ignore = "it runs Helm and Kustomize"]
fn a_release_in_a_base_is_changed_in_the_overlay_of_one_environment() {
    let repo = with_chart(&[
        ("base/cart.yaml", &release("shop", OWN_CHART, "")),
        ("base/kustomization.yaml", "resources: [cart.yaml]\n"),
        ("staging/kustomization.yaml", "resources: [../base]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
    ]);
    let changed = repo.changed_by(|repo| repo.raise_timeout("--to prod"));
    assert_eq!(changed, ["prod/cart-health.yaml", "prod/kustomization.yaml"]);
    assert_eq!(repo.timeouts("."), ["HelmRelease shop/cart in prod: 5", "HelmRelease shop/cart in staging: 1"]);
}

#[test]
#[ignore = "it runs Helm"]
fn a_local_chart_that_fails_with_the_values_of_a_release_is_exit_2() {
    let repo =
        with_chart(&[("apps/cart.yaml", &release("shop", OWN_CHART, "values: {a: 1}")), ("till.yaml", &cart(PROBE))]);
    repo.put("shop/templates/guard.yaml", "{{ if .Values.a }}{{ fail \"no a\" }}{{ end }}");
    repo.run("check .").expect(2, &["apps/cart.yaml:1: HelmRelease shop/cart in apps cannot be rendered", "no a"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_path_is_built_with_the_namespace_the_patches_and_the_variables_of_its_kustomization() {
    let more = "targetNamespace: shop\n  postBuild: {substitute: {TIMEOUT: '7'}}\n  patches:\n  - target: {kind: Deployment}\n    \
                patch: '- {op: add, path: /spec/template/spec/containers/0/livenessProbe/periodSeconds, value: 30}'";
    let repo = Repo::of_deployers(&[
        ("clusters/prod/apps.yaml", &kustomization("apps", "./apps", more)),
        ("apps/deep/cart.yaml", &cart(&PROBE.replace(": 1\n", ": ${TIMEOUT:=3}\n"))),
    ]);
    let report = repo.report(".");
    assert_eq!(
        (report["workloads"].as_array().unwrap().len(), &report["workloads"][0]["namespace"]),
        (1, &json!("shop"))
    );
    assert_eq!((&probe(&repo)["timeoutSeconds"], &probe(&repo)["periodSeconds"]), (&json!(7), &json!(30)));
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_folder_that_two_clusters_build_is_patched_in_the_kustomization_of_one() {
    let build = |name: &str| kustomization("apps", "./apps", &format!("targetNamespace: {name}"));
    let repo = Repo::of_deployers(&[
        ("clusters/prod/apps.yaml", &build("prod")),
        ("clusters/staging/apps.yaml", &build("staging")),
        ("apps/cart.yaml", &cart(PROBE)),
    ]);
    assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to . -n prod")), ["clusters/prod/apps.yaml"]);
    assert!(repo.text("clusters/prod/apps.yaml").contains("patch: |\n"));
    let seconds = repo.timeouts(".").into_iter().map(|line| (line.contains("clusters/prod"), line.ends_with('5')));
    assert_eq!(Vec::from_iter(seconds), [(true, true), (false, false)]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_build_may_use_any_file_of_the_repository_and_none_outside_it() {
    let outside = Repo::new(&[("cart.yaml", CART)]);
    let repo = Repo::of_deployers(&[
        ("common/cart.yaml", CART),
        ("apps/kustomization.yaml", "resources: [../common/cart.yaml]"),
    ]);
    repo.run("check apps").expect(2, &["--as-flux"]);
    repo.run("check apps --as-flux").expect(1, &["unknown-port-name"]);
    repo.put("clusters/apps.yaml", kustomization("apps", "./apps", ""));
    repo.run("check apps").expect(1, &["common/cart.yaml:13"]);

    std::os::unix::fs::symlink(outside.path("cart.yaml"), repo.path("apps/link.yaml")).unwrap();
    let above = format!("../../{}/cart.yaml", outside.path("").file_name().unwrap().display());
    for resource in [&above, "link.yaml", outside.path("cart.yaml").to_str().unwrap()] {
        repo.put("apps/kustomization.yaml", format!("resources: ['{resource}']"));
        repo.run("check apps").expect(2, &["outside the repository", "Checked 0 workloads"]);
    }
    repo.put("clusters/apps.yaml", kustomization("apps", above[3..].trim_end_matches("cart.yaml"), ""));
    repo.run("check clusters").expect(2, &["is not in this repository", "Checked 0 workloads"]);
}
