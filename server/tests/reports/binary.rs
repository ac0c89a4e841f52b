use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{CART, app};

pub(crate) struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// With no environment, so that it finds no cluster.
pub(crate) fn run(folder: &Path, args: &str, input: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probescope"));
    command.args(args.split(' ')).current_dir(folder).env_clear().env("HOME", folder);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may exit without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

#[test]
fn the_exit_code_tells_clean_from_findings_from_could_not_run() {
    let folder = tempfile::tempdir().unwrap();
    let clean = app("", "image: a");
    let broken = format!("a: [\n---\n{CART}");
    let warning = app("", "livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}");
    for (args, input, code, said) in [
        ("check -", clean.as_str(), 0, "Checked 1 workload: 0 errors"),
        ("check -", CART, 1, "<stdin>:14: error[unknown-port-name]"),
        ("check - --fail-on never", CART, 0, "1 error"),
        ("check - -n other", CART, 0, "no workload was found"),
        ("check -", &warning, 0, "1 warning"),
        ("check - --fail-on warning", &warning, 1, "1 warning"),
        ("check - --require readiness,prestop", &clean, 1, "2 errors"),
        ("check - --require health", &clean, 2, "startup, liveness, readiness, prestop"),
        ("check - --fail-on never", &broken, 2, "error[unknown-port-name]"),
        ("check -", "kind: ConfigMap", 0, "no workload was found"),
        ("check -", "", 2, "<stdin>: This is empty"),
        ("check - --fail-on never", "\n---\n# Source: chart/templates/off.yaml\n", 2, "<stdin>: This is empty"),
        ("check -", "{apiVersion: v1, kind: List, items: []}", 0, "no workload was found"),
        ("check missing.yaml", "", 2, "missing.yaml: Cannot be read"),
        ("check", "", 2, "no kubeconfig"),
        ("check --demo --fail-on never", "", 0, "in demo"),
        ("snapshot", "", 2, "no kubeconfig"),
        ("--listen 0 --from missing.yaml", "", 2, "missing.yaml: Cannot be read"),
        ("--listen 0 --from -", "kind: ConfigMap", 2, "no workload was found"),
    ] {
        let Run { code: got, out, err } = run(folder.path(), args, input);
        assert!(got == code && format!("{out}{err}").contains(said), "{args} gave {got}:\n{out}{err}");
        assert!(!out.contains('\u{1b}'), "colour in a pipe");
    }
}

#[test]
fn a_folder_is_searched_for_manifests_and_each_is_read_once() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["b.yml", "a/c.YAML", "a/notes.txt", "named.txt", ".git/d.yaml", "node_modules/e.json"] {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, CART).unwrap();
    }
    let report: Value = serde_json::from_str(&run(folder.path(), "check . b.yml named.txt -o json", "").out).unwrap();
    let files = report["workloads"].as_array().unwrap().iter().map(|entry| entry["file"].as_str().unwrap());
    assert_eq!(Vec::from_iter(files), ["./a/c.YAML", "./b.yml", "named.txt"]);
}

#[test]
fn an_empty_file_fails_only_if_there_is_nothing_else_to_check() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("out")).unwrap();
    fs::write(folder.path().join("empty.yaml"), "").unwrap();
    fs::write(folder.path().join("other.yaml"), "kind: ConfigMap").unwrap();
    for (args, code) in [
        ("check empty.yaml", 2),
        ("check out", 2),
        ("check empty.yaml other.yaml", 0),
        ("check .", 2),
        ("check other.yaml -", 2),
    ] {
        assert_eq!(run(folder.path(), args, "").code, code, "{args}");
    }
}

#[test]
fn explain_without_a_name_gives_every_workload_with_a_problem_worst_first() {
    let folder = tempfile::tempdir().unwrap();
    let all: Value = serde_json::from_str(&run(folder.path(), "explain --demo -n shop -o json", "").out).unwrap();
    let items = all["items"].as_array().unwrap();
    let mut health = Vec::from_iter(items.iter().map(|item| item["health"].as_str().unwrap()));
    health.dedup();
    assert_eq!(health, ["failing", "at-risk"]);
    assert!(all["checked"].as_u64().unwrap() > items.len() as u64);
    assert!(items.iter().all(|item| item["namespace"] == "shop" && item["diagnoses"][0]["title"].is_string()));
    assert!(run(folder.path(), "explain --demo -n data", "").out.ends_with("in data on demo. No problem found.\n"));
    assert_eq!(run(folder.path(), "explain --demo --investigate", "").code, 2);
}
