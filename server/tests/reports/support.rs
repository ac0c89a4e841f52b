use std::io::Read;

use health::view::report::{Report, Scope};
use health::{Field, Time};
use probescope::manifest::{self, check::Checker};
use probescope::report_formats::Format;
use serde_json::Value;

/// Its liveness probe, on line 14, names a port that is not declared.
pub(crate) const CART: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
      - name: app
        ports: [{name: http, containerPort: 8080}]
        livenessProbe:
          httpGet:
            path: /healthz
            port: web
        env: [{name: PASSWORD, value: hunter2}]
";

pub(crate) fn check_with(input: impl Read, required: &[Field]) -> Report {
    let mut checker = Checker::default();
    manifest::read(input, &[], &mut |found| checker.take("app.yaml", found));
    let scope = Scope { paths: vec!["app.yaml".to_owned()], ..Scope::default() };
    checker.finish(Report::new(Time(1_700_000_000), scope, &[]), &health::rules::Policy::requiring(required.to_vec()))
}

pub(crate) fn check(input: impl AsRef<[u8]>) -> Report {
    check_with(input.as_ref(), &[])
}

/// A Deployment of one container, with both given as the inside of a flow mapping.
pub(crate) fn app(pod: &str, container: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: cart}}, \
         spec: {{template: {{spec: {{containers: [{{name: app, {container}}}], {pod}}}}}}}}}"
    )
}

pub(crate) fn as_json(yaml: &str) -> Value {
    serde_saphyr::from_str(yaml).unwrap()
}

/// Each finding as `workload rule`, and each fault as its line and message.
pub(crate) fn outcome(report: &Report) -> Vec<String> {
    let findings = report.findings().map(|(entry, found)| format!("{} {}", entry.key.name, found.finding.rule));
    findings.chain(report.unread.iter().map(|unread| unread.describe())).collect()
}

pub(crate) fn written(report: &Report, format: Format) -> String {
    let mut bytes = Vec::new();
    format.write(report, &mut bytes).unwrap();
    anstream::adapter::strip_str(&String::from_utf8(bytes).unwrap()).to_string()
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().enumerate().map(|(place, line)| format!("{} {line}\n", if place == 0 { '-' } else { ' ' })).collect()
}
