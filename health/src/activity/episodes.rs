//! Follows when one workload failed. An episode lasts from the start of a failure until the workload is well again.

mod rebuilt;

use crate::diagnose::Knowledge;
use crate::status::Condition;
use crate::text::words;
use crate::{Assessment, Cause, Diagnosis, Evidence, Health, Seconds, Time};

const MAX_EPISODES: usize = 10;
/// A failure that comes back within this many seconds continues its episode.
const RELAPSE_WINDOW: Seconds = Seconds(60);
/// The same holds for this many seconds while the diagnosis stays, as between the kills of a crash loop.
const UNRESOLVED_WINDOW: Seconds = Seconds(600);
const OUTPUT_LIMIT: usize = 160;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Episode {
    pub started: Time,
    pub ended: Option<Time>,
    pub cause: Option<Cause>,
    /// The title of the diagnosis.
    pub title: Option<Box<str>>,
    /// The node of the failing pods, if they were all on one.
    pub node: Option<Box<str>>,
    /// What the failing probe reported, without the pod's address. It is redacted.
    pub output: Option<Box<str>>,
    /// Whether the episode was over before probescope started, so that only events tell of it.
    pub is_from_events: bool,
}

/// The result of the assessment before this one.
#[derive(Clone, Copy, Debug)]
pub struct LastAssessment {
    pub at: Time,
    pub health: Health,
    pub cause: Option<Cause>,
}

/// The last episodes of one workload, oldest first. Only the last can be open.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Episodes(Vec<Episode>);

impl Episodes {
    pub fn all(&self) -> &[Episode] {
        &self.0
    }

    pub fn open(&self) -> Option<&Episode> {
        self.0.last().filter(|last| last.ended.is_none())
    }

    /// Takes in an assessment. `watched_since` is the time at which probescope began to watch the cluster.
    pub fn observe(
        &mut self,
        evidence: &Evidence<'_>,
        assessment: &Assessment,
        before: Option<LastAssessment>,
        watched_since: Time,
        now: Time,
    ) {
        match assessment.health {
            Health::Failing => self.fail(evidence, assessment, before, watched_since, now),
            // The failure goes on until a new pod is ready.
            Health::Starting | Health::Unknown => {}
            Health::AtRisk | Health::Healthy | Health::Idle => {
                let last_change = evidence.pods().iter().filter_map(|observed| observed.pod.ready_changed).max();
                let recovered = last_change.filter(|at| before.is_some_and(|before| before.at <= *at));
                self.end(recovered.map_or(now, |at| at.min(now)));
                if self.0.iter().all(|known| known.is_from_events) {
                    let found = rebuilt::last_episode(evidence).filter(|found| found.ended <= Some(watched_since));
                    self.0 = found.map_or_else(|| std::mem::take(&mut self.0), |found| vec![found]);
                }
            }
        }
    }

    pub fn end(&mut self, at: Time) {
        if let Some(open) = self.0.last_mut().filter(|last| last.ended.is_none()) {
            open.ended = Some(at.max(open.started));
        }
    }

    /// Drops the ended episodes that were not rebuilt from events.
    pub fn forget_ended(&mut self) {
        self.0.retain(|episode| episode.ended.is_none() || episode.is_from_events);
    }

    /// Drops the episodes that ended before `time`.
    pub fn forget_before(&mut self, time: Time) {
        self.0.retain(|episode| episode.ended.is_none_or(|ended| ended >= time));
    }

    fn fail(
        &mut self,
        evidence: &Evidence<'_>,
        assessment: &Assessment,
        before: Option<LastAssessment>,
        watched_since: Time,
        now: Time,
    ) {
        // Evidence can be older than the failure, but the workload is known to have been well when it was last seen.
        let well_at = before.filter(|before| matches!(before.health, Health::AtRisk | Health::Healthy | Health::Idle));
        let began = assessment.since.unwrap_or(now).max(well_at.map_or(Time(i64::MIN), |before| before.at)).min(now);
        let goes_on = |last: &Episode| {
            let is_unresolved = last.cause.is_some() && before.is_some_and(|before| before.cause == last.cause);
            let limit = if is_unresolved { UNRESOLVED_WINDOW } else { RELAPSE_WINDOW };
            last.ended.is_none_or(|ended| began - ended <= limit)
        };
        if !self.0.last().is_some_and(goes_on) {
            self.0.drain(..self.0.len().saturating_sub(MAX_EPISODES - 1));
            self.0.reserve_exact(1);
            self.0.push(Episode { started: began, node: failing_node(evidence, assessment), ..Episode::default() });
        }
        let Some(episode) = self.0.last_mut() else { return };
        // The events of an older failure can arrive after its pods.
        if episode.started <= watched_since {
            episode.started = episode.started.min(began);
        }
        (episode.ended, episode.is_from_events) = (None, false);
        episode.node.take_if(|known| failing_nodes(evidence, assessment).any(|node| node != Some(&**known)));
        // When its events have expired, a failure keeps the cause that it had.
        let known = episode.cause.map(|cause| cause.traits().knowledge);
        let explains = |found: &&Diagnosis| {
            let traits = found.cause.traits();
            let says_more = traits.knowledge == Knowledge::Reason || known.is_none_or(|known| known < traits.knowledge);
            says_more && !traits.is_about_past_stop
        };
        if let Some(leading) = assessment.diagnoses.iter().find(explains) {
            episode.cause = Some(leading.cause);
            episode.title = Some(leading.title.as_str().into());
            episode.output = output(evidence, assessment, leading).or(episode.output.take());
        }
    }
}

fn failing_nodes<'a>(evidence: &'a Evidence<'_>, assessment: &'a Assessment) -> impl Iterator<Item = Option<&'a str>> {
    let pods = evidence.pods().iter().zip(&assessment.pods);
    let failing = pods.filter(|(_, assessed)| assessed.condition <= Condition::Condemned);
    failing.map(|(observed, _)| observed.pod.node.as_deref())
}

fn failing_node(evidence: &Evidence<'_>, assessment: &Assessment) -> Option<Box<str>> {
    failing_nodes(evidence, assessment).next().flatten().map(Box::from)
}

fn output(evidence: &Evidence<'_>, assessment: &Assessment, diagnosis: &Diagnosis) -> Option<Box<str>> {
    let (container, kind) = diagnosis.container.as_deref().zip(diagnosis.probe)?;
    let mut statuses = assessment.probe_statuses(evidence, container, kind);
    let message = statuses.find_map(|status| status.message.as_deref())?;
    let probe = evidence.workload.template.container(container).and_then(|container| container.probe(kind));
    comparable(message, probe.is_some_and(|probe| probe.handler.port().is_some()))
}

/// The kubelet's message about a network probe has the pod's address, which would make all messages differ.
fn comparable(message: &str, is_network_probe: bool) -> Option<Box<str>> {
    let is_address = |word: &str| is_network_probe && word.len() > 8 && word.bytes().any(|byte| byte.is_ascii_digit());
    let line = message.lines().next().filter(|line| !line.is_empty())?;
    let kept: Vec<&str> = line.split(' ').map(|word| if is_address(word) { "…" } else { word }).collect();
    Some(words::shorten(&kept.join(" "), OUTPUT_LIMIT).into())
}
