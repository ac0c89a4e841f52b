//! A write for one environment leaves the others as they are.

use crate::support::{CART, PROBE, Repo, cart, overlays, with_chart};

#[test]
#[ignore = "it runs Helm"]
fn the_values_of_a_chart_are_not_changed_for_one_of_its_environments() {
    let policy = "charts:\n- {path: shop, namespace: staging}\n- {path: shop, namespace: prod, values: [prod.yaml]}\n";
    let repo = with_chart(&[("prod.yaml", "replicas: 2\n"), (".probescope.yaml", policy)]);
    let said = ["shop with prod.yaml (namespace prod)", "timeoutSeconds", "--shared"];
    repo.unchanged_by(|repo| repo.raise_timeout("--to shop -n staging")).expect(1, &said);
    repo.raise_timeout("--to shop -n staging --shared").expect(0, &["The same change reaches: shop with prod.yaml."]);
    assert_eq!(repo.timeouts("."), ["shop: 5", "shop with prod.yaml: 5"]);
}

#[test]
#[ignore = "it runs Helm"]
fn a_shared_values_file_is_changed_if_the_other_environment_overrides_the_value() {
    let policy = "charts:\n- {path: shop, namespace: staging, values: [all.yaml]}\n\
                  - {path: shop, namespace: prod, values: [all.yaml, prod.yaml]}\n";
    let repo = with_chart(&[("all.yaml", "a: 1\n"), ("prod.yaml", "a: 2\n"), (".probescope.yaml", policy)]);
    repo.unchanged_by(|repo| repo.raise_timeout("--to shop -n staging")).expect(1, &["all.yaml would also change"]);
    repo.put("prod.yaml", "livenessProbe: {timeoutSeconds: 2}\n");
    assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to shop -n staging")), ["all.yaml"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn an_overlay_that_another_is_built_on_is_not_changed_for_itself_alone() {
    let repo = overlays(&cart(PROBE), &[("staging", "namespace: staging\n")]);
    repo.put("prod/kustomization.yaml", "resources: [../staging]\nnamespace: prod\n");
    repo.unchanged_by(|repo| repo.raise_timeout("--to staging -n staging")).expect(1, &["\nprod", "--shared"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_base_that_is_named_changes_for_all_of_its_overlays() {
    let repo = overlays(&cart(PROBE), &[("staging", "namespace: staging\n"), ("prod", "namespace: prod\n")]);
    repo.unchanged_by(|repo| repo.raise_timeout("--to base -n test")).expect(1, &["\nprod", "\nstaging"]);
    repo.raise_timeout("--to base").expect(0, &["The same change reaches: prod, staging."]);
    assert_eq!(repo.timeouts("."), ["prod: 5", "staging: 5"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_source_that_says_another_namespace_is_never_written_to() {
    let plain = Repo::new(&[("cart.yaml", &cart(PROBE).replace("name: cart\n", "name: cart\n  namespace: staging\n"))]);
    let listed = with_chart(&[(".probescope.yaml", "charts: [{path: shop, namespace: staging}]\n")]);
    for repo in [plain, listed, overlays(&cart(PROBE), &[("staging", "namespace: staging\n")])] {
        repo.unchanged_by(|repo| repo.raise_timeout("--to . -n prod")).expect(2, &["namespace prod", "says staging"]);
        repo.raise_timeout("--to . -n staging").expect(0, &[]);
    }
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_named_overlay_means_itself_even_if_another_lies_below_it() {
    let repo = overlays(&cart(PROBE), &[("app", "")]);
    repo.put("app/canary/kustomization.yaml", "resources: [../../base]\n");
    assert_eq!(
        repo.changed_by(|repo| repo.raise_timeout("--to app")),
        ["app/cart-health.yaml", "app/kustomization.yaml"]
    );
}

#[test]
#[ignore = "it runs Helm"]
fn a_fix_of_a_shared_value_needs_every_environment_to_want_it() {
    let policy = "charts:\n- {path: shop, namespace: staging}\n- {path: shop, namespace: prod, values: [prod.yaml]}\n";
    let waiver = "waivers:\n- {rule: unknown-port-name, workload: cart, namespace: prod, reason: It is frozen.}\n";
    let repo = with_chart(&[("prod.yaml", "a: 1\n"), (".probescope.yaml", &format!("{policy}{waiver}"))]);
    repo.put("shop/values.yaml", PROBE.replace("8080", "web"));
    repo.unchanged_by(|repo| repo.run("check . --fix")).expect(1, &["Did not fix unknown-port-name", "prod.yaml"]);
    repo.put(".probescope.yaml", policy);
    repo.run("check . --fix").expect(0, &["Fixed unknown-port-name"]);
}

#[test]
fn a_source_that_says_no_namespace_takes_a_write_for_any() {
    let repo = Repo::new(&[("cart.yaml", CART)]);
    let grace = serde_json::json!({"terminationGracePeriodSeconds": 60});
    assert_eq!(repo.changed_by(|repo| repo.write("cart --to . -n prod", &grace)), ["cart.yaml"]);
}
