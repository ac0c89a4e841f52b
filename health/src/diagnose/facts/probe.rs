//! The facts about one failing probe: how it fails, what that does to the container, and how well that is known.

use super::port::PortFacts;
use super::{Case, Cpu, Intermittence, Output};
use crate::model::event::Signal;
use crate::model::output::Complaint;
use crate::model::proxy::{self, Interference};
use crate::model::symptom::Symptom;
use crate::record::checks::{Checks, ProbeInvestigation};
use crate::record::{Kill, Spell};
use crate::rules::same_check;
use crate::{Event, Field, Handler, Probe, ProbeKind, Seconds, Time, timing};

/// An event may take this long to arrive.
const EVENT_LAG: Seconds = Seconds(5);
/// The time that a fix allows for a start. The real time is unknown because the start never finishes, and a large
/// budget does not slow down a quick start.
pub(crate) const START_BUDGET: Seconds = Seconds(300);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Stage {
    /// The probe has failed for a while, but the container may still finish starting.
    StartingUp,
    Failing,
    Intermittent(Intermittence),
    /// The probe is stopping the container, or it ended the last life and may do so again.
    Killing(Kill),
    /// The probe ended the first life once, and the container works again.
    Recovered(Kill),
}

/// How directly the symptom is known. No explanation is surer than that.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Basis {
    Current,
    /// The report is old, or comes through a proxy, or the kill is only inferred.
    Indirect,
    /// The only report is from an earlier life.
    EarlierLife,
}

pub(crate) struct ProbeFacts<'a> {
    pub(crate) case: Case<'a>,
    pub(crate) kind: ProbeKind,
    pub(crate) probe: &'a Probe,
    pub(crate) stage: Stage,
    /// How the probe fails, from the kubelet's event or from a later check. It is unknown for an intermittent failure,
    /// which no single check explains.
    pub(crate) symptom: Symptom,
    pub(crate) basis: Basis,
    /// The event that says how the probe fails. It is never from before the probe's last known pass.
    pub(crate) event: Option<&'a Event>,
    /// How the first check after the last pass failed.
    pub(crate) first_symptom: Symptom,
    pub(crate) proxy: Option<Interference>,
    pub(crate) since: Time,
    /// Whether the probe is known to have passed in this pod, which rules out a wrong port, path or address.
    pub(crate) has_passed: bool,
    /// Whether the probe kills a life in which, as far as is known, it has not passed.
    pub(crate) kills_before_first_pass: bool,
    pub(crate) port: PortFacts<'a>,
    pub(crate) investigation: Option<&'a ProbeInvestigation>,
    /// These are empty until an investigation has run.
    pub(crate) checks: Checks<'a>,
    /// The number of pods in which the probe fails alike.
    pub(crate) pods: u32,
    pub(super) is_on_one_node: bool,
    /// These two are empty until [`Self::take_in_output`] is called.
    pub(crate) output: Output<'a>,
    pub(crate) cpu: Cpu,
}

impl Stage {
    fn kill(self) -> Option<Kill> {
        match self {
            Stage::Killing(kill) | Stage::Recovered(kill) => Some(kill),
            Stage::StartingUp | Stage::Failing | Stage::Intermittent(_) => None,
        }
    }
}

impl<'a> ProbeFacts<'a> {
    pub(crate) fn new(case: Case<'a>, kind: ProbeKind, stage: Stage) -> Option<Self> {
        let subject = case.subject;
        let probe = subject.container.probe(kind)?;
        let kill = stage.kill();
        let spell = subject.spell(kind, probe, kill);
        let symptom_of = |event: Option<&Event>| event.map_or(Symptom::Unknown, |it| Symptom::of(&probe.handler, it));
        let is_intermittent = matches!(stage, Stage::Intermittent(_));
        let event = if is_intermittent { subject.last_trouble(kind) } else { spell.telling_event() };
        let reported = if is_intermittent { Symptom::Unknown } else { symptom_of(event) };
        let (symptom, proxy) = proxy::see_through(&case.pod().template, subject.container, kind, reported);
        let has_counted_pass = subject.tally(kind).is_some_and(|tally| tally.counts().passed > 0);
        let mut facts = ProbeFacts {
            case,
            kind,
            probe,
            stage,
            symptom,
            basis: Basis::Current,
            event,
            first_symptom: symptom_of(spell.events.iter().copied().min_by_key(|event| event.first)),
            proxy,
            since: case.pod().created,
            has_passed: spell.passed_at.is_some() || has_counted_pass || is_intermittent,
            kills_before_first_pass: false,
            port: PortFacts::default(),
            investigation: None,
            checks: Checks::default(),
            pods: 1,
            is_on_one_node: true,
            output: Output::default(),
            cpu: Cpu::default(),
        };
        facts.kills_before_first_pass = kill.is_some_and(|kill| facts.is_before_first_pass(kill, &spell));
        if facts.kills_before_first_pass && matches!(proxy, Some(Interference::MayHaveAnswered { .. })) {
            // Nothing listens early in a life, so the status is most likely the proxy's own.
            facts.symptom = Symptom::Unknown;
        }
        facts.since = facts.earliest_failure(&spell);
        facts.basis = facts.basis_of_event();
        facts.port = PortFacts::of(&facts);
        facts.take_in_checks(spell.passed_at);
        Some(facts)
    }

