//! The checks of an investigation, as facts. They say what was sent and what came back, and draw no conclusion.

use serde::Serialize;

use super::ObservedContainer;
use crate::clues::Fault;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::{Evidence, Field, ProbeKind, Seconds, Time};

/// The checks that were made for one failing probe.
#[derive(Clone, Debug, PartialEq)]
pub struct ProbeInvestigation {
    pub origin: Origin,
    pub(crate) container: String,
    pub(crate) kind: ProbeKind,
    /// How the probe failed for the kubelet at that time.
    pub(crate) reported: Symptom,
    pub(crate) was_outdated: bool,
    pub(crate) checks: Vec<Check>,
}

/// Where and when an investigation was made, and who asked for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = InvestigationOrigin))]
pub struct Origin {
    pub pod: String,
    pub at: Time,
    /// It is `null` if the user is not known, or if the caller may not list Events.
    pub user: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// The probe that the request was made from.
    pub(crate) field: Field,
    pub(crate) asked: Asked,
    pub(crate) reply: Seen,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Asked {
    /// The probe as it is saved, in the way that best shows what the kubelet gets.
    Saved,
    /// This is noted if nothing answered there.
    OnPodAddress,
    /// This is noted in place of `Saved` if only the loopback address answers.
    OnLoopback,
    /// A port that only the log, the arguments or the env name is noted only if it answers.
    OnOtherPort(u16),
    /// This is noted if such a port answers only on the loopback address.
    OnOtherLoopbackPort(u16),
    WithTimeout(Seconds),
    /// With these changes the server understands the check, and reports a fault.
    Elsewhere(Vec<Amendment>),
    /// With these changes the probe passes on a real health check, and hides no fault.
    Corrected(Amended),
    /// With these changes the probe passes, while its own check reports a fault.
    Independent(Amended),
    /// A check that has passed, to see whether the server still runs.
    Control,
    /// A connection to a port that gets the traffic of a Service. It is noted only if it shows whether the port is open.
    ServicePort {
        port: u16,
        on_loopback: bool,
    },
}

/// Whether a port that gets the traffic of a Service is open. `None` means that it is not known.
pub(crate) struct ServicePortCheck<'a> {
    pub(crate) origin: &'a Origin,
    /// On the pod's own address.
    pub(crate) outside: Option<bool>,
    /// On its loopback address.
    pub(crate) inside: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Amended {
    pub(crate) amendments: Vec<Amendment>,
    /// Whether it passed exactly as the kubelet would send it.
    pub(crate) is_verified: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Seen {
    /// This is `None` if the check passed.
    pub(crate) symptom: Option<Symptom>,
    pub(crate) is_redirected: bool,
    pub(crate) took_ms: u32,
    /// The parts that the body names as down. They are shown only to those who may see the body.
    pub(crate) parts_down: Vec<String>,
    /// The error in the body of a failing answer. It is shown to the same callers.
    pub(crate) error: Option<Box<Fault>>,
}

/// A changed probe that has passed.
pub(crate) struct Passed<'a> {
    pub(crate) field: Field,
    pub(crate) amendments: &'a [Amendment],
    pub(crate) is_verified: bool,
    pub(crate) took_ms: u32,
}

/// The checks of an investigation, as they bear on one probe.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checks<'a> {
    all: &'a [Check],
    field: Option<Field>,
    has_only_saved: bool,
}

impl Seen {
    /// Returns whether nothing is known to listen on the port.
    pub(crate) fn is_silent(&self) -> bool {
        !self.is_redirected && matches!(self.symptom, Some(Symptom::Refused | Symptom::Timeout | Symptom::Unknown))
    }
}

impl Check {
    fn passed<'a>(&'a self, amended: &'a Amended) -> Passed<'a> {
        let Amended { amendments, is_verified } = amended;
        Passed { field: self.field, amendments, is_verified: *is_verified, took_ms: self.reply.took_ms }
    }
}

impl<'a> Checks<'a> {
    pub(crate) fn new(all: &'a [Check], field: Field) -> Self {
        Self { all, field: Some(field), has_only_saved: false }
    }

    pub(crate) fn only_saved(self) -> Self {
        Self { has_only_saved: true, ..self }
    }

