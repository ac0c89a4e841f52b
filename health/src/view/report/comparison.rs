//! Compares a report with an earlier one.

use std::collections::BTreeSet;

use serde::Serialize;

use super::earlier::{SavedEntry, SavedFinding};
use super::identity::{self, Candidate, Identity};
use super::{Earlier, Entry, Extent, Report};
use crate::rules::{Finding, Waived};
use crate::text::words;
use crate::view::fleet::LACKS;
use crate::{Field, Time};

/// What has changed since an earlier report. Only the clusters and namespaces that both reports cover are compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// The time of the earlier report.
    pub time: Option<Time>,
    /// The ways in which the two reports differ in what they cover. If the list is empty, they cover the same.
    pub scope_differences: Vec<String>,
    pub workloads: ThenAndNow,
    pub coverage: Vec<CoverageChange>,
    pub new: Vec<Item>,
    /// The findings that are gone from a workload that still exists. They were checked again, and are not waived.
    pub fixed: Vec<Item>,
    pub newly_waived: Vec<Item>,
    /// The probes and preStop hooks that a workload had, and has no more.
    pub lost: Vec<Item>,
    pub gained: Vec<Item>,
    /// The workloads that only this report has.
    pub came: Vec<Item>,
    /// The workloads that only the earlier report has.
    pub went: Vec<Item>,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ThenAndNow {
    pub then: usize,
    pub now: usize,
}

/// The number of workloads that have a setting.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoverageChange {
    pub field: Field,
    #[serde(flatten)]
    pub covered: ThenAndNow,
}

/// A workload, or one of its findings or settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ComparisonItem))]
pub struct Item {
    #[serde(flatten)]
    pub workload: Identity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The probe or hook that was lost or gained.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<Field>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The reason of a waiver.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Item {
    fn new(workload: Identity) -> Item {
        Item { workload, rule: None, field: None, container: None, reason: None }
    }

    fn finding(entry: &Entry, rule: &str, container: &Option<String>) -> Item {
        Item { rule: Some(rule.to_owned()), container: container.clone(), ..Item::new(Identity::of(entry)) }
    }

    /// Returns a line such as `no-drain: Deployment shop/cart, container app`.
    pub fn describe(&self) -> String {
        let part =
            |lead: &str, text: &Option<String>| text.as_ref().map(|text| format!("{lead}{text}")).unwrap_or_default();
        let subject = self.rule.as_deref().or(self.field.map(Field::key));
        format!(
            "{}{}{}{}",
            subject.map(|subject| format!("{subject}: ")).unwrap_or_default(),
            self.workload.full_title(),
            part(", container ", &self.container),
            part(". Reason: ", &self.reason)
        )
    }
}

impl Comparison {
    /// Returns each list with its heading.
    pub fn lists(&self) -> [(&'static str, &[Item]); 7] {
        [
            ("New findings", &self.new),
            ("Fixed findings", &self.fixed),
            ("Newly waived findings", &self.newly_waived),
            ("Lost probes and hooks", &self.lost),
            ("Gained probes and hooks", &self.gained),
            ("Workloads that came", &self.came),
            ("Workloads that went", &self.went),
        ]
    }

    /// Describes the coverage then and now, each as in `75% (3 of 4)`. It is rounded down, so that 100% means all.
    pub fn shares(&self, change: &CoverageChange) -> [String; 2] {
        [(change.covered.then, self.workloads.then), (change.covered.now, self.workloads.now)].map(
            |counts| match counts {
                (_, 0) => "no workloads".to_owned(),
                (covered, all) => format!("{}% ({covered} of {all})", covered * 100 / all),
            },
        )
    }

    /// Lists what is no longer found in a workload. Returns the rules that could not run again.
    fn add_fixed<'a>(&mut self, entry: &Entry, gone: Vec<&'a SavedFinding>) -> Vec<&'a str> {
        let gone = gone.into_iter().filter(|old| !entry.waived.iter().any(|now| old.is_like(&now.finding)));
        let (fixed, unchecked): (Vec<_>, Vec<_>) = gone.partition(|old| old.was_checked_in(entry));
        self.fixed.extend(fixed.iter().map(|old| Item::finding(entry, &old.rule, &old.container)));
        unchecked.iter().map(|old| old.rule.as_str()).collect()
    }

