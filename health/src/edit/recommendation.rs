//! Proposes one coherent set of settings for a workload, with a reason for each change.
//!
//! It takes one small step at a time on a copy of the settings, until no step is left. A step depends only on the
//! settings and the measurements, so a second recommendation is empty.

mod data_store;
mod endpoints;
mod new_probes;
mod steps;
mod unchecked;

use serde::Serialize;

pub use self::endpoints::Endpoints;
use crate::diagnose::Fix;
use crate::model::handler::TCP_CAVEAT;
use crate::record::memory::Latency;
use crate::rules::serving::Serving;
use crate::rules::{self, Finding, RuleInput, UnownedPort, fix, same_check};
use crate::{Assessment, Change, Diagnosis, Evidence, Field, Handler, Probe, ProbeKind, ProbeState};

/// No workload needs this many steps for each container. The limit only guards against two fixes that undo each other.
const MAX_STEPS_PER_CONTAINER: usize = 24;
const MAX_STEPS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Recommendation {
    /// The changes, as the edits route takes them. If there are none and `notes` is empty, the settings are sound.
    pub changes: Vec<Change>,
    /// Each change has at least one reason.
    pub reasons: Vec<Reason>,
    /// What the changes do not solve, and what could not be checked.
    pub notes: Vec<String>,
    /// The ports of a Service whose container is not known. Name it with `portOwner`. The key is left out if there are
    /// none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unowned_ports: Vec<UnownedPort>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Reason {
    pub container: Option<String>,
    pub field: Field,
    /// Whole sentences that hold no credential. Names stand between backticks.
    pub text: String,
    pub basis: Basis,
    /// Whether the probe's check has passed on a live pod. It is `null` unless this reason is for a new check.
    pub verified: Option<bool>,
}

/// Where the numbers of a change come from.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// They follow from what was seen on the workload's pods.
    Measured,
    /// Nothing was measured. They are defaults, or follow from the other settings.
    Default,
}

/// What is known of a workload besides its settings.
#[derive(Clone, Debug, Default)]
pub struct Measurements {
    /// The diagnoses of its present problems. An investigation makes their fixes surer.
    pub diagnoses: Vec<Diagnosis>,
    /// What a live pod answered on the ports of [`Endpoints::wanted`].
    pub endpoints: Vec<Endpoints>,
    /// Whether a pod of the current template is ready.
    pub has_ready_pod: bool,
    /// The slowest mean time of each probe's passes, by container.
    pub latencies: Vec<(String, ProbeKind, Latency)>,
    /// The checks that pass for the kubelet now, by container.
    pub passing: Vec<(String, Handler)>,
}

/// Some changes that belong together, and their reason.
struct Step {
    changes: Vec<Change>,
    text: String,
    basis: Basis,
}

impl Measurements {
    pub fn of(evidence: &Evidence<'_>, assessment: &Assessment) -> Measurements {
        let mut found = Measurements { diagnoses: assessment.diagnoses.clone(), ..Measurements::default() };
        for (observed, assessed) in evidence.pods().iter().zip(&assessment.pods).filter(|(pod, _)| !pod.outdated) {
            found.has_ready_pod |= observed.pod.is_serving();
            for (container, statuses) in observed.pod.template.containers.iter().zip(&assessed.probes) {
                for (kind, status) in statuses.iter() {
                    found.latencies.extend(status.latency.map(|latency| (container.name.clone(), kind, latency)));
                    let passed = container.probe(kind).filter(|_| status.state == ProbeState::Passing);
                    let passed = passed.map(|probe| (container.name.clone(), probe.handler.clone()));
                    found.passing.extend(passed.filter(|passed| !found.passing.contains(passed)));
                }
            }
        }
        found.latencies.sort_by(|a, b| (&a.0, a.1, b.2.mean_micros).cmp(&(&b.0, b.1, a.2.mean_micros)));
        found.latencies.dedup_by(|later, first| (&later.0, later.1) == (&first.0, first.1));
        found
    }

    fn has_passed(&self, subject: &RuleInput, change: &Change, check: &Handler) -> bool {
        let Some(container) = change.container.as_deref().and_then(|name| subject.template.container(name)) else {
            return false;
        };
        let verified = self.diagnoses.iter().filter_map(|found| found.fix.as_ref()).filter(|cure| cure.verified);
        let of_fixes = verified.flat_map(|cure| &cure.changes).filter(|fixed| fixed.container == change.container);
        let of_kubelet = self.passing.iter().filter(|(name, _)| *name == container.name);
        let found = self.endpoints.iter().filter(|found| found.container == container.name);
        of_fixes
            .map(|fixed| Probe::read(&fixed.to).0.handler)
            .chain(of_kubelet.map(|(_, passed)| passed.clone()))
            .chain(found.flat_map(Endpoints::passed))
            .any(|passed| same_check(container, &passed, check))
    }
}

