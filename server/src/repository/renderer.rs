//! Runs the user's own `helm`, `kustomize` or `kubectl` within limits.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use health::redact;
use health::text::words;

pub(crate) const DEFAULT_TIME_LIMIT_SECONDS: u64 = 60;
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_MESSAGE_CHARS: usize = 600;
const POLL_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Debug, thiserror::Error)]
pub(crate) enum RenderError {
    #[error("{0} is not on PATH.")]
    Missing(&'static str),
    #[error("{0} did not end within {1} s. To allow more, pass --render-timeout.")]
    TimedOut(&'static str, u64),
    #[error("{0} printed more than the limit of {limit} MiB.", limit = MAX_OUTPUT_BYTES >> 20)]
    TooLarge(&'static str),
    /// It holds the program's own message, redacted.
    #[error("{0} failed: {1}")]
    Failed(&'static str, String),
    /// The source asks for something that probescope does not allow. The text says what to do.
    #[error("{0}")]
    Refused(String),
    #[error("A private copy cannot be made: {0}.")]
    Copy(#[from] io::Error),
}

impl RenderError {
    /// Takes the folder of a private copy out of the paths in the message.
    pub(super) fn without_prefix(self, copy: &Path) -> RenderError {
        match self {
            RenderError::Failed(program, said) => {
                RenderError::Failed(program, said.replace(&*copy.to_string_lossy(), ""))
            }
            other => other,
        }
    }
}

/// What the user allows the renderers.
#[derive(Clone, Debug)]
pub(crate) struct Renderers {
    pub(crate) time_limit: Duration,
    pub(crate) may_download: bool,
}

impl Default for Renderers {
    fn default() -> Self {
        Renderers { time_limit: Duration::from_secs(DEFAULT_TIME_LIMIT_SECONDS), may_download: false }
    }
}

/// Returns what the program prints.
pub(super) fn run(program: &'static str, arguments: &[OsString], limit: Duration) -> Result<String, RenderError> {
    let failed = |error: io::Error| RenderError::Failed(program, error.to_string());
    // A pipe would stay open for as long as any child of the program lives.
    let [out, errors] = [tempfile::tempfile().map_err(failed)?, tempfile::tempfile().map_err(failed)?];
    let mut command = Command::new(program);
    command.args(arguments).env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
    command.stdout(out.try_clone().map_err(failed)?).stderr(errors.try_clone().map_err(failed)?);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(RenderError::Missing(program)),
        spawned => spawned.map_err(failed)?,
    };
    let began = Instant::now();
    let is_too_large = |file: &File| file.metadata().is_ok_and(|metadata| metadata.len() > MAX_OUTPUT_BYTES);
    let error = loop {
        match child.try_wait() {
            _ if is_too_large(&out) || is_too_large(&errors) => break RenderError::TooLarge(program),
            Ok(Some(status)) if status.success() => return text_of(out).map_err(failed),
            Ok(Some(status)) => {
                let said = message(&text_of(errors).map_err(failed)?);
                return Err(RenderError::Failed(program, if said.is_empty() { status.to_string() } else { said }));
            }
            Ok(None) if began.elapsed() < limit => std::thread::sleep(POLL_INTERVAL),
            Ok(None) => break RenderError::TimedOut(program, limit.as_secs()),
            Err(error) => break failed(error),
        }
    };
    _ = child.kill();
    _ = child.wait();
    Err(error)
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Returns a program's error on one line, without the warnings before it.
fn message(printed: &str) -> String {
    let error = printed.find("Error: ").or_else(|| printed.find("error: ")).map_or(printed, |at| &printed[at + 7..]);
    let error = error.split("Use --debug flag").next().unwrap_or(error);
    // Kustomize quotes a whole patch, which can hold env values.
    let error = error.split_once("[patch: \"").map_or(error, |(before, _)| before);
    let line = redact::text(&error.split_whitespace().collect::<Vec<_>>().join(" "));
    words::shorten(line.trim_end_matches('.'), MAX_MESSAGE_CHARS) + if line.is_empty() { "" } else { "." }
}
