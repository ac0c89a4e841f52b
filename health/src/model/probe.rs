//! The typed view of a probe.

use serde_json::Value;

use crate::text::reader::{INT32_MAX, Reader};
use crate::{Field, Handler, Port, Problem, Seconds};

/// A probe with its effective values. Defaults are filled in as the API server fills them in.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Probe {
    pub handler: Handler,
    pub delay: Seconds,
    pub period: Seconds,
    pub timeout: Seconds,
    pub failures: i64,
    pub successes: i64,
    /// The probe's own grace period, which replaces the pod's when this probe kills the container.
    pub grace: Option<Seconds>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Timing {
    Delay,
    Period,
    Timeout,
    Failures,
    Successes,
}

impl Timing {
    pub const ALL: [Timing; 5] = [Timing::Delay, Timing::Period, Timing::Timeout, Timing::Failures, Timing::Successes];

    pub const fn key(self) -> &'static str {
        match self {
            Timing::Delay => "initialDelaySeconds",
            Timing::Period => "periodSeconds",
            Timing::Timeout => "timeoutSeconds",
            Timing::Failures => "failureThreshold",
            Timing::Successes => "successThreshold",
        }
    }

    pub const fn label(self) -> &'static str {
        match self {
            Timing::Delay => "Initial delay",
            Timing::Period => "Period",
            Timing::Timeout => "Timeout",
            Timing::Failures => "Failure threshold",
            Timing::Successes => "Success threshold",
        }
    }

    pub const fn default(self) -> i64 {
        match self {
            Timing::Delay => 0,
            Timing::Period => 10,
            Timing::Timeout | Timing::Successes => 1,
            Timing::Failures => 3,
        }
    }

    pub const fn is_seconds(self) -> bool {
        matches!(self, Timing::Delay | Timing::Period | Timing::Timeout)
    }
}

impl Probe {
    /// Reads a probe and never fails. A value that cannot be read takes its default and is listed as a problem.
    pub fn read(setting: &Value) -> (Probe, Vec<Problem>) {
        let mut reader = Reader::default();
        let handler = Handler::read(setting, &mut reader);
        let [delay, period, timeout, failures, successes] = Timing::ALL.map(|timing| {
            let number = reader.integer(timing.key(), &setting[timing.key()], 0..=INT32_MAX);
            number.filter(|&number| number != 0).unwrap_or(timing.default())
        });
        let grace = reader.integer(Field::Grace.key(), &setting[Field::Grace.key()], 1..=i64::MAX).map(Seconds);
        let [delay, period, timeout] = [delay, period, timeout].map(Seconds);
        (Probe { handler, delay, period, timeout, failures, successes, grace }, reader.problems)
    }

    /// Returns every key that a probe has besides its handler.
    pub(crate) fn number_keys() -> impl Iterator<Item = &'static str> {
        Timing::ALL.into_iter().map(Timing::key).chain([Field::Grace.key()])
    }

    pub fn timing(&self, timing: Timing) -> i64 {
        match timing {
            Timing::Delay => self.delay.0,
            Timing::Period => self.period.0,
            Timing::Timeout => self.timeout.0,
            Timing::Failures => self.failures,
            Timing::Successes => self.successes,
        }
    }

    /// Returns whether two probes differ only in their ports and in the headers that Knative adds.
    pub fn is_like(&self, other: &Probe) -> bool {
        let bare = |probe: &Probe| {
            let mut probe = probe.clone();
            match &mut probe.handler {
                Handler::Http(http) => {
                    http.port = Port::Missing;
                    http.headers.retain(|(name, _)| name != "K-Kubelet-Probe");
                }
                Handler::Tcp { port, .. } | Handler::Grpc { port, .. } => *port = Port::Missing,
                _ => {}
            }
            probe
        };
        bare(self) == bare(other)
    }

    /// Returns the longest time that `runs` checks in a row can take. A check that hangs delays the next one.
    pub fn longest_span(&self, runs: i64) -> Seconds {
        self.period.max(self.timeout) * runs + self.timeout
    }
}