    fn add_new(&mut self, entry: &Entry, saved: Option<&SavedEntry>) {
        let item = |finding: &Finding| Item::finding(entry, &finding.rule, &finding.container);
        self.new.extend(entry.findings.iter().filter(|found| found.is_new()).map(|found| item(&found.finding)));
        let was_waived = |finding| saved.is_some_and(|saved| saved.waived.iter().any(|old| old.is_like(finding)));
        for Waived { finding, reason } in entry.waived.iter().filter(|waived| !was_waived(&waived.finding)) {
            self.newly_waived.push(Item { reason: (!reason.is_empty()).then(|| reason.clone()), ..item(finding) });
        }
    }

    fn add_lost_and_gained(&mut self, entry: &Entry, saved: &SavedEntry) {
        for (_, field) in LACKS {
            let mut changes = Vec::from_iter(entry.containers.iter().filter_map(|now| {
                let then = saved.containers.iter().find(|then| then.name == now.name)?;
                (then.has(field) != now.has(field)).then(|| (Some(now.name.clone()), now.has(field)))
            }));
            // A container that was renamed or added can change the coverage too.
            let has = !entry.lacks.contains(&field);
            changes.extend((changes.is_empty() && has != saved.covers(field)).then_some((None, has)));
            for (container, has) in changes {
                let item = Item { field: Some(field), container, ..Item::new(Identity::of(entry)) };
                if has { self.gained.push(item) } else { self.lost.push(item) }
            }
        }
    }
}

/// What both reports cover.
struct Overlap {
    before: Extent,
    after: Extent,
    /// The clusters that both have. With `None`, clusters are not told apart, as when staging is compared with
    /// production, or files with a cluster.
    clusters: Option<Vec<String>>,
}

impl Overlap {
    fn new(before: Extent, after: Extent) -> Overlap {
        let names =
            |extent: &Extent| Vec::from_iter(extent.cluster.iter().flat_map(|all| all.split(", ")).map(str::to_owned));
        let [then, now] = [&before, &after].map(names);
        let shared = Vec::from_iter(now.iter().filter(|name| then.contains(name)).cloned());
        let are_told_apart = !shared.is_empty() || (then.len().min(now.len()) > 0 && then.len().max(now.len()) > 1);
        Overlap { before, after, clusters: are_told_apart.then_some(shared) }
    }

    /// Returns a workload of `report` for matching, or `None` if the other report does not cover it.
    fn candidate<'a>(
        &'a self,
        report: &Extent,
        identity: Identity,
        file: Option<&'a str>,
        rules: Vec<&'a str>,
    ) -> Option<Candidate<'a>> {
        let own = identity.cluster.as_ref().or(report.cluster.as_ref());
        let cluster = match &self.clusters {
            Some(shared) => Some(shared.iter().find(|name| Some(*name) == own)?.as_str()),
            None => None,
        };
        let covers = |extent: &Extent| {
            extent.scope.namespaces.is_empty() || extent.scope.namespaces.contains(&identity.namespace)
        };
        (covers(&self.before) && covers(&self.after)).then_some(Candidate { identity, cluster, file, rules })
    }
}

impl Report {
    /// Adds the comparison with `earlier`, and marks the findings that it had.
    pub fn compare_with(&mut self, earlier: &Earlier) {
        let overlap = Overlap::new(earlier.extent(), self.extent());
        let (pairs, went) = self.pair_with(earlier, &overlap);
        let mut comparison = Comparison {
            time: overlap.before.time,
            scope_differences: scope_differences(earlier, self, &overlap),
            went: went.iter().map(|old| Item::new(Identity::of_saved(old))).collect(),
            ..Comparison::default()
        };
        self.workloads
            .iter_mut()
            .flat_map(|entry| &mut entry.findings)
            .for_each(|found| found.in_baseline = Some(false));
        let mut unchecked = BTreeSet::new();
        let mut came = Vec::new();
        for &(row, saved) in &pairs {
            let entry = &mut self.workloads[row];
            if let Some(saved) = saved {
                let gone = mark_known(entry, saved);
                unchecked.extend(comparison.add_fixed(entry, gone));
                comparison.add_lost_and_gained(entry, saved);
            } else {
                comparison.came.push(Item::new(Identity::of(entry)));
                came.push(row);
            }
        }
        self.mark_faults_of_known_bases(&came);
        pairs.iter().for_each(|&(row, saved)| comparison.add_new(&self.workloads[row], saved));
        let then = Vec::from_iter(pairs.iter().filter_map(|(_, saved)| *saved).chain(went));
        comparison.workloads = ThenAndNow { then: then.len(), now: pairs.len() };
        comparison.coverage.extend(LACKS.map(|(_, field)| {
            let had = then.iter().filter(|entry| entry.covers(field));
            let has = pairs.iter().filter(|(row, _)| !self.workloads[*row].lacks.contains(&field));
            CoverageChange { field, covered: ThenAndNow { then: had.count(), now: has.count() } }
        }));
        comparison.scope_differences.extend((!unchecked.is_empty()).then(|| {
            format!(
                "Some earlier findings could not be checked again, so they do not count as fixed. Their rules: {}.",
                Vec::from_iter(unchecked).join(", ")
            )
        }));
        self.comparison = Some(comparison);
    }

