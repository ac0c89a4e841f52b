//! Container runtimes and the kubelet quote a command or a path after they have expanded its `$(VAR)`.

use super::MASK;

/// In messages from runc, crun, gVisor, Windows and the kubelet, these phrases come just before such a quotation.
const OPENINGS: [&str; 12] = [
    "exec: ",
    "exec /",
    "exec ./",
    "executable file `",
    "executable file '",
    "exec container process ",
    "error finding executable ",
    "error executing command ",
    "failed to load ",
    "CreateProcess",
    "command \"",
    "SubPath `",
];
/// The reasons that follow such a quotation, in lower case.
const REASONS: [&str; 12] = [
    ": executable file not found in $path",
    " not found in $path",
    " not found: ",
    ": no such file or directory",
    ": permission denied",
    ": exec format error",
    ": is a directory",
    ": not a directory",
    ": file name too long",
    ": the system cannot find the",
    " timed out after ",
    " must not ",
];
/// runc quotes the whole of a variable that it cannot set, wherever its value came from.
const BAD_VARIABLE: &str = "invalid environment variable";

/// Hides everything between the first opening and the last reason, because quote marks in between cannot be trusted.
pub(super) fn without_expansions(text: &str) -> String {
    let openings = OPENINGS
        .iter()
        .filter_map(|opening| Some(text.find(opening)? + opening.trim_end_matches(['/', '.', '`', '\'', '"']).len()));
    let Some(start) = openings.min() else { return text.to_owned() };
    let rest = text[start..].to_ascii_lowercase();
    let ends =
        REASONS.iter().filter_map(|reason| rest.rfind(reason).map(|at| (at + reason.len(), std::cmp::Reverse(at))));
    let end = ends.max().map_or(text.len(), |(_, at)| start + at.0);
    format!("{}{MASK}{}", &text[..start], &text[end..])
}

pub(super) fn without_bad_variable(text: &str) -> String {
    match text.split_once(BAD_VARIABLE).and_then(|(_, rest)| rest.split_once('=')) {
        Some((_, value)) => format!("{}{MASK}", &text[..text.len() - value.len()]),
        None => text.to_owned(),
    }
}

/// Knative ends a failed Revision's status with the container's termination message, which can be the end of its log.
pub(super) fn without_termination_message(text: &str) -> &str {
    const FAILED: &str = "Container failed";
    text.find(&format!("{FAILED} with: ")).map_or(text, |start| &text[..start + FAILED.len()])
}
