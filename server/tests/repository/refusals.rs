//! Values that are hard to find, values that are not meant for a setting, and what a refusal says.

use serde_json::{Value, json};

use crate::support::{HELMS, PROBE, PROBE_FROM_VALUES, Repo, chart, hook, template};

const WRITE: &str = "deploy/cart --to shop --values prod.yaml";

fn container(repo: &Repo) -> Value {
    repo.rendered_pod("helm template shop --values prod.yaml")["containers"][0].take()
}

#[test]
#[ignore = "it runs Helm"]
fn a_refusal_names_every_missing_value_with_template_lines_that_work() {
    let settings = json!({
        "startupProbe": {"tcpSocket": {"port": "http"}, "failureThreshold": 30},
        "preStop": {"sleep": {"seconds": 5}},
        "terminationGracePeriodSeconds": 45,
    });
    for helm in HELMS {
        let repo = Repo::new(&[("prod.yaml", "replicaCount: 2\n")]).with_tool(helm);
        repo.tool("helm", &["create", "app"]).expect(0, &[]);
        let write = |repo: &Repo| repo.write("deploy/shop-app --to app --values prod.yaml", &settings);
        let refusal = repo.unchanged_by(write);
        refusal.expect(1, &[".Values.startupProbe", ".Values.lifecycle", ".Values.terminationGracePeriodSeconds"]);

        let diff = refusal.out.lines().filter(|line| ["--- ", "+", "@@"].iter().any(|start| line.starts_with(start)));
        repo.put(".lines.diff", String::from_iter(diff.map(|line| format!("{line}\n"))));
        repo.tool("git", &["apply", "-p0", "--unidiff-zero", ".lines.diff"]).expect(0, &[]);
        assert_eq!(repo.changed_by(write), ["prod.yaml"]);
        let pod = repo.rendered_pod("helm template shop app --values prod.yaml");
        assert_eq!(pod["containers"][0]["startupProbe"], settings["startupProbe"]);
        assert_eq!((&pod["containers"][0]["lifecycle"], &pod["terminationGracePeriodSeconds"]), (&hook(), &json!(45)));
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_that_git_ignores_gets_a_patch_and_no_template_lines() {
    let repo = chart("helm", &template("", PROBE_FROM_VALUES), PROBE);
    repo.put(".gitignore", "shop/\n");
    let refusal = repo.unchanged_by(|repo| repo.write(WRITE, &hook()));
    assert!(!refusal.expect(1, &["post-renderer", "preStop"]).out.contains(".Values."));
}

#[test]
#[ignore = "it runs Helm"]
fn a_value_must_be_meant_for_the_setting() {
    for (name, above, code) in [
        ("extraVolumeMounts", "volumeMounts:\n- {name: tmp, mountPath: /tmp}", 1),
        ("extraEnv", "env:\n- {name: A, value: a}", 1),
        ("extraContainerSpec", "", 0),
    ] {
        let lines =
            format!("{above}\n{{{{- with .Values.{name} }}}}\n{{{{- toYaml . | nindent 10 }}}}\n{{{{- end }}}}");
        let repo = chart("helm", &template("", &lines), &format!("{name}:\n"));
        repo.write(WRITE, &hook()).expect(code, &[]);
        assert_eq!(repo.text("prod.yaml").contains(name), code == 0, "{name}");
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_value_that_only_a_helper_names_is_found() {
    let line = "livenessProbe: {{- include \"probe\" .Values.engine.livenessProbe | nindent 12 }}";
    let repo =
        chart("helm", &template("", line), "engine:\n  livenessProbe: {httpGet: {path: /healthz, port: 8080}}\n");
    let helper = "{{- define \"probe\" -}}\nhttpGet: {{ toJson .httpGet }}\n{{- if .timeoutSeconds }}\n\
                  timeoutSeconds: {{ .timeoutSeconds }}\n{{- end }}\n{{- end }}\n";
    repo.put("shop/templates/_probe.tpl", helper);
    repo.raise_timeout("--to shop --values prod.yaml").expect(0, &[]);
    assert_eq!(repo.text("prod.yaml"), "# ours\nengine:\n  livenessProbe:\n    timeoutSeconds: 5\n");
}

#[test]
#[ignore = "it runs Helm"]
fn a_setting_that_needs_two_switches_is_written() {
    let probe = json!({"httpGet": {"path": "/started", "port": 8080}, "failureThreshold": 30});
    let enabled_and_custom = "{{- with .Values.probes.startup }}{{ if .enabled }}\nstartupProbe:\n  {{- if .custom }}\n  \
                              {{- toYaml .spec | nindent 12 }}\n  {{- else }}\n  tcpSocket: {port: 8080}\n  {{- end }}\n\
                              {{- end }}{{ end }}";
    let enabled_and_handler = "{{- with .Values.startupProbe }}{{ if .enabled }}\nstartupProbe:\n  \
                               failureThreshold: {{ .failureThreshold }}\n  {{- if .exec }}\n  exec: {{ toJson .exec }}\n  \
                               {{- else if .httpGet }}\n  httpGet: {{ toJson .httpGet }}\n  {{- end }}\n{{- end }}{{ end }}";
    for (lines, values) in [
        (enabled_and_custom, "probes:\n  startup: {enabled: false, custom: false, spec: {}}\n"),
        (enabled_and_handler, "startupProbe: {enabled: false, failureThreshold: 3, exec: {}, httpGet: {}}\n"),
    ] {
        let repo = chart("helm", &template("", lines), values);
        repo.write(WRITE, &json!({"startupProbe": probe})).expect(0, &[]);
        assert_eq!(container(&repo)["startupProbe"], probe);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_switch_that_the_chart_would_copy_into_the_setting_is_not_written() {
    let lines = "{{- if .Values.other.enabled }}{{ end }}\n{{- with .Values.lifecycle }}\nlifecycle: {{ toJson . }}\n{{- end }}";
    let repo = chart("helm", &template("", lines), "other: {enabled: false}\n");
    repo.write(WRITE, &hook()).expect(0, &[]);
    assert_eq!(repo.text("prod.yaml"), "# ours\nlifecycle:\n  preStop:\n    sleep:\n      seconds: 5\n");
}

#[test]
#[ignore = "it runs Helm"]
fn hooks_that_a_chart_takes_as_a_text_are_written_as_one() {
    let lines = "{{- with .Values.lifecycleHooks }}\nlifecycle:\n{{- tpl . $ | nindent 12 }}\n{{- end }}";
    let repo = chart("helm", &template("", lines), "lifecycleHooks: |\n# postStart: {}\n");
    repo.write(WRITE, &hook()).expect(0, &[]);
    assert_eq!(repo.text("prod.yaml"), "# ours\nlifecycleHooks: |\n  preStop:\n    sleep:\n      seconds: 5\n");
}

#[test]
#[ignore = "it runs Helm"]
fn a_value_that_also_changes_a_crd_is_refused() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: carts\n\
               spec: {default: {{ .Values.livenessProbe.timeoutSeconds }}}\n";
    let repo = chart("helm", &template("", PROBE_FROM_VALUES), PROBE);
    repo.put("shop/templates/crd.yaml", crd);
    repo.unchanged_by(|repo| repo.raise_timeout("--to shop")).expect(1, &["spec of CustomResourceDefinition carts"]);
}
