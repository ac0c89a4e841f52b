//! Takes what a program has printed out of a container's status.

use crate::Template;
use crate::model::pod::LastWords;
use crate::redact::{self, Unredacted};
use crate::text::words;

/// The kubelet puts no more than this many bytes of a log into a termination message.
const LIMIT: usize = 2_048;
const OUTPUT_MARK: &str = ", message: ";
const ERROR_MARK: &str = " failed - error: ";

/// `pod` is the JSON of the whole pod.
pub(super) fn termination_message(message: &Unredacted, template: &Template, pod: &str) -> Option<Box<LastWords>> {
    let text = words::shorten_middle(redact::log(message, template).trim(), LIMIT);
    (!text.is_empty()).then(|| Box::new(LastWords { text, may_be_log: pod.contains("FallbackToLogsOnError") }))
}

/// Returns what a failed postStart hook has printed. For a hook that is no command, it is the kubelet's own error.
pub(super) fn hook_output(message: &Unredacted, pod: &str, template: &Template) -> Option<Box<str>> {
    let message = redact::status_message(message, pod, template);
    let (_, error) = message.split_once(ERROR_MARK)?;
    let output = match error.rsplit_once(OUTPUT_MARK) {
        // Go quotes the output, nearly as JSON does. The error before it repeats the command.
        Some((error, quoted)) => match serde_json::from_str::<String>(quoted) {
            Ok(output) if output.is_empty() && !error.contains("' exited with ") => error.to_owned(),
            Ok(output) => output,
            Err(_) => quoted.trim_matches('"').replace("\\n", "\n"),
        },
        None => error.to_owned(),
    };
    let output = redact::log(&Unredacted::new(output), template);
    Some(words::shorten_middle(output.trim(), LIMIT).into())
}
