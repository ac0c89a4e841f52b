//! The ways in which controllers name their pods.

/// What follows the workload's name in that of a pod, each after a hyphen.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum NamePart {
    TemplateHash,
    /// From so many digits to so many.
    Number(u8, u8),
    Word(&'static str),
    /// Always the last.
    Random,
}

pub(super) const OWN: &[NamePart] = &[];
pub(super) const GENERATED: &[NamePart] = &[NamePart::Random];
pub(super) const NUMBERED: &[NamePart] = &[NamePart::Number(1, 4)];
pub(super) const BY_REPLICA_SET: &[NamePart] = &[NamePart::TemplateHash, NamePart::Random];
/// A Job is named for its minute since 1970.
pub(super) const BY_SCHEDULED_JOB: &[NamePart] = &[NamePart::Number(8, 8), NamePart::Random];
