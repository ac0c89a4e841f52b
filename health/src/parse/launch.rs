//! Reads a container's `command` and `args`, which are given as JSON text.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::model::launch::{FirstProcess, Launch};
use crate::text::shell;

pub(super) fn read(command: &str, args: &str) -> Launch {
    if command.is_empty() && args.is_empty() {
        return Launch::default();
    }
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((command, args)) as u32;
    // Most command lines name no shell, and need not be parsed.
    let lists = [command, args].into_iter().filter(|_| command.contains("sh\"") || args.contains("sh\""));
    let words: Vec<String> =
        lists.flat_map(|list| serde_json::from_str::<Vec<String>>(list).unwrap_or_default()).collect();
    Launch { first_process: shell::script_of(&words).map(first_process).unwrap_or_default(), hash }
}

fn first_process(script: &str) -> FirstProcess {
    let has_word =
        |wanted: &str| script.split(|c: char| c.is_whitespace() || ";&|(){}".contains(c)).any(|word| word == wanted);
    let commands = || shell::commands(script).map(|(text, _)| text.trim()).filter(|text| !text.is_empty());
    // A sourced file may set a trap.
    let reads_file = commands().any(|text| text.starts_with(". ") || text.starts_with("source "));
    if has_word("trap") {
        FirstProcess::TrappingShell
    } else if has_word("exec") || reads_file || commands().count() < 2 {
        // Most shells replace themselves with a lone command.
        FirstProcess::Unknown
    } else {
        FirstProcess::DeafShell
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::FirstProcess::*;
    use super::*;

    #[test]
    fn only_a_script_that_is_seen_to_keep_the_signal_is_deaf() {
        for (command, args, expected) in [
            (json!(["sh", "-c", "migrate; serve; echo done"]), json!([]), DeafShell),
            (json!(["/bin/bash", "-ec"]), json!(["serve | tee log"]), DeafShell),
            (json!([]), json!(["sh", "-c", "while true; do work; done"]), DeafShell),
            (json!(["sh", "-c", "trap 'kill $!' TERM; serve & wait"]), json!([]), TrappingShell),
            (json!(["sh", "-c", "migrate && exec serve"]), json!([]), Unknown),
            (json!(["sh", "-c", "serve --port 80\n"]), json!([]), Unknown),
            (json!(["sh", "-c", ". /lib.sh; serve; stop"]), json!([]), Unknown),
            (json!(["sh", "/entry.sh"]), json!([]), Unknown),
            (json!(["tini", "--", "sh", "-c", "a; b"]), json!([]), Unknown),
            (json!("sh"), json!([1]), Unknown),
        ] {
            assert_eq!(read(&command.to_string(), &args.to_string()).first_process, expected, "{command} {args}");
        }
    }
}
