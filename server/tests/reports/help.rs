//! The whole of `--help`, so that no released command, flag or variable changes unseen.

use crate::binary::run;

/// The names under "Commands:", except clap's own `help`.
fn subcommands(help: &str) -> impl Iterator<Item = &str> {
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = list.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name))
}

/// The help of this command, then that of each command below it.
fn help_tree(command: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let help = run(folder.path(), &format!("{command}--help"), "");
    assert_eq!(help.code, 0, "{}", help.err);
    // Editors strip the spaces that clap leaves on its blank lines.
    let text: String = help.out.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    let below: String = subcommands(&text).map(|name| help_tree(&format!("{command}{name} "))).collect();
    format!("$ probescope {command}--help\n{text}\n{below}")
}

#[test]
fn the_help_of_every_command_is_as_recorded() {
    insta::assert_snapshot!("help", help_tree(""));
}
