//! Repositories as they are: with variables, with other programs' files, and with parts that cannot be checked.

use serde_json::json;

use crate::support::{CART, PROBE, Repo, SERVICE, cart, overlays, with_chart};

#[test]
fn a_variable_takes_its_default_and_raises_no_finding_without_one() {
    let with = |port: &str, timeout: &str| {
        let probe = PROBE.replace("8080", port).replace(": 1\n", &format!(": {timeout}\n"));
        Repo::new(&[("cart.yaml", &cart(&probe).replacen("spec:\n", "spec:\n  replicas: ${N}\n", 1))])
    };
    for (port, timeout, seconds) in
        [("${PORT}", "${TIMEOUT:=3}", 3), ("\"${PORT}\"", "${T:-4}", 4), ("${P:=8080}", "2", 2)]
    {
        let repo = with(port, timeout);
        repo.run("check . --fail-on warning").expect(0, &["Checked 1 workload"]);
        assert_eq!(repo.timeouts("."), [format!(".: {seconds}")]);
    }
    let faulty = with("${PORT:=web}", "1");
    faulty.unchanged_by(|repo| repo.run("check . --fix")).expect(1, &["unknown-port-name"]);
}

#[test]
fn a_broken_file_is_passed_over_only_if_it_is_plainly_no_manifest() {
    let repo = Repo::new(&[
        ("k8s/cart.yaml", &cart(PROBE)),
        ("src/application.yml", "spring:\n  application:\n    name: @project.artifactId@\n"),
        ("test/cut.json", "{\"orders\": [1, "),
        ("tsconfig.json", "{\n  // A comment.\n  \"strict\": true,\n}"),
    ]);
    assert_eq!(repo.run("check .").expect(0, &["Checked 1 workload"]).err, "");
    repo.put("k8s/till.yaml", CART.replace("name: cart", "name: @name@"));
    repo.run("check .").expect(2, &["k8s/till.yaml:4"]);
}

#[test]
fn a_folder_with_no_workload_is_no_pass_but_files_that_a_hook_names_are() {
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: cart}, \
                   spec: {chartRef: {kind: OCIRepository, name: app}}}";
    let repo = Repo::new(&[("apps/cart.yaml", release), ("config/a.yaml", "{apiVersion: v1, kind: ConfigMap}")]);
    repo.run("check config").expect(2, &["no workload was found"]);
    repo.run("check .").expect(2, &["apps/cart.yaml:1: HelmRelease cart was not rendered", "remoteCharts"]);
    repo.run("check apps/cart.yaml config/a.yaml").expect(0, &["HelmRelease cart was not rendered"]);

    repo.put("till.yaml", cart(PROBE));
    repo.run("check .").expect(0, &["HelmRelease cart was not rendered"]);
    assert_eq!(repo.report(".")["unread"][0]["elsewhere"], json!(true));
}

#[test]
fn a_remote_base_is_downloaded_only_if_that_is_allowed() {
    for remote in ["https://git.example/a/b//base?ref=v1", "github.com/a/b/base", "git@git.example:a/b.git"] {
        let base = format!("resources: ['{remote}']");
        let files =
            [("prod/kustomization.yaml", "resources: [../base]"), ("base/kustomization.yaml", &base), (".out", CART)];
        let repo = Repo::new(&files).with_script("kustomize", "touch .ran; cat .out");
        repo.unchanged_by(|repo| repo.run("check .")).expect(2, &["base/kustomization.yaml", "--allow-remote-bases"]);
        repo.run("check . --allow-remote-bases").expect(1, &["unknown-port-name"]);
    }
}

#[test]
fn helm_gets_no_schema_that_it_would_have_to_download() {
    let bundled = json!({"$ref": "a.json#/x", "$defs": {"a": {"$id": "https://charts.example/a.json"}}});
    let remote = json!({"properties": {"a": {"$ref": "https://charts.example/a.json"}}});
    for (schema, flag, is_given) in
        [(&bundled, "", true), (&remote, "", false), (&remote, " --allow-remote-bases", true)]
    {
        let script = "for chart; do :; done; ls \"$chart\" >.given; cat .out";
        let repo =
            with_chart(&[("shop/values.schema.json", &schema.to_string()), (".out", CART)]).with_script("helm", script);
        repo.run(&format!("check shop{flag}")).expect(1, &["unknown-port-name"]);
        assert_eq!(repo.text(".given").contains("values.schema.json"), is_given, "{schema}{flag}");
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_is_told_the_version_and_the_apis_of_the_cluster() {
    let guard = "{{ if not (and (.Capabilities.APIVersions.Has \"shop.example/v1\") (eq .Capabilities.KubeVersion.Minor \"30\")) }}\
                 {{ fail \"wrong cluster\" }}{{ end }}";
    let repo = with_chart(&[("shop/templates/guard.yaml", guard)]);
    repo.run("check .").expect(2, &["wrong cluster", "--kube-version or --api-versions"]);
    repo.run("check . --kube-version 1.30 --api-versions shop.example/v1").expect(0, &["Checked 1 workload"]);
    for policy in [
        "kubeVersion: 1.30\napiVersions: [shop.example/v1]\n",
        "kubeVersion: 1.29\ncharts: [{path: shop, kubeVersion: v1.30.2, apiVersions: [shop.example/v1]}]\n",
    ] {
        repo.put(".probescope.yaml", policy);
        repo.run("check .").expect(0, &["Checked 1 workload"]);
    }
}

#[test]
#[ignore = "it runs Kustomize"]
fn each_overlay_has_the_service_of_a_third_folder() {
    let repo = overlays(&cart(PROBE), &[("staging", ""), ("production", "")]);
    repo.put("network/service.yaml", SERVICE);
    assert!(repo.findings(".").iter().any(|found| found.ends_with("missing-readiness, production, staging")));
}
