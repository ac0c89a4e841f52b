use std::fs;

use serde_json::json;

use crate::support::{HELMS, Repo, chart, chart_file, http, template};

const PROBE: &str = "livenessProbe: {{- toYaml .Values.probe | nindent 12 }}";
const FAULTY: &str = "probe:\n  httpGet:\n    path: /healthz\n    port: web\n";

#[test]
#[ignore = "it runs Helm"]
fn the_chart_of_helm_create_takes_a_probe_and_has_no_place_for_a_hook() {
    for helm in HELMS {
        let repo = Repo::new(&[("prod.yaml", "replicaCount: 2\n")]).with_tool(helm);
        repo.tool("helm", &["create", "app"]).expect(0, &[]);
        repo.run("check .").expect(0, &["Checked 1 workload: 0 errors"]);
        let probe = json!({"tcpSocket": {"port": "http"}, "timeoutSeconds": 5});
        // The release is worked out from the workload's name.
        let write = |settings| repo.write("deploy/shop-app --to app --values prod.yaml", &settings);
        write(json!({"livenessProbe": probe})).expect(0, &["+  httpGet: null"]);
        let rendered = repo.rendered_pod("helm template shop app --values prod.yaml");
        assert_eq!(rendered["containers"][0]["livenessProbe"], probe);

        let before = repo.files();
        write(json!({"readinessProbe": probe, "preStop": {"sleep": {"seconds": 5}}}))
            .expect(1, &["app/templates/deployment.yaml:"]);
        assert_eq!(repo.files(), before);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_finding_points_at_the_value_or_the_template_that_sets_it() {
    for helm in HELMS {
        let fixed = "readinessProbe:\n  tcpSocket:\n    port: admin\n  periodSeconds: {{ .Values.period }}";
        let repo = chart(helm, &template("", &format!("{PROBE}\n{fixed}")), &format!("{FAULTY}period: 5\n"));
        let in_template = "shop/templates/cart.yaml:17 unknown-port-name";
        assert_eq!(
            repo.findings("."),
            ["shop/values.yaml:4 unknown-port-name, shop".to_owned(), format!("{in_template}, shop")]
        );
        assert_eq!(repo.findings("shop/templates/cart.yaml"), repo.findings("."));

        repo.put("prod.yaml", "# ours\nprobe: {httpGet: {port: www}}\n");
        repo.put("test.yaml", "probe: {httpGet: {port: http}}\n");
        repo.put(
            ".probescope.yaml",
            "charts:\n- {path: shop, values: [prod.yaml], namespace: shop}\n- {path: shop, values: test.yaml}\n",
        );
        let both = format!("{in_template}, shop with prod.yaml, shop with test.yaml");
        assert_eq!(repo.findings("."), ["prod.yaml:2 unknown-port-name, shop with prod.yaml".to_owned(), both]);
        repo.run("check . -o sarif").expect(1, &["\"uri\": \"prod.yaml\"", "shop/deployment/cart"]);

        let before = repo.files();
        repo.run("check . --fix").expect(1, &["Fixed unknown-port-name", "Did not fix unknown-port-name", "1 error"]);
        assert_eq!(repo.changed(&before), ["prod.yaml"]);
        assert_eq!(repo.text("prod.yaml"), "# ours\nprobe: {httpGet: {port: http}}\n");
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_subchart_is_set_from_its_parent_even_with_random_output_and_a_schema() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: cart}\nstringData: {key: {{ randAlpha 20 }}}\n"
        .replace("}}}", "}} }");
    let schema = r#"{"properties": {"probe": {"additionalProperties": false, "properties": {"httpGet": {}, "timeoutSeconds": {"maximum": 60}}}}}"#;
    for (helm, is_packed) in HELMS.into_iter().zip([true, false]) {
        let repo = Repo::new(&[
            ("shop/Chart.yaml", &(chart_file("shop") + "dependencies: [{name: db, alias: store, version: 1.0.0}]\n")),
            ("shop/charts/db/Chart.yaml", &chart_file("db")),
            ("shop/charts/db/values.yaml", FAULTY),
            ("shop/charts/db/values.schema.json", schema),
            ("shop/charts/db/templates/cart.yaml", &template("", PROBE)),
            ("shop/charts/db/templates/secret.yaml", &secret),
        ])
        .with_tool(helm);
        let slower = |timeout| json!({"livenessProbe": http("http", json!({"timeoutSeconds": timeout}))});
        repo.write("cart --to shop/charts/db", &slower(9)).expect(1, &["is part of a dependency"]);
        if is_packed {
            repo.tool("helm", &["package", "shop/charts/db", "--destination", "shop/charts"]).expect(0, &[]);
            fs::remove_dir_all(repo.path("shop/charts/db")).unwrap();
        }
        let place = if is_packed { "db-1.0.0.tgz:null" } else { "db/values.yaml:4" };
        assert_eq!(repo.findings("."), [format!("shop/charts/{place} unknown-port-name, shop")]);
        let before = repo.files();
        repo.write("cart --to shop", &slower(99)).expect(1, &["templates/cart.yaml:14"]);
        repo.write("cart --to shop", &slower(9)).expect(0, &[]);
        assert_eq!(repo.changed(&before), ["shop/values.yaml"]);
        assert_eq!(
            repo.rendered_pod("helm template shop")["containers"][0]["livenessProbe"],
            slower(9)["livenessProbe"]
        );
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_that_cannot_be_rendered_says_what_to_run() {
    for helm in HELMS {
        let repo = chart(
            helm,
            &template("serviceAccountName: {{ required \"Set the account.\" .Values.account }}", PROBE),
            FAULTY,
        );
        repo.put("till/Chart.yaml", chart_file("till") + "dependencies: [{name: db, version: 1.0.0}]\n");
        repo.put("common/Chart.yaml", chart_file("common") + "type: library\n");
        let failed = repo.run("check .");
        failed.expect(2, &["Set the account.", "pass --values FILE", "Run `helm dependency build till`."]);
        assert_eq!(failed.err.lines().count(), 2);
        repo.put("a,b.yaml", "account: cart");
        repo.run("check . --values a,b.yaml --release shop").expect(2, &["shop/values.yaml:4: error"]);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_finding_points_at_the_helper_that_the_template_includes() {
    let repo = chart(HELMS[0], &template("", "{{- include \"linux\" . | nindent 10 }}"), "");
    for (file, name) in [("_a.tpl", "windows"), ("_b.tpl", "linux")] {
        let helper =
            format!("{{{{- define \"{name}\" }}}}\nlivenessProbe:\n  tcpSocket:\n    port: web\n{{{{- end }}}}\n");
        repo.put(&format!("shop/templates/{file}"), helper);
    }
    assert_eq!(repo.findings("."), ["shop/templates/_b.tpl:4 unknown-port-name, shop"]);
}
