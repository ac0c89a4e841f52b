//! Groups the workloads that began to fail together. That they did is a fact. Why they did is only a guess.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::Entry;
use crate::activity::episodes::Episode;
use crate::diagnose::Blame;
use crate::model::symptom::http_status;
use crate::text::words;
use crate::{Cause, Key, Seconds, Time};

/// A failure joins an incident if it begins within this many seconds of the one before. Probes differ by about this
/// much in how soon they notice one outage.
const MAX_GAP: Seconds = Seconds(60);
/// A restart can end a failure at once. So failures that begin this close to each other need not overlap.
const MAX_GAP_WITHOUT_OVERLAP: Seconds = Seconds(15);
/// Without this limit, the failures of a busy fleet would chain into one endless incident.
const MAX_SPREAD: Seconds = Seconds(300);
const JUST_BEFORE: Seconds = Seconds(300);
const MAX_WORKLOADS: usize = 500;
const MAX_CITED_CHANGES: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub started_at: Time,
    /// The time at which the last workload recovered, or `null` while one still fails.
    pub ended_at: Option<Time>,
    /// The seconds from the first failure to the start of the last.
    pub spread_seconds: Seconds,
    /// The number of workloads. `workloads` lists at most 500 of them, in the order in which they failed.
    pub total: usize,
    /// How many of the workloads no longer fail.
    pub recovered: usize,
    pub workloads: Vec<Affected>,
    /// The facts that the workloads have in common.
    pub shared: Vec<Shared>,
    /// A guess at a common cause. Nothing proves it.
    pub guess: Option<String>,
}

