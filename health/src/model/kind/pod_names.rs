//! The ways in which controllers name their pods.

/// A part of a pod's name. The parts follow the workload's name, each after a hyphen.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum NamePart {
    TemplateHash,
    /// A number, with its minimum and maximum count of digits.
    Number(u8, u8),
    Word(&'static str),
    /// The random suffix, which is always the last part.
    Random,
}

pub(super) const OWN: &[NamePart] = &[];
pub(super) const GENERATED: &[NamePart] = &[NamePart::Random];
pub(super) const NUMBERED: &[NamePart] = &[NamePart::Number(1, 4)];
pub(super) const BY_REPLICA_SET: &[NamePart] = &[NamePart::TemplateHash, NamePart::Random];
/// A CronJob names each Job after its scheduled time, in minutes since 1970.
pub(super) const BY_SCHEDULED_JOB: &[NamePart] = &[NamePart::Number(8, 8), NamePart::Random];
