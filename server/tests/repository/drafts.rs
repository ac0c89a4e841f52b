//! What the private copies hold while a renderer reads them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{PROBE, Repo, cart, overlays, timeout_edit, with_chart};

/// Holds a renderer until the test has looked, as soon as there is a draft.
const HOLD: &str = "if [ -n \"$(ls .tmp)\" ]; then touch .held; while [ -e .held ]; do sleep 0.02; done; fi";

/// Sends a signal to a write while it has drafts. Returns the exit code, and all text that the drafts held.
fn interrupt(repo: &Repo, args: &str, signal: &str) -> (Option<i32>, String) {
    fs::create_dir_all(repo.path(".tmp")).unwrap();
    let changes = json!({"changes": [timeout_edit()]}).to_string();
    let args = Vec::from_iter(["write", "cart", "--changes", &changes].into_iter().chain(args.split(' ')));
    let mut command = repo.command(env!("CARGO_BIN_EXE_probescope"), &args);
    let mut child = command.env("TMPDIR", repo.path(".tmp")).stdout(Stdio::null()).spawn().unwrap();
    let began = Instant::now();
    while !repo.path(".held").exists() {
        assert!(child.try_wait().unwrap().is_none() && began.elapsed() < Duration::from_secs(120), "no draft was made");
        std::thread::sleep(Duration::from_millis(5));
    }
    for folder in fs::read_dir(repo.path(".tmp")).unwrap() {
        assert_eq!(folder.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    let drafts = repo.files().into_iter().filter(|(path, _)| path.starts_with(".tmp"));
    let text = drafts.map(|(_, content)| String::from_utf8(content).unwrap()).collect();
    repo.tool("sh", &["-c", &format!("kill -{signal} {}", child.id())]).expect(0, &[]);
    let code = child.wait().unwrap().code();
    assert_eq!(fs::read_dir(repo.path(".tmp")).unwrap().count(), 0);
    fs::remove_file(repo.path(".held")).unwrap();
    (code, text)
}

#[test]
#[ignore = "it runs Helm"]
fn the_copy_of_a_chart_is_private_holds_no_other_file_and_is_removed_on_a_signal() {
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
        let private =
            [("shop/.env", "TOKEN=tulip"), ("shop/values-private.yaml", "token: tulip"), ("shop/keys/a", "tulip")];
        let repo = with_chart(&private).spying_on("helm", HOLD);
        let (got, text) = interrupt(&repo, "--to shop", signal);
        assert!(got == Some(code) && text.contains("timeoutSeconds: 5") && !text.contains("tulip"), "{got:?} {text}");
        assert_eq!(repo.text("shop/values.yaml"), PROBE);
    }
}

#[test]
#[ignore = "it runs Kustomize"]
fn the_copy_of_an_overlay_holds_only_the_files_that_it_names() {
    let repo = overlays(&cart(PROBE), &[("prod", "")]).spying_on("kustomize", HOLD);
    ["prod/.env", "base/old-secret.yaml"].iter().for_each(|name| repo.put(name, "token: tulip"));
    let (_, text) = interrupt(&repo, "--to prod", "INT");
    assert!(text.contains("timeoutSeconds: 5") && !text.contains("tulip"), "{text}");
}

#[test]
#[ignore = "it runs Helm"]
fn the_copy_of_a_chart_has_the_files_that_a_template_reads() {
    let config =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ .Files.Get \"files/a.conf\" | quote }}}}";
    let repo = with_chart(&[("shop/templates/config.yaml", config), ("shop/files/a.conf", "listen 80")]);
    assert_eq!(repo.changed_by(|repo| repo.raise_timeout("--to shop")), ["shop/values.yaml"]);
}