    /// Returns the workloads that both reports cover, and the earlier ones that are left over.
    fn pair_with<'a>(&self, earlier: &'a Earlier, overlap: &Overlap) -> (Vec<Pair<'a>>, Vec<&'a SavedEntry>) {
        let now = self.workloads.iter().enumerate().filter_map(|(row, entry)| {
            let rules = entry.findings.iter().map(|found| found.finding.rule.as_str()).collect();
            Some((row, overlap.candidate(&overlap.after, Identity::of(entry), entry.file.as_deref(), rules)?))
        });
        let then = earlier.workloads.iter().filter_map(|old| {
            let rules = old.findings.iter().map(|found| found.rule.as_str()).collect();
            Some((Some(old), overlap.candidate(&overlap.before, Identity::of_saved(old), old.file.as_deref(), rules)?))
        });
        let (rows, now): (Vec<_>, Vec<_>) = now.unzip();
        let (mut left, then): (Vec<_>, Vec<_>) = then.unzip();
        let saved = identity::pair(&now, &then).into_iter().map(|place| left[place?].take());
        (rows.into_iter().zip(saved).collect(), left.into_iter().flatten().collect())
    }
}

/// The position of a workload in this report, and its earlier self.
type Pair<'a> = (usize, Option<&'a SavedEntry>);

/// Marks the findings that the workload had. Each earlier finding covers one. Returns those that cover none.
fn mark_known<'a>(entry: &mut Entry, saved: &'a SavedEntry) -> Vec<&'a SavedFinding> {
    let mut left = Vec::from_iter(&saved.findings);
    for found in &mut entry.findings {
        let place = left.iter().position(|old| old.is_like(&found.finding));
        found.in_baseline = Some(place.map(|place| left.remove(place)).is_some());
    }
    left
}

fn scope_differences(earlier: &Earlier, report: &Report, Overlap { before, after, clusters }: &Overlap) -> Vec<String> {
    let source =
        |cluster: &Option<String>| cluster.as_ref().map_or("files".to_owned(), |name| format!("cluster {name}"));
    let required: Vec<&str> = report.required.iter().map(|field| field.key()).collect();
    let [then, now] = [&before.scope, &after.scope];
    let scopes = format!(
        "The scopes differ. The earlier report covers {}. This one covers {}.",
        then.describe(),
        now.describe()
    );
    let shared =
        if then.namespaces == now.namespaces { "" } else { "Only the namespaces that both cover are compared." };
    let version = earlier.probescope.as_deref().filter(|version| *version != report.probescope);
    let notes = [
        (before.cluster != after.cluster).then(|| {
            format!("The earlier report is of {}. This one is of {}.", source(&before.cluster), source(&after.cluster))
        }),
        clusters.as_ref().filter(|_| before.cluster != after.cluster).map(|shared| match shared.as_slice() {
            [] => "The two have no cluster in common, so nothing is compared.".to_owned(),
            _ => format!("Only {} is compared.", shared.join(" and ")),
        }),
        (then != now).then(|| words::sentences(&[&scopes, shared])),
        (!then.filters.is_empty() || !now.filters.is_empty())
            .then(|| "With a filter, a workload also comes or goes when it begins or ceases to match.".to_owned()),
        (!earlier.unread.is_empty())
            .then(|| "The earlier report is partial. A workload that came may only have been unread then.".to_owned()),
        (!report.unread.is_empty()).then(|| {
            "This report is partial. A workload that went, or a finding that is fixed, may only be unread now."
                .to_owned()
        }),
        (earlier.required != required).then(|| "The two reports require different settings.".to_owned()),
        version.map(|version| format!("The earlier report was made by probescope {version}, whose rules may differ.")),
        (before.time > after.time).then(|| "The other report is newer than this one.".to_owned()),
    ];
    notes.into_iter().flatten().collect()
}
