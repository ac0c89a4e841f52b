//! Plays two faults, one after the other, in one pod. A small kubelet probes it, restarts it and throttles its events.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::build::*;
use crate::ProbeKind::{self, Liveness, Readiness};
use crate::{Cause, Certainty, Diagnosis};

const THRESHOLD: u32 = 3;
/// A pod may send 25 events of each type at once, and then one every five minutes.
const BURST: i64 = 25;
const REFILL: i64 = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Refuses,
    NotFound,
    Hangs,
    Exits,
    RunsOutOfMemory,
}

impl Fault {
    const ALL: [Fault; 5] = [Fault::Refuses, Fault::NotFound, Fault::Hangs, Fault::Exits, Fault::RunsOutOfMemory];

    fn output(self) -> Option<&'static str> {
        match self {
            Fault::Refuses => Some(REFUSED),
            Fault::NotFound => Some(NOT_FOUND),
            Fault::Hangs => Some(r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#),
            Fault::Exits | Fault::RunsOutOfMemory => None,
        }
    }

    fn causes(self) -> &'static [Cause] {
        match self {
            Fault::Refuses => &[Cause::ConnectionRefused, Cause::KilledWhileStarting],
            Fault::NotFound => &[Cause::BadStatus],
            Fault::Hangs => &[Cause::ProbeTimeout],
            Fault::Exits => &[Cause::ProcessExited],
            Fault::RunsOutOfMemory => &[Cause::OutOfMemory],
        }
    }
}

/// The lengths count only the seconds in which the container runs.
#[derive(Clone, Debug)]
struct Plot {
    probes: Vec<ProbeKind>,
    period: i64,
    first: Fault,
    first_lasts: i64,
    calm_lasts: i64,
    second: Fault,
    exit_code_on_kill: i32,
    is_watched: bool,
    /// Whether a last check is refused in the second of an exit, and the first restart comes in that second too.
    has_ties: bool,
}

#[derive(Default)]
struct Repeats {
    count: u32,
    /// The count, first time and last time that the API server has.
    sent: Option<(u32, i64, i64)>,
}

struct Kubelet {
    plot: Plot,
    pod: TestPod,
    /// The events by reason and message.
    events: BTreeMap<(&'static str, String), Repeats>,
    /// The allowance of normal events and of warnings, in seconds of refill.
    allowance: [i64; 2],
    started: Option<i64>,
    restart_at: i64,
    restarts: u32,
    failures: [u32; 2],
    is_ready: bool,
    ran_for: i64,
    /// The time at which the second fault first ended a life or took the pod out of service.
    second_struck: Option<i64>,
}

impl Kubelet {
    fn new(plot: Plot) -> Self {
        let probe = with(get("/up", 8080), json!({"periodSeconds": plot.period}));
        let settings = plot.probes.iter().map(|kind| (kind.field().key().to_owned(), probe.clone()));
        let pod = pod(settings.collect()).patch(json!({"spec": {"terminationGracePeriodSeconds": 5}}));
        let mut kubelet = Self {
            plot,
            pod,
            events: BTreeMap::new(),
            allowance: [BURST * REFILL; 2],
            started: None,
            restart_at: 0,
            restarts: 0,
            failures: [0; 2],
            is_ready: false,
            ran_for: 0,
            second_struck: None,
        };
        kubelet.change(0, |pod| pod.pending("ContainerCreating"));
        kubelet
    }

    fn is_in_second(&self) -> bool {
        self.ran_for > self.plot.first_lasts + self.plot.calm_lasts
    }

    fn fault(&self) -> Option<Fault> {
        (self.ran_for <= self.plot.first_lasts)
            .then_some(self.plot.first)
            .or(self.is_in_second().then_some(self.plot.second))
    }

    fn change(&mut self, now: i64, change: impl FnOnce(TestPod) -> TestPod) {
        let old = self.pod.read();
        self.pod = change(self.pod.clone());
        let new = self.pod.read();
        if self.plot.is_watched {
            self.pod.memory.get_or_insert_default().observe(Some(&old), &new, at(now));
        }
    }

    fn emit(&mut self, now: i64, reason: &'static str, message: String) {
        let Repeats { count, sent } = self.events.entry((reason, message)).or_default();
        *count += 1;
        let allowance = &mut self.allowance[usize::from(["Unhealthy", "BackOff"].contains(&reason))];
        if *allowance >= REFILL {
            *allowance -= REFILL;
            *sent = Some((*count, sent.map_or(now, |(_, first, _)| first), now));
        }
    }

    fn set_ready(&mut self, now: i64, ready: bool) {
        if std::mem::replace(&mut self.is_ready, ready) != ready {
            self.change(now, |pod| pod.readiness(ready, now));
        }
    }

    fn step(&mut self, now: i64) {
        self.allowance = self.allowance.map(|left| (left + 1).min(BURST * REFILL));
        let Some(started) = self.started else { return self.start_if_due(now) };
        self.ran_for += 1;
        let age = now - started;
        if let Some(fault @ (Fault::Exits | Fault::RunsOutOfMemory)) = self.fault()
            && age >= 8
        {
            for kind in self.plot.probes.clone().into_iter().filter(|_| self.plot.has_ties).collect::<Vec<_>>() {
                self.emit(now, "Unhealthy", format!("{} probe failed: {REFUSED}", kind.title()));
            }
            return self.exit(now, started, if fault == Fault::Exits { (1, "Error") } else { (137, "OOMKilled") });
        }
        let is_due = age % self.plot.period == 1;
        for kind in self.plot.probes.clone().into_iter().filter(|_| is_due) {
            let output = self.fault().and_then(Fault::output);
            let failures = &mut self.failures[usize::from(kind == Liveness)];
            *failures = if output.is_some() { *failures + 1 } else { 0 };
            let gives_up = *failures >= THRESHOLD;
            if let Some(output) = output {
                self.emit(now, "Unhealthy", format!("{} probe failed: {output}", kind.title()));
            }
            if kind == Readiness && (gives_up || output.is_none()) {
                self.set_ready(now, !gives_up);
                if gives_up && self.is_in_second() && self.plot.probes == [Readiness] {
                    self.second_struck.get_or_insert(now);
                }
            } else if gives_up {
                self.emit(now, "Killing", "Container web failed liveness probe, will be restarted".to_owned());
                return self.exit(now, started, (self.plot.exit_code_on_kill, "Error"));
            }
        }
    }

