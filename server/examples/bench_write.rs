//! Times `check --fix` and `write` against plain renderings. Run it with `./dev bench-check`.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const ROUNDS: usize = 5;
const MOST_FIX_GROWTH: f64 = 3.0;
const MOST_RENDERINGS: f64 = 25.0;

/// Returns the seconds of the quickest run. Each run gets a new folder, which `prepare` fills.
fn quickest(prepare: impl Fn(&Path) -> Result<()>, command: &[&str], code: i32) -> Result<f64> {
    let mut best = f64::MAX;
    for _ in 0..ROUNDS {
        let folder = tempfile::tempdir()?;
        prepare(folder.path())?;
        let began = Instant::now();
        let output = Command::new(command[0]).args(&command[1..]).current_dir(folder.path()).output()?;
        best = best.min(began.elapsed().as_secs_f64());
        ensure!(output.status.code() == Some(code), "{command:?} gave {output:?}");
    }
    Ok(best)
}

/// Each workload has a probe that names a port which is not declared.
fn overlay(folder: &Path, workloads: usize) -> Result<()> {
    let deployment = |number| {
        format!(
            "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app-{number}\nspec:\n  template:\n    spec:\n      \
             containers:\n      - name: app\n        ports: [{{name: http, containerPort: 8080}}]\n        \
             livenessProbe:\n          httpGet: {{path: /healthz, port: web}}\n"
        )
    };
    ["base", "prod"].iter().try_for_each(|name| fs::create_dir(folder.join(name)))?;
    fs::write(folder.join("base/all.yaml"), String::from_iter((0..workloads).map(deployment)))?;
    fs::write(folder.join("base/kustomization.yaml"), "resources: [all.yaml]\n")?;
    Ok(fs::write(folder.join("prod/kustomization.yaml"), "resources: [../base]\n")?)
}

fn chart(folder: &Path) -> Result<()> {
    ensure!(Command::new("helm").args(["create", "app"]).current_dir(folder).output()?.status.success());
    Ok(fs::write(folder.join("prod.yaml"), "replicaCount: 2\n")?)
}

fn main() -> Result<ExitCode> {
    let binary = std::env::args().nth(1).context("name the binary of probescope")?;
    let binary = std::path::absolute(binary)?.display().to_string();
    let fix = |workloads| quickest(|folder| overlay(folder, workloads), &[&binary, "check", "prod", "--fix"], 0);
    let write = |changes: Value, code| {
        let body = json!({"changes": changes}).to_string();
        let target = ["write", "shop-app", "--to", "app", "--release", "shop", "--values", "prod.yaml"];
        quickest(chart, &[&[binary.as_str()], &target[..], &["--changes", &body]].concat(), code)
    };
    let change = |field: &str, to: Value| json!({"container": "app", "field": field, "to": to});
    let probe = json!({"tcpSocket": {"port": "http"}, "timeoutSeconds": 5});
    let missing = json!([
        change("startupProbe", probe.clone()),
        change("preStop", json!({"sleep": {"seconds": 5}})),
        {"field": "terminationGracePeriodSeconds", "to": 45},
    ]);

    let (few, many) = (fix(5)?, fix(50)?);
    let plain = quickest(chart, &["helm", "template", "shop", "app", "--values", "prod.yaml"], 0)?;
    let written = write(json!([change("livenessProbe", probe)]), 0)? / plain;
    let refused = write(missing, 1)? / plain;
    println!("| `--fix` on an overlay, 5 workloads | {few:.3} s | |");
    println!("| `--fix` on an overlay, 50 workloads | {many:.3} s | |");
    println!("| 50 against 5 | {:.1} times | {MOST_FIX_GROWTH} |", many / few);
    println!("| `helm template` of the chart of `helm create` | {plain:.3} s | |");
    println!("| `write` of a probe against that | {written:.1} times | {MOST_RENDERINGS} |");
    println!("| A refusal of three settings against that | {refused:.1} times | {MOST_RENDERINGS} |");
    Ok(ExitCode::from(u8::from(many / few > MOST_FIX_GROWTH || written.max(refused) > MOST_RENDERINGS)))
}
