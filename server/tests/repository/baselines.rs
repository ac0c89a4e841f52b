//! One workload in one environment is one thing, in a baseline and in an export.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{CART, PROBE, Repo, SERVICE, cart, overlays, with_chart};

const READINESS: &str = "patches:\n- target: {kind: Deployment}\n  patch: '- {op: add, \
                         path: /spec/template/spec/containers/0/readinessProbe, value: {tcpSocket: {port: 8080}}}'\n";

/// Returns what the comparison lists, as `list: source rule-or-field`.
fn changes(report: &Value) -> Vec<String> {
    let of_list = |list: &'static str| {
        report["comparison"][list].as_array().unwrap().iter().map(move |item| {
            let subject = item["rule"].as_str().or(item["field"].as_str()).unwrap_or_default();
            format!("{list}: {} {subject}", item["source"].as_str().unwrap())
        })
    };
    ["new", "fixed", "lost", "gained", "came", "went"].into_iter().flat_map(of_list).collect()
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_fault_that_staging_always_had_is_new_in_production() {
    let repo = overlays(&format!("{}---\n{SERVICE}", cart("")), &[("staging", ""), ("production", READINESS)]);
    repo.put(".known.json", repo.run("check . -o json").out);
    let check = "check . --baseline .known.json --fail-on warning";
    repo.run(check).expect(0, &["New findings: 0"]);

    repo.put("production/kustomization.yaml", "resources: [../base]\n");
    repo.run(check).expect(1, &["readinessProbe: Deployment default/cart in production"]);
    repo.put("staging/kustomization.yaml", format!("resources: [../base]\n{READINESS}"));
    let swapped = [
        "new: production missing-readiness",
        "fixed: staging missing-readiness",
        "lost: production readinessProbe",
        "gained: staging readinessProbe",
    ];
    assert_eq!(changes(&repo.report(". --baseline .known.json")), swapped);
}

#[test]
#[ignore = "it runs Helm"]
fn each_rendering_of_a_chart_is_an_environment_also_after_its_file_is_renamed() {
    let faulty = "livenessProbe: {httpGet: {port: web}}\n";
    let policy = "charts:\n- {path: shop, values: [staging.yaml]}\n- {path: shop, values: [prod.yaml]}\n";
    let repo = with_chart(&[("staging.yaml", faulty), ("prod.yaml", PROBE), (".probescope.yaml", policy)]);
    repo.put(".known.json", repo.run("check . -o json").out);
    fs::rename(repo.path("staging.yaml"), repo.path("test.yaml")).unwrap();
    repo.put(".probescope.yaml", policy.replace("staging", "test"));
    assert_eq!(changes(&repo.report(". --baseline .known.json")), [""; 0]);
    repo.put("prod.yaml", faulty);
    assert_eq!(changes(&repo.report(". --baseline .known.json")), ["new: shop with prod.yaml unknown-port-name"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_fault_of_a_base_shows_in_each_overlay_of_every_export() {
    let repo = overlays(CART, &[("staging", "namespace: staging\n"), ("production", "namespace: production\n")]);
    let csv = repo.run("check . -o csv").out;
    let rows = Vec::from_iter(csv.lines().skip(1));
    assert!(rows.len() == 2 && rows.iter().all(|row| row.contains("unknown-port-name")), "{csv}");
    assert!(rows[0].ends_with("production") && rows[1].ends_with("staging"), "{csv}");

    let html = repo.run("check . -o html").out;
    let tables = Vec::from_iter(html.split("scope=\"rowgroup\"").skip(1));
    assert!(tables.len() == 2 && tables.iter().all(|table| table.contains("unknown-port-name")), "{html}");
    assert_eq!(repo.report(".")["workloads"][1]["sharedFindings"][0]["rule"], "unknown-port-name");
}

#[test]
#[ignore = "it runs Kustomize"]
fn a_report_of_version_1_still_serves_as_a_baseline() {
    // The report was made of the folder `shop`. It must never be rewritten.
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/repository/fixtures");
    let repo = Repo::of_deployers(&[(".known.json", &fs::read_to_string(fixtures.join("report-v1.json")).unwrap())]);
    for file in WalkDir::new(fixtures.join("shop")).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(fixtures.join("shop")).unwrap();
        repo.put(name.to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    let report = repo.report(". --baseline .known.json");
    assert_eq!((changes(&report), &report["comparison"]["workloads"]), (vec![], &json!({"then": 3, "now": 3})));

    repo.put("production/kustomization.yaml", "resources: [../base]\n");
    let now = changes(&repo.report(". --baseline .known.json"));
    assert_eq!(now, ["new: production missing-readiness", "lost: production readinessProbe"]);
}
