//! Applications of Argo CD.

use serde_json::json;

use crate::support::{PROBE, Repo, cart, with_chart};

const URL: &str = "repoURL: https://git.example/shop/deploy.git";

/// The lines of `source` begin on line 7.
fn application(namespace: &str, source: &str) -> String {
    let source = String::from_iter(source.lines().chain([URL]).map(|line| format!("    {line}\n")));
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: cart-{namespace}}}\nspec:\n  \
         destination: {{namespace: {namespace}}}\n  source:\n{source}"
    )
}

#[test]
#[ignore = "it runs Helm"]
fn a_finding_points_into_the_application_and_is_fixed_there() {
    for key in ["valuesObject:", "values: |"] {
        let text = application(
            "shop",
            &format!("path: shop\nhelm:\n  {key}\n    livenessProbe:\n      httpGet:\n        port: web"),
        );
        let repo = with_chart(&[("apps/cart.yaml", &text)]);
        assert_eq!(repo.findings("."), ["apps/cart.yaml:12 unknown-port-name, Application cart-shop in apps"], "{key}");
        assert_eq!(repo.changed_by(|repo| repo.run("check . --fix")), ["apps/cart.yaml"]);
        assert_eq!(repo.text("apps/cart.yaml"), text.replace("port: web", "port: http"));
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_null_counts_in_a_text_of_values_but_not_in_a_values_object() {
    let with =
        |values: &str| with_chart(&[("cart.yaml", &application("shop", &format!("path: shop\nhelm:\n  {values}")))]);
    let probe = |repo: &Repo| repo.report(".")["workloads"][0]["containers"][0]["livenessProbe"].take();
    let tcp = json!({"livenessProbe": {"tcpSocket": {"port": 8080}}});

    assert!(probe(&with("valuesObject: {livenessProbe: {httpGet: null}}"))["httpGet"].is_object());
    with("valuesObject: {a: 1}")
        .unchanged_by(|repo| repo.write("cart --to .", &tcp))
        .expect(1, &["null", "`values: |`"]);
    let repo = with("values: |\n    a: 1");
    repo.write("cart --to .", &tcp).expect(0, &["httpGet: null"]);
    assert!(probe(&repo)["httpGet"].is_null() && probe(&repo)["tcpSocket"].is_object());
}

#[test]
#[ignore = "it runs Helm"]
fn a_write_goes_to_the_values_file_unless_another_application_has_it_too() {
    let source = |file: &str| format!("path: shop\nhelm:\n  valueFiles: [../{file}.yaml]");
    for (of_staging, changed) in [("staging", "prod.yaml"), ("prod", "apps/prod.yaml")] {
        let repo = with_chart(&[
            ("apps/prod.yaml", &application("prod", &source("prod"))),
            ("apps/staging.yaml", &application("staging", &source(of_staging))),
            ("prod.yaml", "a: 1\n"),
            ("staging.yaml", "a: 2\n"),
        ]);
        assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to . -n prod")), [changed]);
        assert_eq!(repo.timeouts("."), ["Application cart-prod in apps: 5", "Application cart-staging in apps: 1"]);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_parameter_overrides_all_values_so_it_is_changed_itself() {
    let source = "path: shop\nhelm:\n  parameters: [{name: livenessProbe.timeoutSeconds, value: '1'}]\n  \
                  valuesObject: {livenessProbe: {timeoutSeconds: 2}}";
    let text = application("shop", source);
    let repo = with_chart(&[("cart.yaml", &text)]);
    assert_eq!(repo.timeouts("."), ["Application cart-shop in .: 1"]);
    repo.raise_timeout("--to .").expect(0, &[]);
    assert_eq!(repo.text("cart.yaml"), text.replace("'1'", "'5'"));

    repo.put("cart.yaml", text.replace("timeoutSeconds, value: '1'", "httpGet.port, value: web"));
    assert_eq!(repo.findings("."), ["cart.yaml:9 unknown-port-name, Application cart-shop in ."]);
    repo.run("check . --fix").expect(0, &[]);
    assert_eq!(repo.text("cart.yaml"), text.replace("timeoutSeconds, value: '1'", "httpGet.port, value: http"));
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_from_a_registry_takes_its_values_from_another_source() {
    let text = format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: cart}}, spec: {{sources: [\
         {{repoURL: 'https://charts.example', chart: shop, helm: {{valueFiles: [$ours/prod.yaml]}}}}, {{{URL}, ref: ours}}]}}}}"
    );
    let policy = "remoteCharts: [{name: shop, path: shop}]";
    let repo = with_chart(&[("apps/cart.yaml", &text), ("prod.yaml", "a: 1\n"), (".probescope.yaml", policy)]);
    assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to apps")), ["prod.yaml"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_folder_is_built_with_the_patches_of_its_application() {
    let source = "path: base\nkustomize:\n  patches:\n  - target: {kind: Deployment}\n    \
                  patch: '- {op: replace, path: /spec/template/spec/containers/0/livenessProbe/httpGet/port, value: web}'";
    let repo = Repo::of_deployers(&[
        ("apps/cart.yaml", &application("shop", source)),
        ("base/kustomization.yaml", "resources: [cart.yaml]\n"),
        ("base/cart.yaml", &cart(PROBE)),
    ]);
    assert_eq!(repo.findings("."), ["apps/cart.yaml:11 unknown-port-name, base"]);
    assert_eq!(repo.report(".")["workloads"][0]["namespace"], "shop");
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_that_fails_blocks_a_write_only_if_it_may_hold_the_workload() {
    let repo = with_chart(&[
        ("apps/prod.yaml", &application("prod", "path: shop")),
        ("apps/test.yaml", &application("test", "path: broken")),
        ("broken/Chart.yaml", "name: ["),
    ]);
    repo.unchanged_by(|repo| repo.raise_timeout("--to apps")).expect(2, &["cart-test in apps cannot be rendered"]);
    assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to apps -n prod")), ["apps/prod.yaml"]);
}

#[test]
fn what_only_argo_cd_can_render_is_named_with_what_to_do() {
    let set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}}";
    let repo = Repo::new(&[
        ("a.yaml", &application("a", "path: elsewhere")),
        ("b.yaml", &application("b", "path: .\nplugin: {name: tanka}")),
        ("c.yaml", set),
    ]);
    let said = [
        "a.yaml:1: Application cart-a was not rendered. Its path elsewhere",
        "probescope check -",
        "ApplicationSet all",
    ];
    repo.run("check .").expect(2, &said);
}