/// The failure of one workload.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Affected {
    pub cluster: String,
    #[serde(flatten)]
    pub key: Key,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// The cause of its diagnosis, or `null` if it had none or the caller may not list events.
    pub cause: Option<Cause>,
    pub title: Option<String>,
    /// What the failing probe reported. It is redacted.
    pub output: Option<String>,
    /// The node of the failing pods, if they were all on one.
    pub node: Option<String>,
    /// Whether it began before probescope watched. It may then have begun earlier than `startedAt`.
    pub rebuilt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Shared {
    pub kind: SharedKind,
    /// One or two sentences. Names stand between backticks.
    pub text: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum SharedKind {
    Namespace,
    Node,
    Output,
    Change,
}

impl Affected {
    /// The cause and the output are made from events. Every field is named here, so a new field does not compile until
    /// someone decides who may see it.
    pub fn new(
        cluster: &str,
        key: &Key,
        episode: &Episode,
        watched_since: Time,
        sees_events: bool,
    ) -> Option<Affected> {
        let Episode { started, ended, cause, title, node, output, is_from_events } = episode;
        let of_events = |text: &Option<Box<str>>| text.as_deref().filter(|_| sees_events).map(str::to_owned);
        (sees_events || !is_from_events).then(|| Affected {
            cluster: cluster.to_owned(),
            key: key.clone(),
            started_at: *started,
            ended_at: *ended,
            cause: cause.filter(|_| sees_events),
            title: of_events(title),
            output: of_events(output),
            node: node.as_deref().map(str::to_owned),
            rebuilt: *started < watched_since,
        })
    }

    fn order(&self) -> (Time, &Key, &str) {
        (self.started_at, &self.key, &self.cluster)
    }
}

/// A wrong port or a 404 is a fault of the workload, wherever it runs.
fn may_come_from_node(affected: &Affected) -> bool {
    affected.cause.is_none_or(|cause| cause.traits().node != Blame::No)
}

/// A 404, a wrong scheme or a missing command is a fault of the workload, whatever other services do.
fn may_come_from_dependency(affected: &Affected) -> bool {
    match affected.output.as_deref().and_then(http_status) {
        Some(status) => status >= 500,
        None => affected.cause.is_some_and(|cause| cause.traits().dependency != Blame::No),
    }
}

pub(super) fn group(mut affected: Vec<Affected>) -> Vec<Incident> {
    affected.sort_by(|a, b| a.order().cmp(&b.order()));
    let mut incidents: Vec<Incident> = Vec::new();
    let mut members = HashSet::new();
    for one in affected {
        let member = (one.cluster.clone(), one.key.clone());
        if members.contains(&member) || !incidents.last().is_some_and(|last| last.takes(&one)) {
            members.clear();
            incidents.push(Incident {
                started_at: one.started_at,
                ended_at: one.ended_at,
                spread_seconds: Seconds::ZERO,
                total: 0,
                recovered: 0,
                workloads: Vec::new(),
                shared: Vec::new(),
                guess: None,
            });
        }
        members.insert(member);
        if let Some(incident) = incidents.last_mut() {
            incident.ended_at = incident.ended_at.zip(one.ended_at).map(|(known, own)| known.max(own));
            incident.spread_seconds = one.started_at - incident.started_at;
            incident.total += 1;
            incident.recovered += usize::from(one.ended_at.is_some());
            incident.workloads.push(one);
        }
    }
    incidents
}

impl Incident {
    fn takes(&self, one: &Affected) -> bool {
        let delay = one.started_at - self.started_at;
        // A rebuilt failure may have begun much earlier than is known, so it cannot link a later one to the incident.
        let follows_rebuilt = !one.rebuilt && self.workloads.last().is_some_and(|last| last.rebuilt);
        let gap = if follows_rebuilt { delay } else { delay - self.spread_seconds };
        let overlaps = self.ended_at.is_none_or(|ended| one.started_at <= ended);
        delay <= MAX_SPREAD && gap <= if overlaps { MAX_GAP } else { MAX_GAP_WITHOUT_OVERLAP }
    }

    /// Returns a title such as `3 workloads failed together`.
    pub fn title(&self) -> String {
        let verb = if self.ended_at.is_some() { "failed" } else { "began to fail" };
        match self.workloads.as_slice() {
            [only] => format!("{} {verb}", words::code(&only.key.name)),
            _ => format!("{} workloads {verb} together", self.total),
        }
    }

    /// Returns the sentence that says why the workloads count as one incident, if there are several.
    pub fn together(&self) -> Option<String> {
        (self.total > 1).then(|| {
            format!("They began to fail within {} of each other.", words::age(self.spread_seconds.max(Seconds(1))))
        })
    }

    /// Returns how far an ongoing incident has recovered, if it has begun to.
    pub fn progress(&self) -> Option<String> {
        (1..self.total).contains(&self.recovered).then(|| format!("{} of {} recovered", self.recovered, self.total))
    }

    /// Finds what the workloads share, and then cuts their list.
    pub(super) fn conclude(&mut self, changes: &[Entry], rollouts: &[Entry]) {
        let namespace = self.commonest(|one| Some(&one.key.namespace));
        let node = self.commonest(|one| one.node.as_ref());
        let output = self.commonest(|one| one.output.as_ref());
        let before = self.just_before(changes, rollouts);
        let is_of_all = |found: &Option<(String, usize)>| found.as_ref().is_some_and(|(_, count)| *count == self.total);
        let blames_node = |one: &Affected| one.cause.is_some_and(|cause| cause.traits().node == Blame::Yes);
        self.guess = match () {
            () if is_of_all(&node) && self.workloads.iter().all(blames_node) => Some("That node may be the cause."),
            () if !before.is_empty() && self.total == 1 => Some("What happened just before may be the cause."),
            () if is_of_all(&output) && self.workloads.iter().all(may_come_from_dependency) => {
                Some("They may all need one service that was down.")
            }
            () if !before.is_empty() => Some("What happened just before may be the cause."),
            () if is_of_all(&node) && self.workloads.iter().all(may_come_from_node) => {
                Some("If pods on other nodes were well, that node may be the cause.")
            }
            () if is_of_all(&output) => Some("They may have one cause, because their probes fail in the same way."),
            () => None,
        }
        .map(str::to_owned);
        let facts = [
            (SharedKind::Namespace, namespace, "are in the namespace"),
            (SharedKind::Node, node, "failed on the node"),
            (SharedKind::Output, output, "got the same result from a probe:"),
        ];
        let total = self.total;
        let facts = facts.into_iter().filter_map(|(kind, found, verb)| {
            let (value, count) = found?;
            let who = match total {
                2 => "Both".to_owned(),
                _ if count == total => format!("All {total}"),
                _ => format!("{count} of {total}"),
            };
            Some(Shared { kind, text: format!("{who} {verb} {}.", words::code(&value)) })
        });
        self.shared = facts.chain(before).collect();
        // Those that still fail keep the incident open, so they are the last to be cut.
        self.workloads.sort_by_key(|one| one.ended_at.is_some());
        self.workloads.truncate(MAX_WORKLOADS);
        self.workloads.sort_by(|a, b| a.order().cmp(&b.order()));
    }

    /// Returns the value that more than half of several workloads have, and how many have it.
    fn commonest(&self, value: impl Fn(&Affected) -> Option<&String>) -> Option<(String, usize)> {
        let mut counts: BTreeMap<(&String, &String), usize> = BTreeMap::new();
        for one in &self.workloads {
            value(one).into_iter().for_each(|value| *counts.entry((&one.cluster, value)).or_default() += 1);
        }
        let ((_, value), count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        (count > 1 && 2 * count > self.total).then(|| (value.clone(), count))
    }

    /// A change to a neighbour counts only if several workloads failed, because any busy namespace has such changes.
    fn just_before(&self, changes: &[Entry], rollouts: &[Entry]) -> Vec<Shared> {
        let members: HashSet<_> = self.workloads.iter().map(|one| (&one.cluster, &one.key)).collect();
        let namespaces: HashSet<_> = members.iter().map(|(cluster, key)| (*cluster, &key.namespace)).collect();
        let is_member = |entry: &Entry| members.contains(&(&entry.cluster, &entry.key));
        let is_near = |entry: &&Entry| {
            (Seconds::ZERO..=JUST_BEFORE).contains(&(self.started_at - entry.time))
                && (is_member(entry)
                    || (self.total > 1 && namespaces.contains(&(&entry.cluster, &entry.key.namespace))))
        };
        let mut near: Vec<Entry> = changes.iter().filter(is_near).cloned().collect();
        let rollouts = rollouts.iter().filter(is_near).filter(|rollout| !rollout.follows_from(&near));
        near.extend(rollouts.cloned().collect::<Vec<_>>());
        near.sort_by_key(|entry| (!is_member(entry), self.started_at - entry.time));
        let describe = |entry: &Entry| {
            let what = if entry.settings.is_empty() { "began a rollout" } else { "had its health settings changed" };
            // Times are whole seconds, so the order within one second is not known.
            let when = match self.started_at - entry.time {
                Seconds::ZERO => "in the same second".to_owned(),
                lead => format!("{} before", words::age(lead)),
            };
            let known = entry.user.is_some() || entry.manager.is_some();
            let author = if known { format!(", by {}", words::code(&entry.author())) } else { String::new() };
            Shared {
                kind: SharedKind::Change,
                text: format!("{} {what} {when}{author}.", words::code(&entry.key.name)),
            }
        };
        near.iter().take(MAX_CITED_CHANGES).map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    fn failure(name: &str, started: i64, ended: Option<i64>) -> Affected {
        let key = Key { namespace: "shop".to_owned(), kind: Kind::Deployment, name: name.to_owned() };
        let episode =
            Episode { started: Time(started), ended: ended.map(Time), node: Some("n1".into()), ..Episode::default() };
        Affected::new("test", &key, &episode, Time(0), true).unwrap()
    }

    #[test]
    fn failures_are_together_if_they_overlap_and_begin_close_to_each_other() {
        let chain: Vec<_> = ["a", "b", "c", "d", "e", "f", "g"]
            .into_iter()
            .zip(0..)
            .map(|(name, step)| (name, 55 * step, None))
            .collect();
        for (failures, expected) in [
            (&[("a", 0, None), ("b", 60, None), ("c", 121, None)][..], "ab c"),
            (&[("a", 0, Some(10)), ("b", 20, None)], "a b"),
            (&[("a", 0, Some(0)), ("b", 5, None)], "ab"),
            (&[("a", 0, Some(9)), ("b", 1, None), ("a", 50, None)], "ab a"),
            (&[("a", -90, None), ("b", -40, None), ("c", 10, None), ("d", 11, None)], "ab cd"),
            (&chain, "abcdef g"),
        ] {
            let incidents =
                group(failures.iter().map(|&(name, started, ended)| failure(name, started, ended)).collect());
            let names =
                |incident: &Incident| incident.workloads.iter().map(|one| one.key.name.as_str()).collect::<String>();
            assert_eq!(incidents.iter().map(names).collect::<Vec<_>>().join(" "), expected);
        }
    }

    #[test]
    fn a_large_incident_lists_the_workload_that_keeps_it_open() {
        let recovered = (0..MAX_WORKLOADS).map(|number| failure(&format!("well-{number}"), 0, Some(30)));
        let mut incident = group(recovered.chain([failure("straggler", 5, None)]).collect()).remove(0);
        incident.conclude(&[], &[]);
        assert_eq!((incident.ended_at, incident.workloads.len()), (None, MAX_WORKLOADS));
        assert_eq!(incident.workloads.last().unwrap().key.name, "straggler");
        assert_eq!(incident.progress().unwrap(), "500 of 501 recovered");
    }

    #[test]
    fn another_service_is_blamed_only_for_what_its_outage_can_cause() {
        for (cause, output, is_blamed) in [
            (Cause::BadStatus, "HTTP probe failed with statuscode: 503", true),
            (Cause::CommandFailed, "db:5432 - no response", true),
            (Cause::BadStatus, "HTTP probe failed with statuscode: 404", false),
            (Cause::Flapping, "HTTP probe failed with statuscode: 401", false),
            (Cause::CommandNotFound, "executable file not found in $PATH", false),
            (Cause::WrongScheme, "http: server gave HTTP response to HTTPS client", false),
        ] {
            let alike =
                |name| Affected { cause: Some(cause), output: Some(output.to_owned()), ..failure(name, 0, None) };
            let mut incident = group(vec![alike("a"), alike("b")]).remove(0);
            incident.conclude(&[], &[]);
            let fact = incident.shared.iter().find(|fact| fact.kind == SharedKind::Output).unwrap();
            assert_eq!(fact.text, format!("Both got the same result from a probe: `{output}`."));
            assert_eq!(incident.guess.unwrap().contains("service"), is_blamed, "{output}");
        }
    }

    #[test]
    fn only_a_rollout_in_an_earlier_second_is_said_to_be_before() {
        for (time, expected) in [
            (95, Some("`a` began a rollout 5 s before.")),
            (100, Some("`a` began a rollout in the same second.")),
            (101, None),
        ] {
            let failed = failure("a", 100, None);
            let rollout = Entry {
                time: Time(time),
                cluster: failed.cluster.clone(),
                key: failed.key.clone(),
                summary: String::new(),
                settings: Vec::new(),
                images: Vec::new(),
                user: None,
                manager: None,
                rebuilt: false,
            };
            let mut incident = group(vec![failed]).remove(0);
            incident.conclude(&[], &[rollout]);
            assert_eq!(incident.shared.first().map(|fact| fact.text.as_str()), expected);
        }
    }

    #[test]
    fn a_shared_node_is_blamed_only_for_what_a_node_can_cause() {
        for (cause, is_blamed) in [(Cause::ProbeTimeout, true), (Cause::BadStatus, false)] {
            let both = ["a", "b"].map(|name| Affected { cause: Some(cause), ..failure(name, 0, None) });
            let mut incident = group(both.into()).remove(0);
            incident.conclude(&[], &[]);
            assert!(incident.shared.iter().any(|fact| fact.kind == SharedKind::Node));
            assert_eq!(incident.guess.is_some(), is_blamed);
        }
    }
}