    pub(crate) fn field(&self) -> Field {
        self.kind.field()
    }

    pub(crate) fn kill(&self) -> Option<Kill> {
        self.stage.kill()
    }

    pub(crate) fn intermittence(&self) -> Option<Intermittence> {
        match self.stage {
            Stage::Intermittent(intermittence) => Some(intermittence),
            _ => None,
        }
    }

    /// Returns a value that is equal for the pods in which this probe fails in the same way.
    pub(crate) fn likeness(&self) -> (bool, &'a str, ProbeKind, Symptom, [bool; 4]) {
        let course =
            [self.kill().is_some(), self.kills_before_first_pass, self.has_passed, self.intermittence().is_some()];
        (self.case.subject.observed.outdated, self.case.name(), self.kind, self.symptom, course)
    }

    pub(crate) fn count_in(&mut self, alike: &ProbeFacts<'_>) {
        self.pods = self.pods.saturating_add(1);
        self.since = self.since.min(alike.since);
        self.is_on_one_node &= self.case.pod().node == alike.case.pod().node;
    }

    /// Returns whether the probe kills a container that has never been seen to finish its start.
    pub(crate) fn may_start_slowly(&self) -> bool {
        self.kills_before_first_pass && !self.has_passed && !self.has_passed_startup()
    }

    /// The kubelet checks liveness only after the startup probe has passed.
    pub(crate) fn has_passed_startup(&self) -> bool {
        self.kind == ProbeKind::Startup
            && self.case.subject.last_event(Signal::ProbeFailed(ProbeKind::Liveness)).is_some()
    }

    /// Returns whether a check has shown that the server works, and that the probe cannot reach it as it is.
    pub(crate) fn is_shown_at_fault(&self) -> bool {
        self.checks.correction().is_some() || self.checks.answers_only_on_loopback()
    }

    pub(crate) fn has_had_more_time(&self) -> bool {
        timing::kill_window(self.probe).least >= START_BUDGET
            || self.case.was_raised(self.kind, self.probe, |tolerance| tolerance.start_seconds)
    }

    /// Returns whether the probe of `kind` makes the same check as this one.
    pub(crate) fn is_shared_with(&self, kind: ProbeKind) -> bool {
        let container = self.case.subject.container;
        container.probe(kind).is_some_and(|other| same_check(container, &other.handler, &self.probe.handler))
    }

    /// Returns the probes that restart the container when this check fails.
    pub(crate) fn fields_that_restart(&self) -> Vec<Field> {
        let others = ProbeKind::ALL.into_iter().filter(|kind| *kind != self.kind && self.is_shared_with(*kind));
        [self.kind].into_iter().chain(others).filter(|kind| kind.kills()).map(ProbeKind::field).collect()
    }

    /// Returns the failing probe, and then the others that use its port in the same way.
    pub(crate) fn fields_on_same_port(&self) -> Vec<Field> {
        let is_alike =
            |other: &Handler| other.key() == self.probe.handler.key() && self.case.port_of(other) == self.port.number;
        self.case.with_siblings(self.kind, is_alike)
    }

    /// Returns the failing HTTP probe, and then the others that use the same scheme on its port.
    pub(crate) fn fields_with_same_scheme(&self) -> Vec<Field> {
        let uses_tls = |handler: &Handler| matches!(handler, Handler::Http(http) if http.https);
        let mut fields = self.fields_on_same_port();
        let container = self.case.subject.container;
        fields.retain(|field| {
            container.in_force(*field).is_some_and(|it| uses_tls(it.handler()) == uses_tls(&self.probe.handler))
        });
        fields
    }

    /// Returns the error that the probe's command has printed, where its meaning is plain.
    pub(crate) fn complaint(&self) -> Option<Complaint> {
        self.event.filter(|_| self.symptom == Symptom::NonZeroExit)?.text.classify(Complaint::read)
    }

    /// Returns whether this liveness probe can have killed a restarted container before its startup probe first ran.
    ///
    /// On kubelets 1.35 to 1.37, such a container counts as started for up to one period of the startup probe.
    /// See <https://github.com/kubernetes/kubernetes/issues/141155>.
    pub(crate) fn may_precede_startup_probe(&self) -> bool {
        let subject = self.case.subject;
        let Some((kill, status)) = self.kill().zip(subject.status) else { return false };
        let is_late = |startup: &Probe| startup.period > timing::kill_window(self.probe).least;
        let has_new_life = status.running_since().is_some_and(|since| Some(since) != kill.life_began);
        let followed_restart = status.restarts > u32::from(has_new_life);
        kill.by == ProbeKind::Liveness
            && followed_restart
            && subject.container.probe(ProbeKind::Startup).is_some_and(is_late)
    }