    fn start_if_due(&mut self, now: i64) {
        if now < self.restart_at {
            return;
        }
        self.restarts += u32::from(now > 0);
        let restarts = self.restarts;
        (self.started, self.failures) = (Some(now), [0; 2]);
        self.change(now, |pod| {
            pod.running(now).status(json!({"restartCount": restarts})).patch(json!({"status": {"phase": "Running"}}))
        });
        ["Pulled", "Pulled", "Started"].into_iter().for_each(|reason| self.emit(now, reason, "web".to_owned()));
        self.set_ready(now, !self.plot.probes.contains(&Readiness));
    }

    fn exit(&mut self, now: i64, started: i64, (code, reason): (i32, &str)) {
        let restarts = self.restarts;
        let was_ready = std::mem::take(&mut self.is_ready);
        self.change(now, |pod| {
            let pod = if was_ready { pod.readiness(false, now) } else { pod };
            pod.exited(code, started, now, restarts).status(json!({"lastState": {"terminated": {"reason": reason}}}))
        });
        self.started = None;
        self.restart_at = now + if restarts == 0 { 1 } else { (5 << restarts.min(6)).min(300) };
        self.emit(now, "BackOff", "Back-off restarting failed container web".to_owned());
        if self.is_in_second() {
            self.second_struck.get_or_insert(now);
        }
        if restarts == 0 && self.plot.has_ties {
            self.restart_at = now;
            self.start_if_due(now);
        }
    }

    fn diagnoses(&self, now: i64) -> Vec<Diagnosis> {
        let sent = self.events.iter().filter_map(|((reason, message), Repeats { sent, .. })| {
            sent.and_then(|(count, first, last)| event(reason, message, count, first, last))
        });
        TestPod { events: sent.collect(), ..self.pod.clone() }.assess(now).diagnoses
    }
}

/// Returns the diagnoses at several times after the second fault has struck.
fn later_diagnoses(plot: &Plot) -> Vec<(i64, Diagnosis)> {
    let mut kubelet = Kubelet::new(plot.clone());
    let mut found = Vec::new();
    for now in 0.. {
        kubelet.step(now);
        match kubelet.second_struck.map(|struck| now - struck) {
            Some(900..) => break,
            Some(since) if since % 23 == 22 => {
                found.extend(kubelet.diagnoses(now).into_iter().map(|diagnosis| (now, diagnosis)))
            }
            _ => {}
        }
    }
    found
}

fn any_plot(calm: std::ops::Range<i64>) -> impl Strategy<Value = Plot> {
    let probes = select(vec![vec![Readiness], vec![Liveness], vec![Readiness, Liveness]]);
    let faults = (select(Fault::ALL.to_vec()), select(Fault::ALL.to_vec()))
        .prop_filter("two faults", |(first, second)| first != second);
    (probes, 3..8_i64, faults, 25..130_i64, calm, select(vec![0, 137, 143]), any::<(bool, bool)>()).prop_map(
        |(probes, period, (first, second), first_lasts, calm_lasts, exit_code_on_kill, (is_watched, has_ties))| Plot {
            probes,
            period,
            first,
            first_lasts,
            calm_lasts,
            second,
            exit_code_on_kill,
            is_watched,
            has_ties,
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

    /// The calm and a watch from the start are needed. Without them, nothing shows that the first fault has ended.
    #[test]
    fn an_earlier_fault_is_never_the_reason_for_a_later_one(plot in any_plot(45..200)) {
        let found = later_diagnoses(&Plot { is_watched: true, ..plot.clone() });
        prop_assert!(!found.is_empty());
        for (now, diagnosis) in found {
            // The first fault's exits have code 1. A kill that left no event is reported as an exit with its own code.
            let is_unexplained = diagnosis.cause == Cause::ProcessExited && diagnosis.certainty == Certainty::Possible;
            prop_assert!(!plot.first.causes().contains(&diagnosis.cause) || is_unexplained, "at {now}: {diagnosis:?}");
        }
    }

    #[test]
    fn a_later_exit_is_told_whatever_came_before(plot in any_plot(0..200), second in select(vec![Fault::Exits, Fault::RunsOutOfMemory])) {
        // An exit at the age of the earlier kills looks like one of them, unless their exit code was seen.
        let may_look_like_kill = second == Fault::Exits && !plot.is_watched;
        for (now, diagnosis) in later_diagnoses(&Plot { second, ..plot }) {
            let is_guess = may_look_like_kill && diagnosis.certainty == Certainty::Possible;
            prop_assert!(second.causes().contains(&diagnosis.cause) || is_guess, "at {now}: {diagnosis:?}");
        }
    }

    #[test]
    fn no_wrong_answer_is_confirmed(plot in any_plot(0..90)) {
        for (now, diagnosis) in later_diagnoses(&plot) {
            let is_right = plot.second.causes().contains(&diagnosis.cause);
            prop_assert!(is_right || diagnosis.certainty < Certainty::Confirmed, "at {now}: {diagnosis:?}");
        }
    }
}
