//! Reads a container's `command` and `args`, which are given as JSON text.

use crate::model::launch::FirstProcess;
use crate::text::shell::{self, ShellOperator};

/// A shell runs these itself, so a script that ends with one has kept its shell.
const BUILT_IN: [&str; 8] = ["done", "wait", "echo", "printf", "exit", "true", "false", ":"];

pub(super) fn first_process(command: &str, args: &str) -> FirstProcess {
    // Most command lines name no shell, and need not be parsed.
    if !command.contains("sh\"") && !args.contains("sh\"") {
        return FirstProcess::Unknown;
    }
    let lists = [command, args].map(|list| serde_json::from_str::<Vec<String>>(list).unwrap_or_default());
    shell::script_of(&lists.concat()).map(of_script).unwrap_or_default()
}

fn of_script(script: &str) -> FirstProcess {
    let has_word =
        |wanted: &str| script.split(|c: char| c.is_whitespace() || ";&|(){}".contains(c)).any(|word| word == wanted);
    if has_word("trap") {
        return FirstProcess::TrappingShell;
    }
    let commands: Vec<(&str, ShellOperator)> =
        shell::commands(script).map(|(text, next)| (text.trim(), next)).filter(|(text, _)| !text.is_empty()).collect();
    // A sourced file may set a trap.
    let reads_file = commands.iter().any(|(text, _)| text.starts_with(". ") || text.starts_with("source "));
    // Most shells replace themselves with a lone command.
    let [.., (_, before_last), (last, after_last)] = commands[..] else { return FirstProcess::Unknown };
    if has_word("exec") || reads_file {
        return FirstProcess::Unknown;
    }
    let is_built_in = last.split_whitespace().next().is_some_and(|program| BUILT_IN.contains(&program));
    let forks = before_last == ShellOperator::Pipe || after_last == ShellOperator::Background;
    if is_built_in || forks { FirstProcess::DeafShell } else { FirstProcess::ShellOrLastCommand }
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
            (json!(["sh", "-c", "serve & wait"]), json!([]), DeafShell),
            (json!(["bash", "-c", "migrate && serve"]), json!([]), ShellOrLastCommand),
            (json!(["sh", "-c", "cd /app\nmigrate | tee log\nserve >log\n"]), json!([]), ShellOrLastCommand),
            (json!(["sh", "-c", "trap 'kill $!' TERM; serve & wait"]), json!([]), TrappingShell),
            (json!(["sh", "-c", "migrate && exec serve"]), json!([]), Unknown),
            (json!(["sh", "-c", "serve --port 80\n"]), json!([]), Unknown),
            (json!(["sh", "-c", ". /lib.sh; serve; stop"]), json!([]), Unknown),
            (json!(["sh", "/entry.sh"]), json!([]), Unknown),
            (json!(["tini", "--", "sh", "-c", "a; b"]), json!([]), Unknown),
            (json!("sh"), json!([1]), Unknown),
        ] {
            assert_eq!(first_process(&command.to_string(), &args.to_string()), expected, "{command} {args}");
        }
    }
}
