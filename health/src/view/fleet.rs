//! Searches, filters, sorts and pages the fleet.

mod smallest;
mod window;

use std::cmp::Ordering;
use std::sync::Arc;

use self::smallest::Smallest;
pub use self::window::Window;
use crate::rules::RULES;
use crate::view::{BrokenRule, Summary};
use crate::{Cause, Field, Health, Key, Kind, Seconds, Time};

pub(crate) const DEFAULT_LIMIT: u32 = 50;
pub(crate) const MAX_LIMIT: u32 = 500;
const MAX_SEARCH_LENGTH: usize = 500;
const PREFETCHED_ROWS: usize = 64;

/// The values of the `lacks` filter.
pub const LACKS: [(&str, Field); 4] = [
    ("startup", Field::StartupProbe),
    ("liveness", Field::LivenessProbe),
    ("readiness", Field::ReadinessProbe),
    ("prestop", Field::PreStop),
];

/// The whole view state of the fleet page. It is kept in the URL.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub search: String,
    pub namespace: Option<String>,
    pub kind: Option<Kind>,
    pub health: Option<Health>,
    pub lacks: Option<Field>,
    /// The name of a rule that the listed workloads must break.
    pub rule: Option<&'static str>,
    /// A cause that one of the diagnoses of each listed workload must have.
    pub cause: Option<Cause>,
    pub sort: Sort,
    pub reversed: bool,
    pub limit: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Sort {
    Health,
    Name,
    Namespace,
    Since,
    Pods,
    Restarts,
    Grace,
}

#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{parameter} must be {expected}.")]
pub struct QueryError {
    pub parameter: String,
    pub(super) expected: String,
}

/// One page of the fleet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub total: u32,
    pub items: Vec<Arc<Summary>>,
    /// The number of rows for each value of [`Health::ALL`], in that order. All filters apply except the health filter.
    pub by_health: [u32; 6],
}

impl Sort {
    pub const ALL: [Sort; 7] =
        [Sort::Health, Sort::Since, Sort::Name, Sort::Namespace, Sort::Pods, Sort::Restarts, Sort::Grace];

    pub const fn slug(self) -> &'static str {
        match self {
            Sort::Health => "health",
            Sort::Name => "name",
            Sort::Namespace => "namespace",
            Sort::Since => "since",
            Sort::Pods => "pods",
            Sort::Restarts => "restarts",
            Sort::Grace => "grace",
        }
    }

    /// Compares two rows. Names sort from A to Z, and everything else sorts worst, longest or largest first.
    fn compare(self, a: &Rank<'_>, b: &Rank<'_>) -> Ordering {
        let unready = |row: &Rank<'_>| u64::from(row.wanted.saturating_sub(row.ready.unwrap_or(row.wanted)));
        let by_share = || (unready(b) * u64::from(a.wanted.max(1))).cmp(&(unready(a) * u64::from(b.wanted.max(1))));
        let first = match self {
            Sort::Health => a.health.cmp(&b.health).then_with(by_share),
            Sort::Name => Ordering::Equal,
            Sort::Namespace => a.key.namespace.cmp(&b.key.namespace),
            Sort::Since => a.since.cmp(&b.since),
            Sort::Pods => b.wanted.cmp(&a.wanted),
            Sort::Restarts => b.restarts.cmp(&a.restarts),
            Sort::Grace => b.termination_grace_period_seconds.cmp(&a.termination_grace_period_seconds),
        };
        first.then_with(|| a.key.name.cmp(&b.key.name)).then_with(|| (a.key, a.cluster).cmp(&(b.key, b.cluster)))
    }
}

/// The fields of a row that a query may read. Filters and sort orders use only these, so every query counts and places
/// two rows with an equal rank in the same way.
#[derive(PartialEq)]
struct Rank<'a> {
    health: Health,
    since: Option<Time>,
    ready: Option<u32>,
    wanted: u32,
    restarts: u32,
    termination_grace_period_seconds: Seconds,
    cluster: &'a str,
    key: &'a Key,
    lacks: &'a [Field],
    findings: &'a [BrokenRule],
    causes: &'a [Cause],
}

impl<'a> Rank<'a> {
    fn of(row: &'a Summary) -> Self {
        Self {
            health: row.health,
            since: row.since,
            ready: row.ready,
            wanted: row.wanted,
            restarts: row.restarts,
            termination_grace_period_seconds: row.termination_grace_period_seconds,
            cluster: &row.cluster,
            key: &row.key,
            lacks: &row.lacks,
            findings: &row.findings,
            causes: &row.causes,
        }
    }
}

