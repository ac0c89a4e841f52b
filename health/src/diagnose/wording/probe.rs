//! Words for a failing probe: what it gets, and what that does to the container.

use super::{exit_line, restarts};
use crate::diagnose::facts::{Basis, Cpu, LifeEnd, Measure, ProbeFacts, Stage};
use crate::model::event::Signal;
use crate::model::symptom::Symptom;
use crate::text::words;
use crate::{Handler, Probe, ProbeKind, redact};

const PROGRAM_LIMIT: usize = 80;

impl ProbeFacts<'_> {
    /// Returns a title such as "Liveness probe gets HTTP 404".
    pub(crate) fn title(&self, predicate: &str) -> String {
        format!("{} probe {predicate}", self.kind.title())
    }

    pub(crate) fn restart_title(&self) -> String {
        self.title(&format!("restarts {} before it answers", words::code(self.case.name())))
    }

    /// Names the container in a title, if the pod has several.
    pub(crate) fn with_container(&self, title: String) -> String {
        let name = words::code(self.case.name());
        let is_clear = self.case.pod().template.containers.len() == 1 || title.contains(&name);
        if is_clear { title } else { format!("{title} in container {name}") }
    }

    pub(crate) fn action(&self) -> String {
        self.case.action(self.field())
    }

    pub(crate) fn port_name(&self) -> String {
        self.port.number.map_or_else(|| "its port".to_owned(), |number| format!("port {number}"))
    }

    pub(crate) fn symptom_title(&self) -> String {
        self.title(&self.symptom_words().0)
    }

    pub(crate) fn what_happens(&self) -> String {
        let happens = format!("{} {}.", self.case.the(self.field()), self.symptom_words().1);
        let proxy = self.proxy.map(|proxy| proxy.describe()).unwrap_or_default();
        words::sentences(&[&happens, &proxy])
    }

    /// Returns two predicates for the probe: a short one for a title, and a whole one.
    fn symptom_words(&self) -> (String, String) {
        let (action, port) = (self.action(), self.port_name());
        let said = self.event.and_then(|event| self.case.quote(event));
        let kubelet_says = said.as_ref().map(|said| format!(". The kubelet says {said}")).unwrap_or_default();
        let both = |words: String| (words.clone(), words);
        let titled = |title: &str, words: String| (title.to_owned(), words);
        if let Some(intermittence) = self.intermittence() {
            return titled("passes and fails in turn", self.how_often(intermittence.measure));
        }
        match self.symptom {
            Symptom::Refused if matches!(self.probe.handler, Handler::Grpc { .. }) => {
                both(format!("cannot connect to {port} with gRPC"))
            }
            Symptom::Refused => both(format!("is refused on {port}")),
            Symptom::Unreachable => both(format!("cannot reach {port}")),
            Symptom::Dropped => both(format!("is disconnected from {port} with no answer")),
            Symptom::Status(code) => (format!("gets HTTP {code}"), format!("gets HTTP {code} from {action}")),
            Symptom::CutBody(status) => {
                let answer = status.map_or("an answer".to_owned(), |code| format!("HTTP {code}"));
                (
                    format!("gets {answer} with a cut body"),
                    format!("gets {answer} from {action}, and its body is cut short"),
                )
            }
            Symptom::BadAnswer => {
                titled("gets a failing answer", format!("gets an answer to {action} that does not pass{kubelet_says}"))
            }
            Symptom::OtherProtocol => titled("gets no valid answer", format!("gets no valid answer to {action}")),
            Symptom::PlainAnswerToTls | Symptom::TlsAnswerToPlain | Symptom::Http2Answer => {
                titled("gets no valid answer", format!("fails on {action}"))
            }
            Symptom::WantsClientCertificate => both(format!("is rejected on {port}")),
            Symptom::Timeout => {
                titled("times out", format!("gets no result from {action} within {}", self.probe.timeout))
            }
            Symptom::NoConnection => {
                titled("times out", format!("gets no connection to {port} within {}", self.probe.timeout))
            }
            Symptom::CannotStart => {
                titled("cannot start its command", format!("cannot start {}", words::code(&self.program())))
            }
            Symptom::NonZeroExit => match said {
                Some(said) => titled("command fails", format!("runs a command that fails. The command prints {said}")),
                None => titled("command fails", format!("runs {action}, which fails with no output")),
            },
            Symptom::Unknown => {
                let how = match said {
                    _ if self.proxy.is_some() => "",
                    Some(_) => &kubelet_says,
                    None => ". No event says how it fails",
                };
                titled("fails, and the reason is not known", format!("fails on {action}{how}"))
            }
        }
    }

    /// Returns the first word of the probe's command.
    pub(crate) fn program(&self) -> String {
        let Handler::Exec { command } = &self.probe.handler else { return String::new() };
        redact::command(command).first().map(|program| words::shorten(program, PROGRAM_LIMIT)).unwrap_or_default()
    }

    fn how_often(&self, measure: Measure) -> String {
        let measured = match measure {
            Measure::Outages { count, within } => {
                format!("The pod became unready {count} times in {}", words::age(within))
            }
            Measure::Counted { failed, passed } => {
                let checks = u64::from(failed) + u64::from(passed);
                format!("It has failed {failed} of {checks} checks in the pod {}", words::code(&self.case.pod().name))
            }
            Measure::Reported { count, within } => {
                format!("It has failed at least {count} times in {}", words::age(within))
            }
        };
        let last = match self.intermittence().map(|intermittence| intermittence.symptom) {
            Some(Symptom::Timeout) => ". The last failure was a timeout".to_owned(),
            Some(Symptom::Status(code)) => format!(". The last failure was HTTP {code}"),
            _ => String::new(),
        };
        format!("passes and fails in turn. It checks {}. {measured}{last}", self.action())
    }

    /// Returns what was measured of the container's CPU and of its node.
    pub(crate) fn what_slows_it(&self) -> String {
        let limit = words::code(self.case.subject.container.cpu_limit.as_deref().unwrap_or_default());
        let cpu = match self.cpu {
            Cpu::Throttled(counts) | Cpu::HeavilyThrottled(counts) => {
                format!("Its CPU limit of {limit} throttled it in {} of {} periods.", counts.throttled, counts.periods)
            }
            Cpu::Unmeasured if self.intermittence().is_some() => format!("Its CPU limit of {limit} may throttle it."),
            Cpu::Irrelevant | Cpu::Unmeasured | Cpu::Unthrottled(_) => String::new(),
        };
        let node = self.slow_node().map(|(node, others)| {
            format!("Probes of {others} other workloads time out on node {} too.", words::code(node))
        });
        words::sentences(&[&cpu, &node.unwrap_or_default()])
    }

    /// Returns the sentences that say what the failure does to the container.
    pub(crate) fn effect(&self) -> String {
        let subject = self.case.subject;
        let is_ready = subject.status.is_some_and(|status| status.ready);
        let is_discarded = self.event.is_some_and(|event| matches!(event.signal, Signal::ProbeErrored(_)));
        let others_serve = self.case.pod().statuses.iter().any(|other| other.ready && other.running_since().is_some());
        let restarts = restarts(subject.status);
        let effect = match (self.stage, self.kind) {
            (Stage::Recovered(kill), _) => {
                let age = words::age(kill.latest - kill.life_began.unwrap_or(kill.latest));
                &format!("The probe made the kubelet kill the container once, after {age}. It works again.")
            }
            (Stage::Killing(kill), _) if kill.is_reported => {
                &words::sentences(&["The failing probe makes the kubelet kill the container.", &restarts])
            }
            (Stage::Killing(_), _) => {
                &words::sentences(&["The failing probe is probably why the container is killed.", &restarts])
            }
            (_, ProbeKind::Startup) if subject.container.sidecar => {
                "The containers after this sidecar cannot start until it passes."
            }
            (Stage::StartingUp, _) => "The probe has not passed yet, and the container may still be starting.",
            (_, ProbeKind::Liveness) if is_discarded => "Nothing would restart the container if it hung.",
            (_, ProbeKind::Liveness) => {
                let failures = words::count(self.probe.failures, "failure");
                &format!("The kubelet kills the container after {failures} in a row.")
            }
            (Stage::Intermittent(_), _) => "The pod gets no traffic while it is unready.",
            _ if is_ready => "The pod stays ready, but nothing checks it.",
            _ if others_serve => "The failing probe takes the whole pod out of service.",
            _ => "The pod is not ready.",
        };
        effect.to_owned()
    }

    /// Says that the report may be out of date, and how earlier lives ended if that was in another way.
    pub(crate) fn caveats(&self) -> String {
        let old_report = self.event.filter(|_| self.basis == Basis::EarlierLife).map(|event| {
            let time = event.last.time_of_day();
            format!("This report is from an earlier start, at {time} UTC. The probe may fail in another way now.")
        });
        let present = self.kill().map(|kill| LifeEnd::KilledBy(kill.by));
        words::sentences(&[&old_report.unwrap_or_default(), &self.case.earlier_ends_sentence(present, self.since)])
    }

    pub(crate) fn evidence_lines(&self) -> Vec<String> {
        let case = &self.case;
        let subject = case.subject;
        let mut lines = Vec::from_iter(self.event.map(|event| case.event_line(event)));
        if let Some(older) = subject.last_trouble(self.kind).filter(|_| self.event.is_none()) {
            lines.push(format!("From before the probe last passed: {}", case.event_line(older)));
        }
        if self.kill().is_some() {
            lines.extend(subject.last_event(Signal::Condemned(self.kind)).map(|event| case.event_line(event)));
            lines.extend(subject.status.and_then(|status| Some(exit_line(case.pod(), status, status.last_exit()?))));
        }
        lines.extend(case.counter_line(self.kind));
        let Probe { period, timeout, failures, .. } = self.probe;
        lines.push(format!(
            "The probe has a period of {period}, a timeout of {timeout} and a failure threshold of {failures}."
        ));
        if let Some(latency) = self.case.subject.latency(self.kind).filter(|_| self.symptom == Symptom::Timeout) {
            lines.push(format!("The checks that passed took {} ms on average.", latency.mean_micros.div_ceil(1_000)));
        }
        if let Cpu::Unthrottled(counts) = self.cpu {
            lines.push(format!(
                "The CPU limit throttled it in only {} of {} periods.",
                counts.throttled, counts.periods
            ));
        }
        lines.extend(subject.container.relay(self.field()).map(|relay| relay.describe()));
        lines
    }
}
