//! What probescope's own chart renders. `end2end/tests/cluster/install.spec.ts` runs it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Repo, Run};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const URL: &str = "https://ops.example.com/probes/";

/// Values with sign-in, over which `more` is merged.
fn signed_in(more: &Value) -> Value {
    let auth = json!({"mode": "oidc", "issuer": "https://id.example.com", "clientSecret": "secret"});
    let mut values = json!({"url": URL, "auth": auth});
    json_patch::merge(&mut values, more);
    values
}

fn render(values: &str) -> Run {
    let repo = Repo::new(&[("values.yaml", values)]).with_tool("helm");
    repo.tool("helm", &["template", "probescope", &format!("{ROOT}/deploy/chart"), "--values", "values.yaml"])
}

fn objects(values: &Value) -> Vec<Value> {
    serde_saphyr::from_multiple(&render(&values.to_string()).expect(0, &[]).out).unwrap()
}

fn of_kind(values: &Value, kind: &str) -> Option<Value> {
    objects(values).into_iter().find(|object| object["kind"] == kind)
}

fn manual(page: &str) -> String {
    fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap()
}

#[test]
#[ignore = "it runs Helm"]
fn values_that_are_unsafe_together_or_mistyped_are_refused_with_the_reason() {
    let editing = |editing: Value| signed_in(&json!({"editing": editing}));
    let others = json!({"secret": "others", "contexts": ["staging"]});
    for (values, reason) in [
        (json!({"editing": {"enabled": true}}), "editing.enabled needs sign-in"),
        (json!({"url": URL, "ingress": {"enabled": true}}), "auth.allowAnonymous"),
        (json!({"service": {"type": "LoadBalancer"}}), "auth.allowAnonymous"),
        (signed_in(&json!({"auth": {"mode": "none"}})), "nobody would sign in"),
        (signed_in(&json!({"url": null})), "Sign-in needs url"),
        (signed_in(&json!({"auth": {"clientSecret": ""}})), "exactly one of"),
        (signed_in(&json!({"url": "http://ops.example.com"})), "needs https"),
        (editing(json!({"enabled": true})), "impersonate any user"),
        (editing(json!({"enabled": true, "groups": ["sre"]})), "editing.impersonateAnyUser"),
        (signed_in(&json!({"auth": {"mode": "proxy", "useIdToken": true}})), "needs auth.mode oidc"),
        (
            signed_in(&json!({"auth": {"useIdToken": true}, "editing": {"enabled": true, "users": ["ana"]}})),
            "nobody is impersonated",
        ),
        (
            editing(json!({"enabled": true, "users": ["ana"], "groups": ["system:masters"]})),
            "system:masters cannot be impersonated",
        ),
        (editing(json!({"enabled": true, "groups": ["a,b"]})), "groups"),
        (json!({"otherClusters": {"contexts": ["staging"]}}), "both secret and contexts"),
        (json!({"otherClusters": others, "counters": {"source": "kubelet"}}), "credentials"),
        (json!({"counters": {"source": "proxy"}}), "source"),
        (json!({"url": URL, "metrics": {"prometheusRule": {"enabled": true}}}), "needs metrics.workloads"),
        (json!({"metrics": {"workloads": true, "prometheusRule": {"enabled": true}}}), "needs url"),
        (json!({"namespace": ["shop"]}), "namespace"),
    ] {
        render(&values.to_string()).expect(1, &[reason]);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn it_impersonates_only_when_editing_is_on_and_a_list_of_users_alone_allows_no_group() {
    let (any_user, any_group) = (json!([["users"], null]), json!([["groups"], null]));
    for (more, expected) in [
        (json!({"editing": {"users": ["ana"]}}), json!([])),
        (json!({"editing": {"enabled": true}, "auth": {"useIdToken": true}}), json!([])),
        (json!({"editing": {"enabled": true, "impersonateAnyUser": true}}), json!([any_user, any_group])),
        (
            json!({"editing": {"enabled": true, "impersonateAnyUser": true, "groups": ["sre"]}}),
            json!([any_user, [["groups"], ["sre"]]]),
        ),
        (json!({"editing": {"enabled": true, "users": ["ana"]}}), json!([[["users"], ["ana"]]])),
    ] {
        let objects = objects(&signed_in(&more));
        let rules = objects.iter().filter_map(|object| object["rules"].as_array()).flatten();
        let rules = rules.filter(|rule| rule["verbs"].as_array().unwrap().contains(&json!("impersonate")));
        let impersonated = Value::from_iter(rules.map(|rule| json!([rule["resources"], rule["resourceNames"]])));
        assert_eq!(impersonated, expected, "{more}");
    }
}

#[test]
#[ignore = "it runs Helm"]
fn it_may_read_logs_only_with_sign_in_and_only_where_it_watches() {
    for (values, expected) in [
        (json!({}), json!([])),
        (signed_in(&json!({})), json!(["ClusterRole"])),
        (signed_in(&json!({"namespaces": ["shop"]})), json!(["Role"])),
        (signed_in(&json!({"logs": {"enabled": false}})), json!([])),
    ] {
        let granting = objects(&values).into_iter().filter(|object| object["rules"].to_string().contains("pods/log"));
        assert_eq!(Value::from_iter(granting.map(|object| object["kind"].clone())), expected, "{values}");
    }
}

#[test]
#[ignore = "it runs Helm"]
fn the_manuals_values_for_a_company_impersonate_nobody() {
    let manual = manual("deploying.md");
    let values = manual.split("```yaml\n").find(|block| block.starts_with("url:")).unwrap().split("```").next();
    assert!(!render(values.unwrap()).expect(0, &["--oidc-use-id-token"]).out.contains("impersonate"));
}

#[test]
#[ignore = "it runs Helm"]
fn the_proxy_has_the_manuals_routes_and_a_patched_version() {
    let values = signed_in(&json!({"url": "https://ops.example.com", "auth": {"mode": "proxy"}}));
    let proxy = &of_kind(&values, "Deployment").unwrap()["spec"]["template"]["spec"]["containers"][1];
    let flags = proxy["args"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
    let manual = manual("sign-in.md");
    let documented = manual.split_whitespace().filter(|word| word.contains("-route='"));
    let documented = Vec::from_iter(documented.map(|flag| flag.replace('\'', "")));
    assert_eq!(Vec::from_iter(flags.filter(|flag| flag.contains("-route="))), documented);

    let (_, version) = proxy["image"].as_str().unwrap().rsplit_once(":v").unwrap();
    let version = Vec::from_iter(version.split('.').map(|number| number.parse::<u32>().unwrap()));
    assert!(version >= vec![7, 15, 2], "7.15.2 fixes two critical faults");
}

#[test]
#[ignore = "it runs Helm"]
fn named_namespaces_with_counters_from_prometheus_and_no_sign_in_need_nothing_cluster_wide() {
    let objects = objects(&json!({"namespaces": ["shop", "bank"], "prometheusUrl": "http://prometheus:9090"}));
    let places =
        objects.iter().map(|object| (object["kind"].as_str().unwrap(), object["metadata"]["namespace"].as_str()));
    let mut roles = Vec::from_iter(places.filter(|(kind, _)| kind.contains("Role")));
    roles.sort_unstable();
    let (bank, shop) = (Some("bank"), Some("shop"));
    assert_eq!(roles, [("Role", bank), ("Role", shop), ("RoleBinding", bank), ("RoleBinding", shop)]);
}

#[test]
#[ignore = "it runs Helm"]
fn the_ingress_takes_its_host_and_path_from_the_url_and_several_replicas_get_a_budget() {
    let values = signed_in(&json!({"replicas": 2, "ingress": {"enabled": true, "tlsSecret": "tls"}}));
    let spec = &of_kind(&values, "Ingress").unwrap()["spec"];
    let (rule, path) = (&spec["rules"][0], &spec["rules"][0]["http"]["paths"][0]);
    assert_eq!(
        json!([spec["tls"][0]["hosts"], rule["host"], path["path"], path["pathType"]]),
        json!([["ops.example.com"], "ops.example.com", "/probes", "Prefix"])
    );
    assert_eq!([values, json!({})].map(|values| of_kind(&values, "PodDisruptionBudget").is_some()), [true, false]);
}