    fn is_before_first_pass(&self, kill: Kill, spell: &Spell<'_>) -> bool {
        if self.kind == ProbeKind::Startup {
            return true;
        }
        let subject = self.case.subject;
        let is_guarded = subject.container.probe(ProbeKind::Startup).is_some() && !self.may_precede_startup_probe();
        if is_guarded || !kill.is_in_first_window {
            return false;
        }
        let began = kill.life_began.unwrap_or(self.case.pod().created);
        let is_first_life = subject.status.is_some_and(|status| status.restarts == 0);
        if spell.passed_at.is_some_and(|at| is_first_life || at >= began) {
            return false;
        }
        let Some(readiness) = subject.container.probe(ProbeKind::Readiness) else { return true };
        // A process that ignores the stop signal can become ready while it is being killed, on the port that was refused.
        let is_same_port = self.case.port_of(&readiness.handler) == self.case.port_of(&self.probe.handler);
        let readiness_tells = self.symptom != Symptom::Refused || !is_same_port;
        let was_ready = subject.status.is_some_and(|status| status.ready)
            || self.case.pod().ready_changed.is_some_and(|at| at > began + Seconds(1));
        !(readiness_tells && was_ready)
    }

    fn basis_of_event(&self) -> Basis {
        let subject = self.case.subject;
        let is_inferred = self.kill().is_some_and(|kill| !kill.is_reported);
        let is_relayed = subject.container.relay(self.field()).is_some();
        let best = if is_inferred || is_relayed { Basis::Indirect } else { Basis::Current };
        let Some(event) = self.event.filter(|_| self.intermittence().is_none()) else { return best };
        let (is_latest, life_began) = match self.kill() {
            Some(kill) => (event.last + self.probe.longest_span(1) + EVENT_LAG >= kill.latest, kill.life_began),
            None => {
                let next_is_due = event.last + self.probe.longest_span(2) + EVENT_LAG;
                (self.case.clock.is_before(next_is_due), subject.status.and_then(|status| status.running_since()))
            }
        };
        // While events are throttled, a later check may have failed in another way.
        if is_latest && !subject.is_throttled() {
            best
        } else if life_began.is_some_and(|began| event.last >= began) {
            Basis::Indirect
        } else {
            Basis::EarlierLife
        }
    }

    /// Adds the checks of the last investigation, if they are about this failure.
    fn take_in_checks(&mut self, passed_at: Option<Time>) {
        let reported = self.symptom;
        let is_intermittent = self.intermittence().is_some();
        let is_own_pod = |kept: &ProbeInvestigation| kept.origin.pod == self.case.pod().name;
        // A check can hold a server's only worker, and the kubelet's probe then times out behind it.
        let may_have_waited = |kept: &ProbeInvestigation| {
            reported == Symptom::Timeout && self.event.is_some_and(|event| event.last <= kept.origin.at)
        };
        let is_same_failure = |(kept, checks): &(&ProbeInvestigation, Checks<'_>)| {
            let is_checked_alike = checks.saved().is_some_and(|reply| reply.symptom == Some(reported));
            let is_no_news = is_own_pod(kept) && (reported == Symptom::Unknown || may_have_waited(kept));
            let is_alike = reported == kept.reported || is_checked_alike || is_no_news;
            is_intermittent || (is_alike && passed_at.is_none_or(|at| at <= kept.origin.at))
        };
        let all = self.case.evidence.checks_of(self.case.subject, self.kind);
        let Some((investigation, checks)) = all.into_iter().find(is_same_failure) else { return };
        // Nothing shows that two pods with no event fail in the same way.
        let is_assumed = reported == Symptom::Unknown && !is_own_pod(investigation);
        self.investigation = Some(investigation);
        self.checks = if is_intermittent { checks.only_saved() } else { checks };
        let checked = checks.saved().and_then(|reply| reply.symptom).filter(|_| !is_intermittent);
        match checked.filter(|checked| self.is_overruled_by(*checked)) {
            Some(checked) => {
                // The kubelet got an answer on this port. If it is closed now, the server may only be starting.
                let has_closed = checked == Symptom::Refused && reported.is_answer();
                // A server may listen only on the pod's own address.
                let is_closed_only_inside =
                    checked == Symptom::Refused && reported != checked && !checks.is_refused_on_pod_address();
                self.basis =
                    if has_closed || is_closed_only_inside || is_assumed { Basis::Indirect } else { Basis::Current };
                (self.symptom, self.proxy) = (checked, None);
            }
            None if self.checks.answers_only_on_loopback() || self.checks.correction().is_some() => {
                self.basis = if is_assumed { Basis::Indirect } else { Basis::Current };
            }
            None => {}
        }
    }

    /// Returns whether a check that failed in this way tells more than the kubelet's event.
    fn is_overruled_by(&self, checked: Symptom) -> bool {
        let reported = self.symptom;
        match checked {
            Symptom::Unknown => false,
            // Each new life begins with a closed port, so that says less than what the kubelet got later in a life.
            Symptom::Refused => reported.is_silence() || (reported.is_answer() && self.kill().is_none()),
            Symptom::OtherProtocol => !self.has_passed && !reported.names_protocol(),
            _ => true,
        }
    }
}
