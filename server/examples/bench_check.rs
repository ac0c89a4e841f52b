//! Times `check` against parsing the same YAML alone. Run it with `./dev bench-check`.

use std::hint::black_box;
use std::io::sink;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use health::Time;
use health::view::report::{Report, Scope};
use probescope::manifest::{self, check::Checker};
use probescope::report_formats::Format;
use serde_json::Value;

const ROUNDS: usize = 5;
const MOST_OVER_PARSING: f64 = 1.5;
const MOST_GROWTH: f64 = 12.0;

/// A Deployment and its Service. One in five has a warning, and one in two a note.
fn manifests(number: usize) -> String {
    let liveness = if number.is_multiple_of(5) { "/readyz" } else { "/healthz" };
    let drain = if number.is_multiple_of(2) { "preStop" } else { "postStart" };
    let variables: String = (0..6)
        .map(|place| format!("        - name: SETTING_{place}\n          value: \"{number}-{place}\"\n"))
        .collect();
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{number}
  namespace: shop
  labels:
    app: app-{number}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: app-{number}
  template:
    metadata:
      labels:
        all: shop
        app: app-{number}
    spec:
      serviceAccountName: app-{number}
      containers:
      - name: app
        image: example.com/shop/app-{number}:1.2.3
        ports:
        - name: http
          containerPort: 8080
        env:
{variables}        resources:
          requests:
            cpu: 100m
            memory: 64Mi
          limits:
            memory: 128Mi
        livenessProbe:
          httpGet:
            path: {liveness}
            port: http
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          timeoutSeconds: 1
        lifecycle:
          {drain}:
            sleep:
              seconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: app-{number}
  namespace: shop
spec:
  selector:
    all: shop
    app: app-{number}
  ports:
  - port: 80
    targetPort: http
"
    )
}

fn check(yaml: &str) -> Result<usize> {
    let mut checker = Checker::default();
    manifest::read(yaml.as_bytes(), &[], &mut |found| checker.take("bench.yaml", found));
    let report = checker.finish(Report::new(Time(0), Scope::default(), &[]), &Default::default());
    Format::Text.write(&report, &mut sink())?;
    Ok(report.workloads.len())
}

/// Each document is dropped before the next, so the baseline pays for no more memory than `check` does.
fn parse(yaml: &str) -> Result<usize> {
    let mut deployments = 0;
    for document in yaml.split("---\n").skip(1) {
        deployments += usize::from(serde_saphyr::from_str::<Value>(document)?["kind"] == "Deployment");
    }
    Ok(deployments)
}

fn quickest(workloads: usize, run: fn(&str) -> Result<usize>) -> Result<f64> {
    let yaml: String = (0..workloads).map(manifests).collect();
    let mut best = Duration::MAX;
    for _ in 0..ROUNDS {
        let began = Instant::now();
        ensure!(run(black_box(&yaml))? == workloads, "some workloads were not read");
        best = best.min(began.elapsed());
    }
    Ok(best.as_secs_f64())
}

fn main() -> Result<ExitCode> {
    let small = quickest(1_000, check)?;
    let large = quickest(10_000, check)?;
    let parsing = quickest(10_000, parse)?;
    let over_parsing = large / parsing;
    let growth = large / small;
    println!("| Measure | Result | Limit |\n|---|---|---|");
    println!("| `check`, 1,000 workloads | {small:.3} s | |");
    println!("| `check`, 10,000 workloads | {large:.3} s | |");
    println!("| Parsing alone, 10,000 workloads | {parsing:.3} s | |");
    println!("| `check` against parsing | {over_parsing:.2} times | {MOST_OVER_PARSING} |");
    println!("| 10,000 against 1,000 | {growth:.1} times | {MOST_GROWTH} |");
    Ok(ExitCode::from(u8::from(over_parsing > MOST_OVER_PARSING || growth > MOST_GROWTH)))
}
