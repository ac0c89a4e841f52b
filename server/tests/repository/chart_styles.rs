//! One small chart for each way in which charts hold their probes.

use serde_json::{Value, json};

use crate::support::{HELMS, chart, http, template};

const TIMINGS: &str = "\
{{- if .Values.customLivenessProbe }}
livenessProbe: {{- toYaml .Values.customLivenessProbe | nindent 12 }}
{{- else if .Values.livenessProbe.enabled }}
livenessProbe:
  httpGet: {path: /healthz, port: http}
  timeoutSeconds: {{ add1 .Values.livenessProbe.timeoutSeconds }}
{{- end }}
{{- if .Values.startupProbe.enabled }}
startupProbe: {{- omit .Values.startupProbe \"enabled\" | toYaml | nindent 12 }}
  httpGet: {path: /healthz, port: http}
{{- end }}
{{- with .Values.lifecycleHooks }}
lifecycle: {{- toYaml . | nindent 12 }}
{{- end }}";
const TIMINGS_VALUES: &str = "\
livenessProbe: {enabled: true, timeoutSeconds: 5}
startupProbe: {enabled: false, periodSeconds: 10, failureThreshold: 6}
customLivenessProbe: {}
lifecycleHooks: {}
";
/// No name says what its value does, and the likely names are not used.
const FLAT: &str = "\
livenessProbe:
  httpGet: {path: \"{{ .Values.base }}/healthz\", port: http}
  timeoutSeconds: {{ .Values.b }}
  periodSeconds: {{ mul 2 .Values.a }}
  failureThreshold: {{ .Values.patience | default 4 }}
  initialDelaySeconds: {{ .Values.delay | default 1 }}
{{- if .Values.linger }}
lifecycle: {preStop: {exec: {command: [sh, -c, \"sleep {{ .Values.linger }}\"]}}}
{{- end }}";
const FLAT_VALUES: &str =
    "{base: '', a: 2, b: 2, linger: 0, livenessProbe: {timeoutSeconds: 2}, livenessProbeTimeout: 2}";
const WHOLE: &str = "livenessProbe: {{- toYaml .Values.probe | nindent 12 }}";
const AS_TEXT: &str = "livenessProbe: {{- tpl .Values.probe . | nindent 12 }}";
const IN_LIST: &str = "livenessProbe: {{- toYaml (first .Values.apps).probe | nindent 12 }}";

#[test]
#[ignore = "it runs Helm"]
fn a_setting_is_written_to_the_value_that_feeds_it() {
    let slower = json!({"livenessProbe": http("http", json!({"timeoutSeconds": 9}))});
    let tcp = json!({"tcpSocket": {"port": 8080}});
    let sleep = json!({"exec": {"command": ["sh", "-c", "sleep 9"]}});
    let flat = json!({"httpGet": {"path": "/v2/healthz", "port": "http"}, "timeoutSeconds": 3, "periodSeconds": 8, "failureThreshold": 6});
    let probe = "probe: {httpGet: {path: /healthz, port: http}}";
    let cases = [
        (TIMINGS, TIMINGS_VALUES, slower.clone(), json!({"livenessProbe": {"timeoutSeconds": 8}})),
        (TIMINGS, TIMINGS_VALUES, json!({"livenessProbe": tcp}), json!({"customLivenessProbe": tcp})),
        (TIMINGS, TIMINGS_VALUES, json!({"livenessProbe": null}), json!({"livenessProbe": {"enabled": false}})),
        (TIMINGS, TIMINGS_VALUES, json!({"preStop": sleep}), json!({"lifecycleHooks": {"preStop": sleep}})),
        (
            TIMINGS,
            TIMINGS_VALUES,
            json!({"startupProbe": http("http", json!({"failureThreshold": 30}))}),
            json!({"startupProbe": {"enabled": true, "failureThreshold": 30}}),
        ),
        (
            FLAT,
            FLAT_VALUES,
            json!({"livenessProbe": flat}),
            json!({"base": "/v2", "a": 4, "b": 3, "patience": 6, "delay": "0"}),
        ),
        (FLAT, FLAT_VALUES, json!({"preStop": sleep}), json!({"linger": 9})),
        (WHOLE, probe, json!({"terminationGracePeriodSeconds": 45}), json!({"shutdown": 45})),
        (WHOLE, probe, json!({"livenessProbe": tcp}), json!({"probe": {"httpGet": null, "tcpSocket": {"port": 8080}}})),
        (
            AS_TEXT,
            "probe: |\n  httpGet: {path: /healthz, port: http}\n",
            slower.clone(),
            json!({"probe": "httpGet: {path: /healthz, port: http}\ntimeoutSeconds: 9\n"}),
        ),
        (
            IN_LIST,
            &format!("apps: [{{{probe}}}]"),
            slower.clone(),
            json!({"apps": [{"probe": slower["livenessProbe"]}]}),
        ),
    ];
    for (helm, (container, values, settings, expected)) in
        HELMS.into_iter().flat_map(|helm| cases.iter().map(move |case| (helm, case)))
    {
        let grace = "{{ with .Values.shutdown }}terminationGracePeriodSeconds: {{ . | int }}{{ end }}";
        let repo = chart(helm, &template(grace, container), values);
        let before = repo.files();
        repo.write("deploy/cart --to shop --values prod.yaml", settings).expect(0, &[]);
        let written = repo.text("prod.yaml");
        assert_eq!(serde_saphyr::from_str::<Value>(&written).unwrap(), *expected, "{helm}: {settings}");
        assert!(written.starts_with("# ours\n") && repo.changed(&before) == ["prod.yaml"]);
        repo.write("deploy/cart --to shop --values prod.yaml", settings).expect(0, &["Nothing was changed"]);
    }
}

#[test]
#[ignore = "it runs Helm"]
fn a_chart_with_no_value_of_its_own_for_the_setting_is_left_alone() {
    let probe = |name: &str, timeout: &str| {
        format!("{name}:\n  httpGet: {{path: /healthz, port: http}}\n  timeoutSeconds: {timeout}\n")
    };
    let shared = ["livenessProbe", "readinessProbe"].map(|name| probe(name, "{{ .Values.timeout }}")).concat();
    let slower = http("http", json!({"timeoutSeconds": 9}));
    for helm in HELMS {
        for (container, said) in [
            (probe("livenessProbe", "2"), "shop/templates/cart.yaml:16: No value of the chart was found"),
            (
                shared.clone(),
                "The value timeout sets the liveness probe of app, but it also changes:\n  spec.template.spec.containers.0.readinessProbe.timeoutSeconds",
            ),
        ] {
            let repo = chart(helm, &template("", &container), "timeout: 2");
            let before = repo.files();
            let refused = repo.write("cart --to shop --values prod.yaml", &json!({"livenessProbe": slower}));
            refused.expect(1, &[said, "path: /spec/template/spec/containers/0/livenessProbe/timeoutSeconds"]);
            assert_eq!(repo.files(), before);

            // The patch that it gives works.
            let patch = &refused.out[refused.out.find("patches:").unwrap()..refused.out.find("Nothing was").unwrap()];
            repo.put("post/all.yaml", repo.tool("helm", &["template", "shop"]).out);
            repo.put("post/kustomization.yaml", format!("resources: [all.yaml]\n{patch}"));
            assert_eq!(
                repo.with_tool("kustomize").rendered_pod("kustomize build post")["containers"][0]["livenessProbe"],
                slower
            );
        }
        let repo = chart(helm, &template("", &shared), "timeout: 2 # both\n");
        repo.write("cart --to shop", &json!({"livenessProbe": slower, "readinessProbe": slower})).expect(0, &[]);
        assert_eq!(repo.text("shop/values.yaml"), "timeout: 9 # both\n");
    }
}
