use std::process::Command;

use serde_json::Value;

use crate::binary::run;

#[test]
fn each_shell_is_told_of_the_subcommands_and_flags() {
    let folder = tempfile::tempdir().unwrap();
    for shell in ["bash", "zsh", "fish"] {
        let script = run(folder.path(), &format!("completions {shell}"), "").out;
        assert!(["probescope", "explain", "fail-on", "ops-listen"].iter().all(|word| script.contains(word)), "{shell}");
    }
    let refused = run(folder.path(), "completions csh", "");
    assert!(refused.code == 2 && refused.err.contains("zsh"));
}

#[cfg(unix)]
#[test]
fn as_a_kubectl_plugin_it_speaks_of_itself_as_it_was_typed() {
    use std::os::unix::process::CommandExt;
    for (args, said) in [
        ("--help", "Usage: kubectl probescope [OPTIONS]"),
        ("check --no-such-flag", "Usage: kubectl probescope check"),
        ("--listen 0.0.0.0:0", "kubectl probescope: 0.0.0.0:0 is not loopback"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_probescope"));
        let output = command.arg0("/bin/kubectl-probescope").args(args.split(' ')).env_clear().output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains(said), "{text}");
    }
}

#[test]
fn with_json_logs_even_a_failure_to_start_is_json() {
    let folder = tempfile::tempdir().unwrap();
    let failed = run(folder.path(), "--log-format json --listen 0 --from missing.yaml", "");
    let lines: Vec<Value> = failed.err.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let last = lines.last().unwrap();
    assert_eq!((failed.code, failed.out.as_str(), &last["level"]), (2, "", &"ERROR".into()));
    assert!(last["message"].as_str().unwrap().contains("missing.yaml"), "{last}");
}
