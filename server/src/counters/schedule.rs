//! Decides which nodes to read next. It has no clock: each call of [`Schedule::take_due`] counts as one second.
//!
//! A node has one read at a time and every read has a deadline, so the budgets also limit the number of running reads.
//! No read waits for another, so a dead node does not slow the other nodes.

use std::collections::{BTreeMap, HashMap};

use health::view::Counters;

use crate::index::Node;

/// The budgets are in requests per second.
const WATCHED_BUDGET: usize = 20;
const SWEEP_BUDGET: usize = 10;
/// The periods are the minimum number of seconds between two reads of a node.
const WATCHED_PERIOD: usize = 3;
const SWEEP_PERIOD: usize = 30;
/// The requests per second for one workload. The limit keeps a large DaemonSet from using the whole budget.
const WORKLOAD_SHARE: usize = 10;
const NEVER_READ: usize = 60;

#[derive(Default)]
pub(crate) struct Schedule {
    second: usize,
    nodes: BTreeMap<String, NodeStatus>,
}

struct NodeStatus {
    node: Node,
    began: Option<usize>,
    under_way: bool,
    /// The result of the last finished read.
    result: Option<Result<(), String>>,
    failures: usize,
    failures_in_a_row: usize,
}

impl Schedule {
    /// Updates the set of nodes. `nodes` must hold every node that runs a probe.
    pub(crate) fn survey(&mut self, nodes: Vec<Node>) {
        let mut known = std::mem::take(&mut self.nodes);
        for node in nodes {
            self.nodes.extend(known.remove_entry(&node.name));
            self.meet(node);
        }
        self.nodes.extend(known.into_iter().filter(|(_, status)| status.under_way));
    }

    fn meet(&mut self, node: Node) {
        if let Some(known) = self.nodes.get_mut(&node.name) {
            known.node.address = node.address.or(known.node.address);
        } else {
            let name = node.name.clone();
            let new =
                NodeStatus { node, began: None, under_way: false, result: None, failures: 0, failures_in_a_row: 0 };
            self.nodes.insert(name, new);
        }
    }

    /// Returns the seconds between two reads of a node that nobody is viewing.
    pub(crate) fn sweep_seconds(&self) -> u16 {
        u16::try_from(self.nodes.len().div_ceil(SWEEP_BUDGET).max(SWEEP_PERIOD)).unwrap_or(u16::MAX)
    }

    /// Returns the nodes to read now, each with its number of failures. `watched` holds the nodes of each workload that
    /// somebody is viewing.
    pub(crate) fn take_due(&mut self, watched: Vec<Vec<Node>>) -> Vec<(Node, usize)> {
        let mut due = self.take_watched(watched);
        due.extend(self.take(SWEEP_BUDGET, |_| Some(SWEEP_PERIOD)));
        due
    }

    /// As [`Self::take_due`], without the nodes that nobody is viewing.
    pub(crate) fn take_watched(&mut self, watched: Vec<Vec<Node>>) -> Vec<(Node, usize)> {
        self.second += 1;
        let mut periods: HashMap<String, usize> = HashMap::new();
        for nodes in watched {
            let period = nodes.len().div_ceil(WORKLOAD_SHARE).max(WATCHED_PERIOD);
            for node in nodes {
                periods.entry(node.name.clone()).and_modify(|least| *least = period.min(*least)).or_insert(period);
                self.meet(node);
            }
        }
        self.take(WATCHED_BUDGET, |status| {
            let backed_off = (WATCHED_PERIOD << status.failures_in_a_row.min(4)).min(SWEEP_PERIOD);
            periods.get(&status.node.name).map(|&period| period.max(backed_off))
        })
    }

    /// Takes the nodes that are the most periods overdue first, so that overload slows all nodes in proportion.
    fn take(&mut self, budget: usize, period: impl Fn(&NodeStatus) -> Option<usize>) -> Vec<(Node, usize)> {
        let second = self.second;
        let idle = self.nodes.values_mut().filter(|status| !status.under_way);
        let mut due: Vec<(f64, &mut NodeStatus)> = idle
            .filter_map(|status| {
                // A node that was never read counts as waiting longer than any other.
                let waited = status.began.map_or(second + NEVER_READ, |began| second - began) as f64;
                Some((waited / period(status)? as f64, status)).filter(|(behind, _)| *behind >= 1.0)
            })
            .collect();
        due.sort_by(|a, b| b.0.total_cmp(&a.0));
        let begin = |(_, status): (f64, &mut NodeStatus)| {
            (status.began, status.under_way) = (Some(second), true);
            (status.node.clone(), status.failures)
        };
        due.into_iter().take(budget).map(begin).collect()
    }