    fn of_all_probes(self) -> impl DoubleEndedIterator<Item = &'a Check> {
        self.all.iter().filter(move |check| !self.has_only_saved || check.asked == Asked::Saved)
    }

    fn own(self) -> impl DoubleEndedIterator<Item = &'a Check> {
        self.of_all_probes().filter(move |check| Some(check.field) == self.field)
    }

    fn reply_to(self, asked: &Asked) -> Option<&'a Seen> {
        self.own().rfind(|check| check.asked == *asked).map(|check| &check.reply)
    }

    pub(crate) fn saved(self) -> Option<&'a Seen> {
        self.reply_to(&Asked::Saved)
    }

    pub(crate) fn on_pod_address(self) -> Option<&'a Seen> {
        self.reply_to(&Asked::OnPodAddress)
    }

    pub(crate) fn is_refused_on_pod_address(self) -> bool {
        self.on_pod_address().is_some_and(|reply| reply.symptom == Some(Symptom::Refused))
    }

    pub(crate) fn answers_only_on_loopback(self) -> bool {
        self.reply_to(&Asked::OnLoopback).is_some()
    }

    fn other_ports(self) -> impl Iterator<Item = (u16, &'a Seen)> {
        self.own().filter_map(|check| match check.asked {
            Asked::OnOtherPort(port) => Some((port, &check.reply)),
            _ => None,
        })
    }

    /// Returns another port that answers on the loopback address alone.
    pub(crate) fn other_loopback_port(self) -> Option<u16> {
        self.own().find_map(|check| match check.asked {
            Asked::OnOtherLoopbackPort(port) => Some(port),
            _ => None,
        })
    }

    pub(crate) fn open_ports(self) -> impl Iterator<Item = u16> {
        self.other_ports().filter(|(_, reply)| !reply.is_silent()).map(|(port, _)| port)
    }

    pub(crate) fn closed_ports(self) -> impl Iterator<Item = u16> {
        self.other_ports().filter(|(_, reply)| reply.is_silent()).map(|(port, _)| port)
    }

    /// Returns the longer timeout that ran out too.
    pub(crate) fn longest_wait_in_vain(self) -> Option<Seconds> {
        self.own().find_map(|check| match check.asked {
            Asked::WithTimeout(seconds) => Some(seconds),
            _ => None,
        })
    }

    pub(crate) fn fault_elsewhere(self) -> Option<(&'a [Amendment], &'a Seen)> {
        self.own().find_map(|check| match &check.asked {
            Asked::Elsewhere(amendments) => Some((amendments.as_slice(), &check.reply)),
            _ => None,
        })
    }

    /// Returns the corrections of all probes of the container. Fixing only one would leave the pod down.
    pub(crate) fn corrections(self) -> Vec<Passed<'a>> {
        let corrected = self.of_all_probes().filter_map(|check| match &check.asked {
            Asked::Corrected(amended) => Some(check.passed(amended)),
            _ => None,
        });
        corrected.collect()
    }

    pub(crate) fn correction(self) -> Option<Passed<'a>> {
        self.corrections().into_iter().find(|passed| Some(passed.field) == self.field)
    }

    /// The first change of a correction fixes the mistake. Any others follow from it.
    pub(crate) fn first_amendment(self) -> Option<&'a Amendment> {
        self.correction()?.amendments.first()
    }

    pub(crate) fn independent(self) -> Vec<Passed<'a>> {
        let independent = self.of_all_probes().filter_map(|check| match &check.asked {
            Asked::Independent(amended) => Some(check.passed(amended)),
            _ => None,
        });
        independent.collect()
    }

    /// Returns the probes whose checks fail, and for which no change has passed.
    pub(crate) fn still_failing(self) -> Vec<Field> {
        let fails = |field: &Field| {
            let of_field = Checks { field: Some(*field), ..self };
            of_field.saved().is_some_and(|reply| reply.symptom.is_some()) && of_field.correction().is_none()
        };
        ProbeKind::ALL.into_iter().map(ProbeKind::field).filter(fails).collect()
    }

    /// Returns whether the server stopped during the checks. Nothing is then known of the probes that still fail.
    pub(crate) fn is_cut_short(self) -> bool {
        self.of_all_probes().any(|check| check.asked == Asked::Control && check.reply.is_silent())
    }
}

impl<'a> Evidence<'a> {
    /// Returns the investigations that have checked this probe on the same template, the one of its own pod first.
    pub(crate) fn checks_of(
        &self,
        subject: ObservedContainer<'_>,
        kind: ProbeKind,
    ) -> Vec<(&'a ProbeInvestigation, Checks<'a>)> {
        let handler = |kind| subject.container.probe(kind).map(|probe| &probe.handler);
        let of_probe = |kept: &'a ProbeInvestigation| {
            if kept.container != subject.container.name || kept.was_outdated != subject.observed.outdated {
                return None;
            }
            let is_same_check = handler(kept.kind) == handler(kind);
            let checks = Checks::new(&kept.checks, if is_same_check { kept.kind.field() } else { kind.field() });
            checks.own().next().map(|_| (kept, checks))
        };
        let mut found: Vec<_> = self.investigations.iter().rev().copied().filter_map(of_probe).collect();
        found.sort_by_key(|(kept, _)| (kept.origin.pod != subject.observed.pod.name, kept.kind != kind));
        found
    }

    /// Returns the last test of a port that gets the traffic of a Service.
    pub(crate) fn check_of_service_port(&self, port: u16) -> Option<ServicePortCheck<'a>> {
        self.investigations.iter().rev().find_map(|kept| {
            let is_open = |on_loopback| {
                let reply =
                    Checks::new(&kept.checks, Field::Service).reply_to(&Asked::ServicePort { port, on_loopback });
                reply.map(|reply| reply.symptom.is_none())
            };
            let (outside, inside) = (is_open(false), is_open(true));
            outside.or(inside).map(|_| ServicePortCheck { origin: &kept.origin, outside, inside })
        })
    }

    pub fn shown(&self, origin: &Origin) -> Origin {
        Origin { user: origin.user.clone().filter(|_| self.may_name_users), ..origin.clone() }
    }
}
