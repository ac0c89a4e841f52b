//! Counts the runs of the renderers, which take nearly all of the time. `./dev bench-check` measures the time itself.

use std::fs;

use serde_json::json;

use crate::support::{CART, PROBE, Repo, Run, overlays, with_chart};

const COUNT: &str = "echo >>.runs";

fn runs(repo: &Repo, command: impl FnOnce(&Repo) -> Run, code: i32) -> usize {
    repo.put(".runs", "");
    command(repo).expect(code, &[]);
    fs::read(repo.path(".runs")).unwrap().len()
}

#[test]
#[ignore = "it runs Helm and Kustomize"]
fn a_check_renders_each_source_once_also_to_locate_its_findings() {
    let repo = with_chart(&[("base/cart.yaml", CART), ("base/kustomization.yaml", "resources: [cart.yaml]")]);
    repo.put("shop/values.yaml", PROBE.replace("8080", "web"));
    ["staging", "prod"].iter().for_each(|name| repo.put(&format!("{name}/kustomization.yaml"), "resources: [../base]"));
    let repo = repo.spying_on("helm", COUNT).spying_on("kustomize", COUNT);
    assert_eq!(runs(&repo, |repo| repo.run("check ."), 1), 3);
}

#[test]
#[ignore = "it runs Kustomize"]
fn fifty_fixes_take_as_many_builds_as_five() {
    let builds = |count: usize| {
        let all = String::from_iter(
            (0..count).map(|number| format!("---\n{}", CART.replace("cart", &format!("cart{number}")))),
        );
        runs(&overlays(&all, &[("prod", "")]).spying_on("kustomize", COUNT), |repo| repo.run("check prod --fix"), 0)
    };
    assert_eq!(builds(50), builds(5));
}

#[test]
#[ignore = "it runs Helm"]
fn a_refusal_of_several_settings_takes_few_renderings_however_many_values_there_are() {
    let part = |number| {
        format!("part{number}:\n  enabled: false\n  image: a\n  lifecycle: {{}}\n  startupProbe: {{enabled: false}}\n")
    };
    let repo = with_chart(&[]).spying_on("helm", COUNT);
    repo.put("shop/values.yaml", String::from_iter((0..40).map(part)) + PROBE);
    let settings = json!({
        "startupProbe": {"tcpSocket": {"port": 8080}},
        "readinessProbe": {"tcpSocket": {"port": 8080}},
        "preStop": {"sleep": {"seconds": 5}},
        "terminationGracePeriodSeconds": 45,
    });
    let runs = runs(&repo, |repo| repo.write("cart --to shop", &settings), 1);
    assert!(runs <= 25, "{runs}");
}
