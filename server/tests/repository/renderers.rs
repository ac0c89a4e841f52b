//! How renderers are called, and what happens when they fail. Scripts stand in for them.

use crate::support::{CART, Repo, chart_file};

fn repo() -> Repo {
    Repo::new(&[
        ("shop/Chart.yaml", &chart_file("shop")),
        ("shop/templates/cart.yaml", "name: {{ .Values.name }}"),
        ("prod/kustomization.yaml", "resources: []"),
        ("loose.yaml", CART),
    ])
}

#[test]
fn a_missing_tool_is_named_and_the_rest_is_checked() {
    let said =
        ["shop/Chart.yaml: shop cannot be rendered. helm is not on PATH. Install Helm", "Install kustomize or kubectl"];
    repo().run("check .").expect(2, &said).expect(2, &["loose.yaml:13: error"]);
}

#[test]
fn a_renderer_has_a_time_limit() {
    let repo = repo().with_script("helm", "exec sleep 600");
    repo.run("check shop loose.yaml --render-timeout 1").expect(2, &["helm did not end within 1 s", "loose.yaml:13"]);
}

#[test]
fn kubectl_stands_in_for_kustomize_and_no_flag_turns_on_a_plugin() {
    let repo = repo().with_script("kubectl", "echo \"$# $1\" >.called; cat loose.yaml");
    repo.run("check prod").expect(1, &["prod/kustomization.yaml: error[unknown-port-name]"]);
    assert_eq!(repo.text(".called"), "2 kustomize\n");
}

#[test]
fn charts_render_side_by_side() {
    // Each call ends only when the other has begun.
    let repo = repo().with_script(
        "helm",
        "mkdir -p .calls/$$; until [ $(ls .calls | wc -l) -ge 2 ]; do sleep 0.05; done; cat loose.yaml",
    );
    repo.put("till/Chart.yaml", chart_file("till"));
    repo.run("check shop till").expect(1, &["Checked 2 workloads"]);
}

#[test]
fn a_workload_beside_a_crd_is_checked_whatever_separates_them() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a\n";
    for separator in ["---\n", "--- # The workload.\n", "---\r\n"] {
        let repo = repo().with_script("helm", "cat .out");
        repo.put(".out", format!("{crd}{separator}{CART}{separator}{crd}"));
        repo.run("check shop").expect(1, &["Checked 1 workload"]);
    }
}
