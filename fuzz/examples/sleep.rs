//! `sleep` in hooks. No script is said to sleep for longer than a shell would take over it. None is ever run.

#![no_main]

use health::timing::{HookLength, hook_length};
use health::{Handler, Seconds};

const JOINTS: [&str; 9] = ["; ", "\n", " # sleep 9 &\n", " && ", " &&\n", " || ", " | ", " & ", "&&"];

/// One that succeeds.
struct Command {
    text: String,
    seconds: f64,
    ends_the_shell: bool,
    /// What follows it.
    joint: &'static str,
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    assert!(
        hook_length(&Handler::Exec { command: text.split(' ').map(str::to_owned).collect() }).least >= Seconds::ZERO
    );
    let alone = length(&text);
    let after_a_sleep = length(&format!("sleep 7\n{text}"));
    assert!(
        alone.least >= Seconds::ZERO
            && after_a_sleep.least >= alone.least.max(Seconds(7))
            && after_a_sleep.exact == alone.exact
    );

    let mut commands: Vec<Command> = bytes.chunks_exact(3).take(12).map(|it| command(it[0], it[1], it[2])).collect();
    if let Some(last) = commands.last_mut().filter(|last| last.joint != " & ") {
        last.joint = "\n";
    }
    let script: String = commands.iter().flat_map(|command| [command.text.as_str(), command.joint]).collect();
    let read = length(&script);
    let taken = Seconds(play(&commands) as i64);
    assert!(read.least <= taken && (!read.exact || read.least == taken), "{script:?} takes {taken}, not {read:?}");
});

fn length(script: &str) -> HookLength {
    hook_length(&Handler::Exec { command: ["sh", "-c", script].map(str::to_owned).to_vec() })
}

fn command(kind: u8, amount: u8, joint: u8) -> Command {
    let n = f64::from(amount) / 4.0;
    let (text, seconds, ends_the_shell) = match kind % 12 {
        0 => (format!("sleep {n}"), n, false),
        1 => (format!("/bin/sleep '{n}s'"), n, false),
        2 => (format!("busybox sleep {n}m 1"), n * 60.0 + 1.0, false),
        3 => (format!("exec sleep {n}"), n, true),
        4 => (format!("sleep {n} >/dev/null 2>&1"), n, false),
        5 => (format!("(sleep {n})"), n, false),
        6 => (format!("for i in 1 2; do sleep {n}; done"), n * 2.0, false),
        7 => (format!("echo \"; sleep {n} &\""), 0.0, false),
        8 => (format!("echo a\\; sleep {n}"), 0.0, false),
        9 => ("echo $(date)".to_owned(), 0.0, false),
        10 => ("exit 0".to_owned(), 0.0, true),
        _ => ("true".to_owned(), 0.0, false),
    };
    Command { text, seconds, ends_the_shell, joint: JOINTS[usize::from(joint) % JOINTS.len()] }
}

/// The seconds until a shell exits.
fn play(commands: &[Command]) -> f64 {
    let mut seconds = 0.0;
    let lists = commands.split_inclusive(|command| !["&&", "||", "|"].contains(&command.joint.trim()));
    for list in lists.filter(|list| list.last().is_some_and(|last| last.joint != " & ")) {
        let mut skipped = false;
        for pipeline in list.split_inclusive(|command| command.joint != " | ") {
            if !skipped {
                seconds += pipeline.iter().map(|command| command.seconds).fold(0.0, f64::max);
                if let [Command { ends_the_shell: true, .. }] = pipeline {
                    return seconds;
                }
            }
            skipped = pipeline.last().is_some_and(|last| last.joint == " || ");
        }
    }
    seconds
}
