//! Compares a report with an earlier one.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::earlier::{SavedEntry, place_of};
use super::{Earlier, Entry, Extent, Report};
use crate::text::words;
use crate::view::fleet::LACKS;
use crate::{Field, Kind, Time};

/// What has changed since an earlier report. Only the namespaces that both reports cover are compared.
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

/// A workload, or one of its findings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ComparisonItem))]
pub struct Item {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The reason of a waiver.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Item {
    fn new(cluster: &Option<String>, namespace: &str, kind: &str, name: &str) -> Item {
        let [namespace, kind, name] = [namespace, kind, name].map(str::to_owned);
        Item { cluster: cluster.clone(), namespace, kind, name, rule: None, container: None, reason: None }
    }

    fn of(entry: &Entry) -> Item {
        Item::new(&entry.cluster, &entry.key.namespace, entry.key.kind.slug(), &entry.key.name)
    }

    fn finding(self, rule: &str, container: &Option<String>) -> Item {
        Item { rule: Some(rule.to_owned()), container: container.clone(), ..self }
    }

    /// Returns a line such as `no-drain: Deployment shop/cart, container app`.
    pub fn describe(&self) -> String {
        let part =
            |lead: &str, text: &Option<String>| text.as_ref().map(|text| format!("{lead}{text}")).unwrap_or_default();
        format!(
            "{}{} {}/{}{}{}{}",
            self.rule.as_ref().map(|rule| format!("{rule}: ")).unwrap_or_default(),
            Kind::parse(&self.kind).map_or(self.kind.as_str(), |kind| kind.title()),
            self.namespace,
            self.name,
            part(" on ", &self.cluster),
            part(", container ", &self.container),
            part(". Reason: ", &self.reason)
        )
    }
}

impl Comparison {
    /// Returns each list with its heading.
    pub fn lists(&self) -> [(&'static str, &[Item]); 5] {
        [
            ("New findings", &self.new),
            ("Fixed findings", &self.fixed),
            ("Newly waived findings", &self.newly_waived),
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
}

impl Report {
    /// Adds the comparison with `earlier`, and marks the findings that it had.
    pub fn compare_with(&mut self, earlier: &Earlier) {
        let still_open = earlier.mark(self);
        let covers = |namespaces: &[String], name: &String| namespaces.is_empty() || namespaces.contains(name);
        let [before, after] = [earlier.extent(), self.extent()];
        let is_shared = |name: &String| covers(&before.scope.namespaces, name) && covers(&after.scope.namespaces, name);
        let now: Vec<&Entry> = self.workloads.iter().filter(|entry| is_shared(&entry.key.namespace)).collect();
        let then: Vec<(usize, &SavedEntry)> =
            earlier.workloads.iter().enumerate().filter(|(_, entry)| is_shared(&entry.namespace)).collect();
        let coverage = LACKS.map(|(_, field)| {
            let had = then.iter().filter(|(_, entry)| entry.lacks.iter().all(|key| key != field.key()));
            let has = now.iter().filter(|entry| !entry.lacks.contains(&field));
            CoverageChange { field, covered: ThenAndNow { then: had.count(), now: has.count() } }
        });
        let mut comparison = Comparison {
            time: before.time,
            scope_differences: scope_differences((earlier, &before), (self, &after)),
            workloads: ThenAndNow { then: then.len(), now: now.len() },
            coverage: coverage.into(),
            ..Comparison::default()
        };
        let mut unchecked = BTreeSet::new();
        let (pairs, went) = pair(&now, &then);
        for (entry, saved) in pairs {
            let item = |rule: &str, container: &Option<String>| Item::of(entry).finding(rule, container);
            let new = entry.findings.iter().filter(|found| found.is_new());
            comparison.new.extend(new.map(|found| item(&found.finding.rule, &found.finding.container)));
            let was_waived =
                |finding| saved.is_some_and(|(_, saved)| saved.waived.iter().any(|old| old.is_like(finding)));
            comparison.newly_waived.extend(entry.waived.iter().filter(|waived| !was_waived(&waived.finding)).map(
                |waived| {
                    let reason = Some(waived.reason.clone()).filter(|reason| !reason.is_empty());
                    Item { reason, ..item(&waived.finding.rule, &waived.finding.container) }
                },
            ));
            let Some((row, saved)) = saved else {
                comparison.came.push(Item::of(entry));
                continue;
            };
            for (column, old) in saved.findings.iter().enumerate() {
                if still_open.contains(&(row, column)) || entry.waived.iter().any(|now| old.is_like(&now.finding)) {
                    continue;
                }
                if old.was_checked_in(entry, &self.required) {
                    comparison.fixed.push(item(&old.rule, &old.container));
                } else {
                    unchecked.insert(old.rule.as_str());
                }
            }
        }
        comparison.scope_differences.extend((!unchecked.is_empty()).then(|| {
            format!(
                "Some earlier findings could not be checked again, so they do not count as fixed. Their rules: {}.",
                Vec::from_iter(unchecked).join(", ")
            )
        }));
        comparison.went =
            went.iter().map(|old| Item::new(&old.cluster, &old.namespace, &old.kind, &old.name)).collect();
        self.comparison = Some(comparison);
    }
}

type Pair<'a> = (&'a Entry, Option<(usize, &'a SavedEntry)>);

/// Gives each workload its earlier self, if it has one. Also returns the earlier workloads that are left over.
fn pair<'a>(now: &[&'a Entry], then: &[(usize, &'a SavedEntry)]) -> (Vec<Pair<'a>>, Vec<&'a SavedEntry>) {
    let present: HashSet<String> = now.iter().copied().map(place_of).collect();
    let mut left: HashMap<_, Vec<(usize, &SavedEntry)>> = HashMap::new();
    for &(row, old) in then.iter().rev() {
        let identity = (old.namespace.as_str(), old.kind.as_str(), old.name.as_str(), old.place(&present));
        left.entry(identity).or_default().push((row, old));
    }
    let mut pairs: Vec<Pair<'_>> = now.iter().map(|entry| (*entry, None)).collect();
    for is_exact in [true, false] {
        for (entry, saved) in pairs.iter_mut().filter(|(_, saved)| saved.is_none()) {
            let place = if is_exact { place_of(entry) } else { String::new() };
            let identity = (entry.key.namespace.as_str(), entry.key.kind.slug(), entry.key.name.as_str(), place);
            *saved = left.get_mut(&identity).and_then(Vec::pop);
        }
    }
    let mut went: Vec<_> = left.into_values().flatten().collect();
    went.sort_by_key(|(row, _)| *row);
    (pairs, went.into_iter().map(|(_, old)| old).collect())
}

fn scope_differences((earlier, before): (&Earlier, &Extent), (report, after): (&Report, &Extent)) -> Vec<String> {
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
