//! Finds the syntax error in the script of `sh -c`. It reports only what both bash and ash reject.
//!
//! The parsers on crates.io know one dialect each, and recurse without a limit. This one gives up where they differ.

use super::tokens::Stop;
use super::{grammar, program, script_of, split_timeout};
use crate::text::credentials::MASK;

/// The grammars of ksh and zsh allow more.
const KNOWN_SHELLS: [&str; 4] = ["sh", "bash", "ash", "dash"];

/// Returns the error as one sentence. It quotes only operators and reserved words, so it holds no credential.
pub(crate) fn error_in(command: &[String]) -> Option<String> {
    let command = split_timeout(command).map_or(command, |(_, inner)| inner);
    program(command).filter(|(name, _)| KNOWN_SHELLS.contains(name))?;
    // In a snapshot, a mask may have taken the place of a quote.
    let script = script_of(command).filter(|script| !script.contains(MASK))?;
    // The kubelet turns `$$` into `$` in a probe, and leaves it in a hook.
    let expanded = script.replace("$$", "$");
    let error = describe(&expanded, grammar::read(&expanded).err()?)?;
    (expanded == script || describe(script, grammar::read(script).err()?).is_some()).then_some(error)
}

fn describe(script: &str, stop: Stop) -> Option<String> {
    let place = |at: usize| match script.trim_end().contains('\n') {
        true => format!(" in line {}", script.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1),
        false => String::new(),
    };
    Some(match stop {
        Stop::Unsure => return None,
        Stop::EndsEarly => "It ends in the middle of a command.".to_owned(),
        Stop::Unexpected { what: Some("\n"), at } => format!("A command{} is not finished.", place(at)),
        Stop::Unexpected { what: Some(what), at } => format!("It has an unexpected `{what}`{}.", place(at)),
        Stop::Unexpected { what: None, at } => format!("It has an unexpected word{}.", place(at)),
        Stop::Unclosed { opening: "`", at, .. } => format!("A backtick{} is not closed.", place(at)),
        Stop::Unclosed { opening, closing, at } if opening == closing => {
            format!("The quote `{opening}`{} is not closed.", place(at))
        }
        Stop::Unclosed { opening, closing, at } => format!("The `{opening}`{} has no `{closing}`.", place(at)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(script: &str) -> Option<String> {
        error_in(&["/bin/sh", "-ec", script].map(str::to_owned))
    }

    #[test]
    fn an_error_is_named_with_its_line() {
        for (script, expected) in [
            ("drain &; sleep 15 &; wait", "It has an unexpected `;`."),
            ("if [ -f /a ] then exit 1; fi", "It has an unexpected `fi`."),
            ("cd /\nif true; then\n  a\n", "The `if` in line 2 has no `fi`."),
            ("while pidof app; do sleep 1 done", "The `while` has no `done`."),
            ("for a in 1 2; sleep 1; done", "It has an unexpected word."),
            ("echo it's down", "The quote `'` is not closed."),
            ("a\nb \"$(c)", "The quote `\"` in line 2 is not closed."),
            ("kill `cat /pid", "A backtick is not closed."),
            ("kill $(cat /pid", "The `$(` has no `)`."),
            ("echo ${A", "The `${` has no `}`."),
            ("check &&", "It ends in the middle of a command."),
            ("check >\nb", "A command in line 1 is not finished."),
            ("check\n&& other", "It has an unexpected `&&` in line 2."),
            ("echo stopping (now)", "It has an unexpected `(`."),
            ("[[ -f a ]] || { echo no; exit 1 }", "The `{` has no `}`."),
            ("cat <<EOF\nit's\nEOF\nfi", "It has an unexpected `fi` in line 4."),
        ] {
            assert_eq!(error(script).as_deref(), Some(expected), "{script}");
        }
    }

    #[test]
    fn what_bash_or_ash_accepts_is_no_error() {
        for script in [
            "",
            "a & b & wait # it's done",
            "pg_isready -h $(POD_IP) -p $$(cat /port)",
            "kill $$; echo $$",
            "if (a) then { b; } fi 2>&1 | c",
            "for i do a; done; for ((i = 0; i < 3; i++)) { a; }",
            "x=$(case $a in b|c) d;; (e) ;& *) f; esac)",
            "[[ $a =~ ^(b|c)$ && -f d ]] && (( n > 1 ))",
            "a=(1 2); diff <(a) <(b) &>/dev/null; c <<<$d |& e",
            "function f { a; }; g() ( b ); h() c",
            "cat <<-'EOF'\n\t) it's\n\tEOF\na",
            "cat <<EOF\nnever closed (",
            "echo $'it\\'s' \"${a:-it's}\" ${b#\\}} \"$(echo \")\")\" \\( é",
            "while a; do b; done\\\n | c",
            "shopt -s extglob\nrm !(a) +(b|c)",
            "[[ -f a]]",
        ] {
            assert_eq!(error(script), None, "{script}");
        }
    }

    #[test]
    fn only_the_script_of_a_known_shell_is_read() {
        let is_found =
            |command: &[&str]| error_in(&Vec::from_iter(command.iter().map(|it| (*it).to_owned()))).is_some();
        assert!(is_found(&["timeout", "5", "bash", "-o", "pipefail", "-c", "a &;"]));
        assert!(!is_found(&["zsh", "-c", "a &;"]));
        assert!(!is_found(&["sh", "/check.sh", "a &;"]));
        assert!(!is_found(&["sh", "-c", "a", "it's"]));
        assert!(!is_found(&["sh", "-c", &format!("a -p '{MASK}")]));
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        for opening in ["$(", "( ", "{ ", "\"${a:-", "if ", "! ", "f() ", "a=(", "<(", "function f { "] {
            assert_eq!(error(&opening.repeat(200_000)), None, "{opening}");
        }
    }
}
