//! Computes the totals of a report.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Entry, Located, Report};
use crate::Cause;
use crate::rules::{RULES, Severity};
use crate::view::fleet::LACKS;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    pub all: Coverage,
    pub namespaces: BTreeMap<String, Coverage>,
    /// The totals for each rule, most severe first. A rule with no findings is left out.
    pub rules: Vec<RuleTotal>,
    /// The number of workloads that have a diagnosis with each cause.
    pub causes: BTreeMap<Cause, u32>,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Coverage {
    pub workloads: u32,
    /// The number of workloads that lack each setting, in the order of [`LACKS`].
    pub lacking: [u32; 4],
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuleTotal {
    pub rule: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
    pub findings: u32,
    pub workloads: u32,
}

impl Coverage {
    fn add(&mut self, entry: &Entry) {
        self.workloads += 1;
        for (lacking, (_, field)) in self.lacking.iter_mut().zip(LACKS) {
            *lacking += u32::from(entry.lacks.contains(&field));
        }
    }
}

impl Totals {
    pub fn of(report: &Report) -> Totals {
        let mut totals = Totals::default();
        for entry in &report.workloads {
            totals.all.add(entry);
            entry.causes.iter().for_each(|cause| *totals.causes.entry(*cause).or_default() += 1);
            totals.namespaces.entry(entry.key.namespace.clone()).or_default().add(entry);
        }
        // A policy can give one rule another severity in each namespace.
        let mut counts: HashMap<(&str, &str), (u32, u32)> = HashMap::new();
        for entry in &report.workloads {
            entry.findings.iter().for_each(|found| counts.entry(class(found)).or_default().0 += 1);
            let classes: HashSet<_> = entry.all_findings().map(class).collect();
            classes.into_iter().for_each(|class| counts.entry(class).or_default().1 += 1);
        }
        for (severity, rule) in
            Severity::ALL.into_iter().flat_map(|severity| RULES.iter().map(move |rule| (severity, rule)))
        {
            let Some(&(findings, workloads)) = counts.get(&(rule.name, severity.name())) else { continue };
            totals.rules.push(RuleTotal { rule: rule.name, severity, summary: rule.summary, findings, workloads });
        }
        totals
    }

    /// Returns text such as `1 error, 0 warnings, 2 notes`.
    pub fn by_severity(&self) -> String {
        let count = |severity: Severity| {
            let findings: u32 =
                self.rules.iter().filter(|total| total.severity == severity).map(|total| total.findings).sum();
            crate::text::words::count(findings, severity.name())
        };
        Severity::ALL.map(count).join(", ")
    }
}

fn class(found: &Located) -> (&str, &'static str) {
    (&found.finding.rule, found.finding.severity.name())
}