impl Default for Query {
    fn default() -> Self {
        Self {
            search: String::new(),
            namespace: None,
            kind: None,
            health: None,
            lacks: None,
            rule: None,
            cause: None,
            sort: Sort::Health,
            reversed: false,
            limit: DEFAULT_LIMIT,
            offset: 0,
        }
    }
}

impl Query {
    /// Parses the URL parameters. An empty value sets no filter, and an unknown parameter is ignored.
    pub fn parse<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Query, QueryError> {
        let mut query = Query::default();
        for (parameter, text) in
            pairs.into_iter().map(|(name, text)| (name, text.trim())).filter(|(_, text)| !text.is_empty())
        {
            let wrong = |expected: String| QueryError { parameter: parameter.to_owned(), expected };
            let number = || text.parse::<u32>().map_err(|_| wrong("a whole number, 0 or more".to_owned()));
            match parameter {
                "q" if text.len() > MAX_SEARCH_LENGTH => {
                    return Err(wrong(format!("at most {MAX_SEARCH_LENGTH} bytes")));
                }
                "q" => query.search = text.to_owned(),
                "namespace" => query.namespace = Some(text.to_owned()),
                "kind" => {
                    let slug = Kind::parse_kubectl(text).map_or(text, |kind| kind.slug());
                    query.kind = Some(one_of(slug, &Kind::ALL.map(|kind| (kind.slug(), kind))).map_err(wrong)?);
                }
                "health" => {
                    query.health =
                        Some(one_of(text, &Health::ALL.map(|health| (health.slug(), health))).map_err(wrong)?)
                }
                "lacks" => query.lacks = Some(one_of(text, &LACKS).map_err(wrong)?),
                "rule" => {
                    let names: Vec<_> = RULES.iter().map(|rule| (rule.name, rule.name)).collect();
                    query.rule = Some(one_of(text, &names).map_err(wrong)?);
                }
                "cause" => {
                    let causes: Vec<_> = Cause::ALL.iter().map(|cause| (cause.slug(), *cause)).collect();
                    query.cause = Some(one_of(text, &causes).map_err(wrong)?);
                }
                "sort" => {
                    query.reversed = text.starts_with('-');
                    query.sort = one_of(text.trim_start_matches('-'), &Sort::ALL.map(|sort| (sort.slug(), sort)))
                        .map_err(wrong)?;
                }
                "limit" => query.limit = number()?.min(MAX_LIMIT),
                "offset" => query.offset = number()?,
                _ => {}
            }
        }
        Ok(query)
    }

    /// Returns the parameters that differ from their defaults.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let sort = format!("{}{}", if self.reversed { "-" } else { "" }, self.sort.slug());
        let pairs = [
            ("q", Some(self.search.clone()).filter(|search| !search.is_empty())),
            ("namespace", self.namespace.clone()),
            ("kind", self.kind.map(|kind| kind.slug().to_owned())),
            ("health", self.health.map(|health| health.slug().to_owned())),
            ("lacks", LACKS.iter().find(|(_, field)| Some(*field) == self.lacks).map(|(slug, _)| (*slug).to_owned())),
            ("rule", self.rule.map(str::to_owned)),
            ("cause", self.cause.map(|cause| cause.slug().to_owned())),
            ("sort", Some(sort).filter(|sort| sort != Sort::Health.slug())),
            ("limit", (self.limit != DEFAULT_LIMIT).then(|| self.limit.to_string())),
            ("offset", (self.offset != 0).then(|| self.offset.to_string())),
        ];
        pairs.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }

    pub fn is_filtered(&self) -> bool {
        !self.search.is_empty()
            || self.namespace.is_some()
            || self.kind.is_some()
            || self.health.is_some()
            || self.lacks.is_some()
            || self.rule.is_some()
            || self.cause.is_some()
    }

    pub fn run<'a>(&self, rows: impl Iterator<Item = &'a Arc<Summary>>) -> Listing {
        let search = self.search.to_lowercase();
        let terms: Vec<&str> = search.split_whitespace().collect();
        let mut listing = Listing::default();
        let mut first = Smallest::new(self.offset.saturating_add(self.limit), |a: &&Arc<Summary>, b| self.order(a, b));
        let rows = Vec::from_iter(rows);
        let rows = rows.chunks(PREFETCHED_ROWS).inspect(|chunk| prefetch(chunk)).flatten();
        for row in rows.filter(|row| self.admits(&Rank::of(row), &terms)) {
            listing.by_health[row.health as usize] += 1;
            if self.health.is_none_or(|health| row.health == health) {
                listing.total += 1;
                first.offer(row);
            }
        }
        listing.items = first.sorted().iter().skip(self.offset as usize).map(|row| Arc::clone(row)).collect();
        listing
    }

    /// Merges several fleets into one page. Each of `parts` must hold its rows from the first to the end of this page.
    pub fn merge(&self, parts: &[Listing]) -> Listing {
        let sum = |count: &dyn Fn(&Listing) -> u32| parts.iter().map(count).fold(0, u32::saturating_add);
        Listing {
            total: sum(&|part| part.total),
            by_health: std::array::from_fn(|place| sum(&|part| part.by_health[place])),
            ..self.run(parts.iter().flat_map(|part| &part.items))
        }
    }

    fn order(&self, a: &Summary, b: &Summary) -> Ordering {
        let [a, b] = [Rank::of(a), Rank::of(b)];
        // Rows with no problem come last in both directions.
        let is_undated = |row: &Rank<'_>| self.sort == Sort::Since && row.since.is_none();
        let [first, second] = if self.reversed { [&b, &a] } else { [&a, &b] };
        is_undated(&a).cmp(&is_undated(&b)).then_with(|| self.sort.compare(first, second))
    }

    fn admits(&self, row: &Rank<'_>, terms: &[&str]) -> bool {
        self.namespace.as_ref().is_none_or(|namespace| row.key.namespace == *namespace)
            && self.kind.is_none_or(|kind| row.key.kind == kind)
            && self.lacks.is_none_or(|field| row.lacks.contains(&field))
            && self.rule.is_none_or(|rule| row.findings.iter().any(|broken| broken.rule == rule))
            && self.cause.is_none_or(|cause| row.causes.contains(&cause))
            && terms.iter().all(|term| mentions(row, term))
    }
}