impl Recommendation {
    pub fn new(stored: &RuleInput, measured: &Measurements) -> Recommendation {
        if let Some(reason) = stored.kind.facts().immutable {
            return Recommendation { notes: vec![reason.to_owned()], ..Recommendation::default() };
        }
        let mut made = Recommendation::default();
        let mut subject = stored.clone();
        for diagnosis in &measured.diagnoses {
            let is_free = |cure: &&Fix| cure.changes.iter().all(|change| made.change_of(change).is_none());
            match diagnosis.fix.as_ref().filter(is_free) {
                Some(cure) => made.take(&mut subject, steps::of_cure(diagnosis, cure)),
                None if diagnosis.fix.is_some() => {}
                None => made.notes.push(format!("These settings do not fix this problem: {}.", diagnosis.title)),
            }
        }
        let targets = new_probes::targets(&subject);
        for _ in 0..(MAX_STEPS_PER_CONTAINER * stored.template.containers.len()).min(MAX_STEPS) {
            // New probes are safe only together: a liveness probe alone could kill a slow start.
            let new_probes = targets.iter().map(|target| new_probes::steps(&subject, target, &measured.endpoints));
            let findings = rules::check(&subject).findings;
            let mut candidates = new_probes.chain(steps::candidates(&subject, &findings, measured));
            let Some(steps) = candidates.find(|steps| is_safe(&subject, &findings, steps)) else { break };
            steps.into_iter().for_each(|step| made.take(&mut subject, step));
        }
        made.changes.retain(|change| change.from != change.to);
        made.mark_new_checks(stored, measured);
        if !subject.runs_to_completion() {
            made.unowned_ports = Serving::of(&subject).unowned;
        }
        made.notes.extend(unchecked::notes(&subject, measured, &made));
        let left = |finding: Finding| format!("The finding `{}` stays. {}", finding.rule, finding.message);
        // The note on the unowned ports already explains the findings that name no container.
        let waits_for_owner = |finding: &Finding| finding.container.is_none() && finding.field.is_of_container();
        made.notes
            .extend(rules::check(&subject).findings.into_iter().filter(|finding| !waits_for_owner(finding)).map(left));
        made
    }

    /// Returns a copy for a caller who may not see credentials.
    pub fn redacted(self) -> Recommendation {
        Recommendation { changes: self.changes.iter().map(Change::redacted).collect(), ..self }
    }

    fn change_of(&self, setting: &Change) -> Option<usize> {
        self.changes.iter().position(|known| known.is_same_setting(setting))
    }

    fn take(&mut self, subject: &mut RuleInput, Step { changes, text, basis }: Step) {
        *subject = subject.with_changes(&changes);
        for change in changes {
            let container = change.container.clone();
            let verified = new_check(&change).map(|_| false);
            let needs_caveat = change.brings_tcp_check() && !text.contains(TCP_CAVEAT);
            let text = if needs_caveat { format!("{text} {TCP_CAVEAT}") } else { text.clone() };
            self.reasons.push(Reason { container, field: change.field, text, basis, verified });
            match self.change_of(&change) {
                Some(place) => self.changes[place].to = change.to,
                None => self.changes.push(change),
            }
        }
    }

    fn mark_new_checks(&mut self, stored: &RuleInput, measured: &Measurements) {
        let changes = &self.changes;
        self.reasons.retain_mut(|reason| {
            let is_own = |change: &&Change| change.field == reason.field && change.container == reason.container;
            let Some(change) = changes.iter().find(is_own) else { return false };
            let check = reason.verified.and_then(|_| new_check(change));
            reason.verified = check.map(|check| measured.has_passed(stored, change, &check));
            true
        });
    }
}

/// Returns the check that `change` gives a probe, unless the probe has it already.
fn new_check(change: &Change) -> Option<Handler> {
    let [before, after] = [&change.from, &change.to].map(|setting| Probe::read(setting).0.handler);
    (change.field.probe().is_some() && before != after).then_some(after)
}

/// Returns whether an edit would accept `steps`, and a later step can fix each finding that they bring.
fn is_safe(subject: &RuleInput, before: &[Finding], steps: &[Step]) -> bool {
    let changes: &Vec<Change> = &steps.iter().flat_map(|step| step.changes.iter().cloned()).collect();
    let is_fine = |finding: &Finding| finding.fix.is_some() || before.iter().any(|known| known.is_like(finding));
    fix::can_apply(subject, changes) && rules::check(&subject.with_changes(changes)).findings.iter().all(is_fine)
}