    pub(crate) fn end(&mut self, name: &str, result: Result<(), String>) {
        let Some(status) = self.nodes.get_mut(name) else { return };
        status.failures += usize::from(result.is_err());
        status.failures_in_a_row = if result.is_err() { status.failures_in_a_row + 1 } else { 0 };
        (status.result, status.under_way) = (Some(result), false);
    }

    pub(crate) fn status(&self) -> Counters {
        let results = || self.nodes.iter().filter_map(|(name, status)| Some((name, status.result.as_ref()?)));
        let mut failed = results().filter_map(|(name, result)| Some((name, result.as_ref().err()?)));
        let note = failed.next().map(|(name, error)| {
            let others = match failed.count() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            format!("Counts of passes and failures could not be read from {name}{others}: {error}.")
        });
        Counters { read: results().any(|(_, result)| result.is_ok()), note }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn nodes(numbers: Range<usize>) -> Vec<Node> {
        numbers.map(|number| Node { name: format!("n{number}"), address: None }).collect()
    }

    /// Returns the seconds in which each node was read, and the most reads in one second. The node `hangs` never
    /// answers.
    fn play(
        size: usize,
        watched: &[Range<usize>],
        hangs: &str,
        seconds: usize,
    ) -> (HashMap<String, Vec<usize>>, usize) {
        let mut schedule = Schedule::default();
        let mut reads = HashMap::<_, Vec<_>>::new();
        let mut busiest = 0;
        schedule.survey(nodes(0..size));
        for second in 0..seconds {
            let due = schedule.take_due(watched.iter().cloned().map(nodes).collect());
            busiest = busiest.max(due.len());
            for (node, _) in due {
                if node.name != hangs {
                    schedule.end(&node.name, Ok(()));
                }
                reads.entry(node.name).or_default().push(second);
            }
        }
        (reads, busiest)
    }

    fn longest_gap(seconds: &[usize]) -> usize {
        seconds.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
    }

    #[test]
    fn a_sweep_of_5000_nodes_keeps_to_its_budget_and_to_the_pace_that_it_promises() {
        let (reads, busiest) = play(5_000, &[], "", 1_000);
        let mut schedule = Schedule::default();
        schedule.survey(nodes(0..5_000));
        assert_eq!((reads.len(), busiest, schedule.sweep_seconds()), (5_000, SWEEP_BUDGET, 500));
        assert!(reads.values().all(|seconds| longest_gap(seconds) == 500));
    }

    #[test]
    fn a_small_workload_is_read_often_beside_one_that_is_on_every_node() {
        let (reads, busiest) = play(1_000, &[0..1_000, 500..503], "", 120);
        assert_eq!(reads.len(), 1_000);
        assert!(busiest <= WATCHED_BUDGET + SWEEP_BUDGET);
        assert!(longest_gap(&reads["n501"]) <= 2 * WATCHED_PERIOD);
    }

    #[test]
    fn a_node_that_hangs_is_asked_once_and_slows_no_other() {
        let (reads, _) = play(4, &[0..2, 1..3], "n0", 61);
        assert_eq!((reads["n0"].len(), longest_gap(&reads["n1"]), longest_gap(&reads["n3"])), (1, 3, 30));
    }

    #[test]
    fn a_node_that_fails_is_asked_less_and_less_often_and_is_named() {
        let mut schedule = Schedule::default();
        let asked = (0..80).filter(|_| {
            let due = schedule.take_due(vec![nodes(0..1)]);
            due.iter().for_each(|(node, _)| schedule.end(&node.name, Err("refused".to_owned())));
            !due.is_empty()
        });
        assert_eq!(asked.collect::<Vec<_>>(), [0, 6, 18, 42, 72]);
        let note = "Counts of passes and failures could not be read from n0: refused.";
        assert_eq!(schedule.status(), Counters { read: false, note: Some(note.to_owned()) });
        schedule.survey(Vec::new());
        assert_eq!(schedule.status(), Counters::default());
    }
}