/// Brings the names of the rows into the cache. They lie all over the heap, so waiting for them is most of a query's
/// time. The processor waits for many at once only in a loop that is as short as this one.
fn prefetch(rows: &[&Arc<Summary>]) {
    let first_byte = |text: &str| usize::from(text.bytes().next().unwrap_or_default());
    let read = |row: &&Arc<Summary>| first_byte(&row.key.name) + first_byte(&row.key.namespace) + row.health as usize;
    std::hint::black_box(rows.iter().map(read).sum::<usize>());
}

/// Returns `offset`, or the start of the last page if the list has become too short for it.
pub fn page_start(offset: u32, limit: u32, total: u32) -> u32 {
    if offset < total { offset } else { total.saturating_sub(1).checked_div(limit).map_or(0, |pages| pages * limit) }
}

/// Returns whether a search term matches a row. A term can be a part of a name, `namespace/name`, kubectl's
/// `kind/name`, or a pod name pasted from an alert.
fn mentions(row: &Rank<'_>, term: &str) -> bool {
    let namespace = &row.key.namespace;
    let name = &row.key.name;
    let is_suffix = if row.key.kind == Kind::StatefulSet { is_ordinal_suffix } else { is_pod_suffix };
    let names_its_pod = |term: &str| term.strip_prefix(row.key.own_name()).is_some_and(is_suffix);
    // Only the name of an unknown controller has capitals, because it starts with the controller's kind.
    let names_its_kind = |term: &str| row.key.kind == Kind::Controller && name.to_lowercase().contains(term);
    let names = |term: &str| name.contains(term) || names_its_pod(term) || names_its_kind(term);
    let Some((scope, rest)) = term.split_once('/') else { return names(term) || namespace.contains(term) };
    let is_in_scope = || match Kind::parse_kubectl(scope) {
        Some(Kind::Pod) if names_its_pod(rest) => true,
        // `ds` is a kind, and must not match the namespace `backends`.
        Some(kind) => kind == row.key.kind || namespace == scope,
        None => namespace.ends_with(scope),
    };
    names(rest) && is_in_scope()
}

fn is_ordinal_suffix(suffix: &str) -> bool {
    suffix.strip_prefix('-').is_some_and(|ordinal| ordinal.parse::<u32>().is_ok())
}

/// Recognises a generated suffix: `-<hash>-<five characters>` or `-<five characters>`. It has no vowels, so no word
/// matches.
fn is_pod_suffix(suffix: &str) -> bool {
    let is_generated =
        |part: &str| part.len() >= 5 && part.bytes().all(|b| b.is_ascii_alphanumeric() && !b"aeiou".contains(&b));
    suffix.strip_prefix('-').is_some_and(|rest| {
        rest.split('-').all(is_generated)
            && rest.rsplit('-').next().is_some_and(|last| last.len() == 5 && !last.bytes().all(|b| b.is_ascii_digit()))
    })
}

fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(slug, _)| slug.eq_ignore_ascii_case(text)).map(|(_, choice)| *choice);
    found.ok_or_else(|| format!("one of {}", choices.iter().map(|(slug, _)| *slug).collect::<Vec<_>>().join(", ")))
}
