//! Simulates one container, a second at a time: its probe periods, thresholds, kills and back-off.

use std::collections::HashMap;

use health::{Container, Field, Probe, ProbeKind, Seconds, Time};
use serde_json::{Value, json};

use super::metrics::Runs;
use super::program::{Answer, Program};

const MAX_BACKOFF: Seconds = Seconds(60);

#[derive(Default)]
pub(crate) struct Played {
    /// When the container started, or `None` while it waits to be restarted.
    pub(crate) running_since: Option<Time>,
    restart_at: Time,
    restarts: u32,
    started: bool,
    pub(crate) ready: bool,
    last_exit: Option<Value>,
    probes: HashMap<ProbeKind, Streak>,
    pub(crate) log: String,
    pub(crate) previous_log: Option<String>,
}

#[derive(Default)]
struct Streak {
    runs: Runs,
    passing: bool,
    length: i64,
}

/// The type, reason and message of an event.
pub(crate) type Notice = (&'static str, &'static str, String);

impl Played {
    pub(crate) fn step(&mut self, container: &Container, program: &Program, now: Time) -> Vec<Notice> {
        let Some(since) = self.running_since else {
            if now >= self.restart_at {
                self.start(container, program, now);
            }
            return Vec::new();
        };
        let age = now - since;
        if program.crash_after.is_some_and(|lifetime| age >= lifetime) {
            self.exit(1, now);
            return Vec::new();
        }
        let mut notices = Vec::new();
        for kind in ProbeKind::ALL {
            let is_due = |probe: &&Probe| {
                age >= probe.delay && age.0 % probe.period.0 == 0 && (kind == ProbeKind::Startup) != self.started
            };
            if let Some(probe) = container.probe(kind).filter(is_due).filter(|_| self.running_since.is_some()) {
                let runs = &mut self.probes.entry(kind).or_default().runs;
                runs.seconds = program.seconds_to_pass(probe);
                let answer = program.answer(container, probe, age, runs.passed + runs.failed);
                notices.extend(self.judge(container, kind, probe, answer, now));
            }
        }
        self.ready |= self.started && container.probe(ProbeKind::Readiness).is_none();
        notices
    }

    fn judge(
        &mut self,
        container: &Container,
        kind: ProbeKind,
        probe: &Probe,
        answer: Answer,
        now: Time,
    ) -> Vec<Notice> {
        let unhealthy = |outcome: &str, output: &str| {
            ("Warning", "Unhealthy", format!("{} probe {outcome}: {output}", kind.title()))
        };
        let (passing, mut notices) = match &answer {
            Answer::Errored(output) => return vec![unhealthy("errored", output)],
            Answer::Failed(output) => (false, vec![unhealthy("failed", output)]),
            Answer::Passed => (true, Vec::new()),
        };
        let streak = self.probes.entry(kind).or_default();
        *(if passing { &mut streak.runs.passed } else { &mut streak.runs.failed }) += 1;
        streak.length = if streak.passing == passing { streak.length + 1 } else { 1 };
        streak.passing = passing;
        if streak.length < if passing { probe.successes } else { probe.failures } {
            return notices;
        }
        match (kind, passing) {
            (ProbeKind::Readiness, _) => self.ready = passing,
            (_, true) => self.started = true,
            (_, false) => {
                notices.push((
                    "Normal",
                    "Killing",
                    format!("Container {} failed {}, will be restarted", container.name, kind.field().label()),
                ));
                self.run_hook(container, Field::PreStop);
                self.exit(143, now);
            }
        }
        notices
    }

    fn start(&mut self, container: &Container, program: &Program, now: Time) {
        self.restarts += u32::from(self.last_exit.is_some());
        self.running_since = Some(now);
        self.started = container.probe(ProbeKind::Startup).is_none();
        self.probes.values_mut().for_each(|streak| streak.length = 0);
        self.log = program.log.iter().map(|line| format!("{line}\n")).collect();
        self.run_hook(container, Field::PostStart);
    }

    fn run_hook(&mut self, container: &Container, hook: Field) {
        if container.setting(hook).is_some() {
            self.log += &format!("(simulated) the {} ran\n", hook.label());
        }
    }

    fn exit(&mut self, code: i32, now: Time) {
        self.last_exit = Some(
            json!({"exitCode": code, "reason": "Error", "startedAt": self.running_since.take(), "finishedAt": now}),
        );
        self.previous_log = Some(self.log.clone());
        self.restart_at = now + Seconds(5 << self.restarts.min(4)).min(MAX_BACKOFF);
        (self.ready, self.started) = (false, false);
    }

    /// Returns the metrics of the container that `labels` name. A probe that has only errored has no series.
    pub(crate) fn probe_metrics(&self, labels: &str) -> String {
        let counted = self.probes.iter().filter(|(_, streak)| streak.runs.passed + streak.runs.failed > 0);
        counted.map(|(&kind, streak)| streak.runs.text(labels, kind)).collect()
    }

    pub(crate) fn status(&self, name: &str) -> Value {
        let state = match self.running_since {
            Some(since) => json!({"running": {"startedAt": since}}),
            None => {
                json!({"waiting": {"reason": if self.last_exit.is_some() { "CrashLoopBackOff" } else { "ContainerCreating" }}})
            }
        };
        json!({
            "name": name, "ready": self.ready, "started": self.started, "restartCount": self.restarts,
            "state": state, "lastState": {"terminated": self.last_exit},
        })
    }
}
