//! Presets fill the form with a common hook in one click.

use super::{Draft, Form};
use crate::{Field, Seconds};

/// This many seconds are enough for most proxies and load balancers to stop sending new requests.
const DRAIN_TIME: Seconds = Seconds(10);
/// The number of seconds that the program should have left to stop after the sleep.
const STOP_TIME: Seconds = Seconds(10);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Preset {
    Drain,
    LogLine,
}

impl Preset {
    pub fn offered(field: Field) -> &'static [Preset] {
        match field {
            Field::PreStop => &[Preset::Drain, Preset::LogLine],
            Field::PostStart => &[Preset::LogLine],
            _ => &[],
        }
    }

    /// Returns the value of the preset's button.
    pub const fn action(self) -> &'static str {
        match self {
            Preset::Drain => "preset-drain",
            Preset::LogLine => "preset-log-line",
        }
    }

    pub const fn label(self) -> &'static str {
        match self {
            Preset::Drain => "Sleep while traffic drains",
            Preset::LogLine => "Write a line to the log",
        }
    }

    pub(super) fn parse(action: &str, field: Field) -> Option<Preset> {
        Preset::offered(field).iter().copied().find(|preset| preset.action() == action)
    }

    /// Returns the grace period that the preset needs, if `grace` is too short. A sleep counts against it.
    pub(super) fn longer_grace(self, grace: Seconds) -> Option<Seconds> {
        (self == Preset::Drain && grace < DRAIN_TIME + STOP_TIME).then(|| grace.max(Seconds(1)) + DRAIN_TIME)
    }

    pub(super) fn fill(self, form: &Form, draft: &mut Draft) {
        match self {
            Preset::Drain => {
                if form.barred("sleep").is_some() {
                    draft.set("handler", "exec");
                    draft.arguments = vec!["sleep".to_owned(), DRAIN_TIME.0.to_string()];
                } else {
                    draft.set("handler", "sleep");
                    draft.set("seconds", DRAIN_TIME.0.to_string());
                }
            }
            // A hook's own output is discarded, so the script writes to the output of process 1, which is the
            // container's log.
            Preset::LogLine => {
                let script = format!("echo \"$(date) {} ran\" > /proc/1/fd/1", form.field.label());
                draft.set("handler", "exec");
                draft.arguments = vec!["/bin/sh".to_owned(), "-c".to_owned(), script];
            }
        }
    }
}
