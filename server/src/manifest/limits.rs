//! Defines the limits on input. docs/check.md lists the same figures.

/// The maximum size of one file or of standard input, in bytes.
pub(crate) const INPUT: u64 = 4 << 30;
/// The maximum size of one document or list item, in bytes. etcd stores 1.5 MiB by default.
pub(crate) const OBJECT: usize = 64 << 20;
/// The bytes that each value counts for in addition to its text, so that many small values also reach the limit.
pub(crate) const VALUE_WEIGHT: usize = 32;
pub(crate) const NESTING: usize = 128;
/// Aliases may add this many bytes to a file, plus `EXPANSION_RATIO` times the bytes read so far.
pub(crate) const EXPANSION: usize = 16 << 20;
pub(crate) const EXPANSION_RATIO: usize = 20;

pub(crate) fn input_exceeded() -> String {
    format!("The input is larger than the limit of {} GiB.", INPUT >> 30)
}

pub(crate) fn object_exceeded() -> String {
    format!("This object is larger than the limit of {} MiB.", OBJECT >> 20)
}

pub(crate) fn nesting_exceeded() -> String {
    format!("Values are nested deeper than the limit of {NESTING} levels.")
}

pub(crate) fn expansion_exceeded() -> String {
    format!(
        "Aliases or parameters expand past the limit of {} MiB plus {EXPANSION_RATIO} times the input.",
        EXPANSION >> 20
    )
}
