//! Simulates the program in a container, and its answers to probes.

use std::time::Duration;

use health::probe_check::{self, Call, Fault};
use health::redact::Unredacted;
use health::{Container, Handler, Probe, Seconds};
use serde::Deserialize;

use crate::cluster::{Attempt, Attempted};

const POD_ADDRESS: &str = "10.244.1.7";

/// A simulated program. It is read from the `behaviour` key of a demo manifest.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Program {
    /// The seconds until the program listens on its declared ports.
    start: Seconds,
    /// The ports that the program listens on, but that the container does not declare.
    listens: Vec<u16>,
    /// The HTTP paths that answer with 200.
    paths: Vec<String>,
    /// The commands that exist in the image, besides a shell.
    commands: Vec<String>,
    /// The seconds that each answer takes.
    latency: Seconds,
    /// One run in this many takes two seconds longer.
    hiccup_every: u64,
    /// The program exits with code 1 after this many seconds.
    pub(crate) crash_after: Option<Seconds>,
    /// The seconds that the program takes to exit after SIGTERM.
    pub(crate) stop: Seconds,
    outage: Option<Outage>,
    /// The seconds since the demo started.
    #[serde(skip)]
    pub(crate) elapsed: Seconds,
    /// The lines that the program logs when it starts.
    pub(crate) log: Vec<String>,
}

/// A time in which one path answers with 503, because a service that the program needs is down.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Outage {
    path: String,
    /// The seconds after the start of the demo.
    during: std::ops::Range<Seconds>,
}

pub(crate) enum Answer {
    Passed,
    Failed(String),
    Errored(String),
}

impl Program {
    pub(crate) fn seconds_to_pass(&self, probe: &Probe) -> f64 {
        let overhead = match probe.handler {
            Handler::Exec { .. } => 0.042,
            Handler::Tcp { .. } => 0.0004,
            _ => 0.003,
        };
        self.latency.as_f64() + overhead
    }

    /// Returns the program's answer to Try, `age` seconds after its start.
    pub(crate) fn attempt(&self, container: &Container, attempt: &Attempt<'_>, age: Seconds) -> Attempted {
        let took = self.latency.duration() + Duration::from_millis(4);
        let started = age >= self.start;
        let listens_on = |port: u16| {
            started && (self.listens.contains(&port) || container.ports.iter().any(|declared| declared.number == port))
        };
        let can_run = |name: &String| name.ends_with("sh") || self.commands.contains(name);
        let answer = match attempt.call {
            call if call.port().is_some_and(|port| !listens_on(port)) => probe_check::Answer::Fault(Fault::Refused),
            Call::Tcp { .. } => probe_check::Answer::Connected,
            Call::Http(request) if request.https => probe_check::Answer::Fault(Fault::NotTls),
            Call::Exec { command } if !command.first().is_some_and(can_run) => {
                probe_check::Answer::Fault(Fault::CannotStart("executable file not found in $PATH".to_owned()))
            }
            _ if took > attempt.max_wait => probe_check::Answer::Fault(Fault::TimedOut),
            Call::Http(request) => {
                let known = self.paths.iter().any(|path| path == request.path());
                let (status, body) = match () {
                    () if !known => (404, "404 page not found\n"),
                    () if request.target.ends_with("?verbose") => (200, "[+]ping ok\nhealthz check passed\n"),
                    () => (200, "ok\n"),
                };
                probe_check::Answer::Http { status, location: None, body: Unredacted::new(body.into()) }
            }
            Call::Grpc { .. } if !self.paths.is_empty() => {
                probe_check::Answer::Fault(Fault::Broken("it does not speak gRPC".to_owned()))
            }
            Call::Grpc { .. } => probe_check::Answer::Serving(1),
            Call::Exec { .. } if started => probe_check::Answer::Exited { code: 0, output: Unredacted::default() },
            Call::Exec { .. } => {
                probe_check::Answer::Exited { code: 1, output: Unredacted::new("no response\n".into()) }
            }
        };
        Attempted { answer: Unredacted::new(answer), took }
    }

    /// Returns the answer to a probe. `age` is the container's age in seconds, and `run` counts this probe's runs.
    pub(crate) fn answer(&self, container: &Container, probe: &Probe, age: Seconds, run: u64) -> Answer {
        if let Some(name) = container.unknown_port_name(probe) {
            return Answer::Errored(format!("strconv.Atoi: parsing \"{name}\": invalid syntax"));
        }
        let hiccup = self.hiccup_every > 0 && run % self.hiccup_every == self.hiccup_every - 1;
        let late = self.latency + Seconds(if hiccup { 2 } else { 0 }) > probe.timeout;
        let port = probe.handler.port().and_then(|port| container.resolve(port)).unwrap_or(0);
        let listening = age >= self.start
            && (self.listens.contains(&port) || container.ports.iter().any(|declared| declared.number == port));
        let refused = format!("dial tcp {POD_ADDRESS}:{port}: connect: connection refused");
        Answer::Failed(match &probe.handler {
            Handler::Http(http) => {
                let get =
                    format!("Get \"http{}://{POD_ADDRESS}:{port}{}\"", if http.https { "s" } else { "" }, http.path);
                match () {
                    () if !listening => format!("{get}: {refused}"),
                    () if http.https => format!("{get}: http: server gave HTTP response to HTTPS client"),
                    () if late => {
                        format!("{get}: context deadline exceeded (Client.Timeout exceeded while awaiting headers)")
                    }
                    () if !self.paths.iter().any(|path| http.path.split('?').next() == Some(path)) => {
                        "HTTP probe failed with statuscode: 404".to_owned()
                    }
                    () if self
                        .outage
                        .as_ref()
                        .is_some_and(|outage| outage.path == http.path && outage.during.contains(&self.elapsed)) =>
                    {
                        "HTTP probe failed with statuscode: 503".to_owned()
                    }
                    () => return Answer::Passed,
                }
            }
            Handler::Tcp { .. } if !listening => refused,
            Handler::Grpc { .. } if !listening => format!(
                "timeout: failed to connect service \"{POD_ADDRESS}:{port}\" within {}s: context deadline exceeded",
                probe.timeout.0
            ),
            Handler::Exec { command } => {
                let name = command.first().map_or("", String::as_str);
                match () {
                    () if !name.ends_with("sh") && !self.commands.iter().any(|known| known == name) => {
                        return Answer::Errored(format!(
                            "OCI runtime exec failed: exec: \"{name}\": executable file not found in $PATH"
                        ));
                    }
                    () if late => format!("command timed out after {}s", probe.timeout.0),
                    () if age < self.start => "no response".to_owned(),
                    () => return Answer::Passed,
                }
            }
            _ => return Answer::Passed,
        })
    }
}
