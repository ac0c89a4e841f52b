//! Predicts the names of a workload's pods, to find pods that are gone. Prometheus knows a pod only by its name.

use crate::model::kind::NamePart;
use crate::text::promql;
use crate::{Evidence, Kind};

/// Kubernetes cuts the prefix of a generated name to this length, to leave room for the random part.
const MAX_STEM_LENGTH: usize = 58;
/// The alphabet of a random suffix. It has no vowels, so `cart-api` is not mistaken for a pod of `cart`.
const RANDOM: &str = "2456789bcdfghjklmnpqrstvwxz";
/// The characters of the `RANDOM` alphabet that encode the ten decimal digits of a hash.
const HASH: &str = "456789bcdf";
const DIGITS: &str = "0123456789";
/// Names that follow no scheme are added only up to this limit, so that a query stays small.
const MAX_EXTRA_NAMES: usize = 200;

/// A set of pod names.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct PodNames(Vec<Shape>);

/// A name pattern, with one slot for each character.
type Shape = Vec<Slot>;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Slot {
    Is(char),
    AnyOf(&'static str),
}

impl PodNames {
    /// Returns all names that a workload of this kind and name can give its pods.
    pub fn of(kind: Kind, name: &str) -> Self {
        let mut shapes: Vec<Shape> = kind.facts().pod_names.iter().flat_map(|parts| shapes(name, parts)).collect();
        shapes.dedup();
        Self(shapes)
    }

    /// Returns the names from [`Self::of`] and those that only the cluster shows, as for a Job created by hand from a
    /// CronJob.
    pub(crate) fn past_and_present(evidence: &Evidence<'_>) -> Self {
        let mut names = Self::of(evidence.workload.key.kind, &evidence.workload.key.name);
        let pod_owners = evidence.pod_owners.iter().filter(|pod_owner| pod_owner.key.kind.facts().through.is_none());
        names.add(pod_owners.flat_map(|pod_owner| Self::of(pod_owner.key.kind, &pod_owner.key.name).0));
        names.add(evidence.retired.iter().flat_map(|set| Self::of(Kind::ReplicaSet, &set.name).0));
        names.add(evidence.pods().iter().map(|observed| literal(&observed.pod.name)));
        names
    }

    pub(crate) fn present(evidence: &Evidence<'_>) -> Self {
        let mut names = Self::default();
        names.add(evidence.pods().iter().map(|observed| literal(&observed.pod.name)));
        names
    }

    fn add(&mut self, shapes: impl Iterator<Item = Shape>) {
        for shape in shapes {
            if self.0.len() < MAX_EXTRA_NAMES && !self.covers(&shape) {
                self.0.push(shape);
            }
        }
    }

    fn covers(&self, shape: &Shape) -> bool {
        let holds = |(wide, narrow): (&Slot, &Slot)| match (wide, narrow) {
            (Slot::AnyOf(set), Slot::Is(character)) => set.contains(*character),
            _ => wide == narrow,
        };
        self.0.iter().any(|known| known.len() == shape.len() && known.iter().zip(shape).all(holds))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.covers(&literal(name))
    }

    /// Returns whether some naming scheme of `other` gives only names that are in this set.
    pub(crate) fn shares_a_scheme_with(&self, other: &PodNames) -> bool {
        other.0.iter().any(|shape| self.covers(shape))
    }

    /// Returns a regex in RE2 syntax, which must be matched against a whole name.
    pub fn regex(&self) -> String {
        let run = |run: &[Slot]| match run {
            [Slot::AnyOf(set), ..] => format!("[{set}]{{{}}}", run.len()),
            [Slot::Is(character), ..] => promql::regex_literal(&character.to_string()).repeat(run.len()),
            [] => String::new(),
        };
        let shapes = self.0.iter().map(|shape| shape.chunk_by(|a, b| a == b).map(run).collect::<String>());
        // An empty pattern would match the series that have no pod. `_` matches nothing, because no pod name has an
        // underscore.
        Some(shapes.collect::<Vec<_>>().join("|"))
            .filter(|pattern| !pattern.is_empty())
            .unwrap_or_else(|| "_".to_owned())
    }
}

fn literal(text: &str) -> Shape {
    text.chars().map(Slot::Is).collect()
}

fn shapes(name: &str, parts: &[NamePart]) -> Vec<Shape> {
    parts.iter().fold(vec![literal(name)], |stems, part| {
        let any =
            |set, least: u8, most: u8| (least..=most).map(|length| vec![Slot::AnyOf(set); length.into()]).collect();
        let (endings, room): (Vec<Shape>, usize) = match *part {
            NamePart::TemplateHash => (any(HASH, 6, 10), usize::MAX),
            NamePart::Number(least, most) => (any(DIGITS, least, most), usize::MAX),
            NamePart::Word(word) => (vec![literal(word)], usize::MAX),
            NamePart::Random => (any(RANDOM, 5, 5), MAX_STEM_LENGTH),
        };
        let join = |stem: &Shape, ending: &Shape| {
            stem.iter().chain(&[Slot::Is('-')]).take(room).chain(ending).copied().collect()
        };
        stems.iter().flat_map(|stem| endings.iter().map(move |ending| join(stem, ending))).collect()
    })
}
