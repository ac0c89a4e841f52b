use crate::support::{CART, Repo};

#[test]
fn the_policy_requires_excludes_and_waives() {
    let policy = "\
require: [readiness]
exclude: [vendor, deploy/*/old.yaml]
waivers:
  - {rule: unknown-port-name, workload: deploy/cart, container: app, reason: The chart is not ours.}
  - {rule: required-missing, workload: cart, container: other, reason: This is another container.}
  - {rule: required-missing, workload: cart, namespace: other, reason: This is another namespace.}
";
    let files = ["deploy/a/cart.yaml", "deploy/a/old.yaml", "deploy/vendor/x/cart.yaml"].map(|name| (name, CART));
    let repo = Repo::new(&files);
    repo.put(".probescope.yaml", policy);
    for path in ["deploy", "deploy/a/cart.yaml deploy/a/old.yaml"] {
        assert_eq!(repo.findings(path), ["deploy/a/cart.yaml:10 required-missing"]);
    }
    repo.run("check deploy").expect(1, &["waived[unknown-port-name]", "The chart is not ours."]);
    repo.run("check --demo --policy .probescope.yaml").expect(1, &["required-missing"]);
    let explained = repo.run("explain cart --from deploy -o json").out;
    assert!(explained.contains("The chart is not ours.") && explained.contains("required-missing"), "{explained}");
}

#[test]
fn a_mistake_in_the_policy_is_named_with_its_line() {
    for (policy, said) in [
        ("require: [readiness]\nwaiver: []\n", ":2: there is no key \"waiver\". Did you mean waivers?"),
        ("require:\n  - health\n", ":2: there is no requirement \"health\". Use one of startup"),
        ("waivers:\n  - rule: no-drain\n    workload: cart\n", ":2: this entry needs the key reason"),
        ("waivers:\n  - rule: no-drain\n    workload: cart\n    reason: ' '\n", ":4: reason must be a text"),
        ("waivers:\n  - {workload: a, reason: b,\n     rule: no-drains}\n", ":3: there is no rule \"no-drains\""),
        ("waivers:\n  - {workload: shop/a, reason: b, rule: no-drain}\n", ":2: there is no kind \"shop\""),
        ("\ncharts:\n  - path: shop\n", ":3: there is no file shop/Chart.yaml"),
        ("charts: [shop]\n", ":1: a map is expected here"),
        ("exclude: ['a/***']\n", ":1: this is no valid pattern"),
        ("require: []\nrequire: []\n", ":2: the key require is there twice"),
        ("require: []\n\texclude: []\n", "line 2"),
    ] {
        Repo::new(&[("a.yaml", CART), (".probescope.yaml", policy)])
            .run("check .")
            .expect(2, &[".probescope.yaml", said]);
    }
}

#[test]
fn only_findings_that_the_baseline_lacks_fail() {
    let repo =
        Repo::new(&[("staging/cart.yaml", CART), ("production/cart.yaml", &CART.replace("port: web", "port: http"))]);
    repo.put(".known.json", repo.run("check . -o json").out);
    let check = || repo.run("check staging production --baseline .known.json");
    repo.put("staging/cart.yaml", format!("# The lines move.\n{CART}"));
    assert!(!check().expect(0, &["In the baseline and not shown: 1. New: 0."]).out.contains("error["));
    std::fs::rename(repo.path("staging/cart.yaml"), repo.path("staging/renamed.yaml")).unwrap();
    check().expect(0, &[]);
    repo.run("check . --baseline .known.json -o sarif").expect(0, &["\"baselineState\": \"unchanged\""]);

    repo.put("staging/cart.yaml", CART.replace("port: web", "port: http"));
    repo.put("staging/renamed.yaml", "");
    repo.put("production/cart.yaml", CART);
    check().expect(1, &["production/cart.yaml:13: error", "New findings: 1", "The scopes differ."]);
    repo.run("check . --baseline production/cart.yaml").expect(2, &["neither a JSON report"]);
}

#[test]
fn a_finding_whose_rule_can_no_longer_run_is_not_called_fixed() {
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {selector: {app: cart}, ports: [{port: 80}]}}";
    let cart = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: cart}, spec: {template: \
                {metadata: {labels: {app: cart}}, spec: {containers: [{name: app, ports: [{containerPort: 80}]}]}}}}";
    let repo = Repo::new(&[("cart.yaml", cart), ("service.yaml", service)]);
    repo.put(".known.json", repo.run("check . --require startup -o json").out);
    let unchecked = "could not be checked again, so they do not count as fixed. Their rules:";
    let without_inputs = repo.run("check cart.yaml --baseline .known.json");
    without_inputs
        .expect(0, &["Fixed findings: 0", &format!("{unchecked} missing-readiness, no-drain, required-missing.")]);

    repo.put("cart.yaml", cart.replace("name: app,", "name: app, readinessProbe: {tcpSocket: {port: 80}},"));
    let with_inputs = repo.run("check . --require startup --baseline .known.json");
    assert!(!with_inputs.expect(0, &["missing-readiness: Deployment default/cart"]).out.contains(unchecked));
}

fn in_namespaces(policy: &str) -> Repo {
    let repo = Repo::new(&[(".probescope.yaml", policy)]);
    for namespace in ["dev", "prod-eu", "shop"] {
        repo.put(
            &format!("{namespace}.yaml"),
            CART.replace("name: cart\n", &format!("name: cart\n  namespace: {namespace}\n")),
        );
    }
    repo
}

#[test]
fn a_namespace_has_its_own_requirements_and_severities() {
    let repo = in_namespaces(
        "require: [readiness]\nseverity: {unknown-port-name: warning}\nnamespaces:\n\
         - {name: dev, require: [], severity: {unknown-port-name: note}}\n- {name: 'prod-*', require: [readiness, startup]}\n",
    );
    let severities = |args: &str, namespace: &str| {
        let report = repo.report(&format!("{namespace}.yaml{args}"));
        let findings = report["workloads"][0]["findings"].as_array().unwrap().iter();
        Vec::from_iter(findings.map(|found| found["severity"].as_str().unwrap().to_owned())).join(" ")
    };
    assert_eq!(
        ["dev", "shop", "prod-eu"].map(|name| severities("", name)),
        ["note", "error warning", "error error warning"]
    );
    assert_eq!(severities(" --require startup", "dev"), "error note");
    repo.run("check dev.yaml --fail-on warning").expect(0, &[]);
}

#[test]
fn a_waiver_has_patterns_and_an_end() {
    let waiver = |more: &str| {
        format!("waivers:\n- {{rule: unknown-port-name, workload: 'deploy/ca*', reason: Later., {more}}}\n")
    };
    let left = |more: &str| in_namespaces(&waiver(more)).findings(".").len();
    let cases = ["namespace: 'prod-*'", "container: 'a?p'", "until: 2999-12-31", "until: 2020-01-31"];
    assert_eq!(cases.map(left), [2, 0, 0, 3]);
    let ended = ".probescope.yaml:2: The waiver of unknown-port-name for deploy/ca* ended at 2020-01-31";
    in_namespaces(&waiver("until: 2020-01-31")).run("check .").expect(1, &[ended]);
    in_namespaces(&waiver("until: 31.01.2030")).run("check .").expect(2, &[":2: until must be a date"]);
}

#[test]
fn a_waiver_that_matches_nothing_is_reported_unless_files_are_named() {
    let repo = in_namespaces(
        "waivers:\n- {rule: unknown-port-name, workload: cart, reason: a}\n- {rule: no-drain, workload: deployment/carts, reason: b}\n",
    );
    let notice =
        ".probescope.yaml:3: The waiver of no-drain for deployment/carts matches no finding in what was checked.";
    assert_eq!(repo.run("check .").expect(0, &[]).err.trim_end(), notice);
    assert_eq!(repo.report(".")["notices"], serde_json::json!([notice]));
    assert_eq!(repo.run("check dev.yaml").err, "");
}

#[test]
fn a_policy_file_with_the_wrong_extension_is_reported() {
    let repo = Repo::new(&[("k8s/cart.yaml", CART), (".probescope.yml", "require: [startup]")]);
    repo.run("check k8s").expect(1, &[".probescope.yml is not read. The policy file must be named .probescope.yaml."]);
}
