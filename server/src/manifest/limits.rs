//! What the reader refuses. docs/check.md lists the same figures.

/// Of one file or of standard input, in bytes.
pub const INPUT: u64 = 4 << 30;
/// Of one document or list item, in bytes. etcd stores 1.5 MiB by default.
pub const OBJECT: usize = 64 << 20;
/// What a value counts for beside its text, so that many small values are limited as one large one is.
pub const VALUE_WEIGHT: usize = 32;
pub const NESTING: usize = 128;
/// Aliases may add this much to a file, and `EXPANSION_RATIO` times what has been read of it.
pub const EXPANSION: usize = 16 << 20;
pub const EXPANSION_RATIO: usize = 20;

pub fn input_exceeded() -> String {
    format!("The input is larger than the limit of {} GiB.", INPUT >> 30)
}

pub fn object_exceeded() -> String {
    format!("This object is larger than the limit of {} MiB.", OBJECT >> 20)
}

pub fn nesting_exceeded() -> String {
    format!("Values are nested deeper than the limit of {NESTING} levels.")
}

pub fn expansion_exceeded() -> String {
    format!(
        "Aliases or parameters expand past the limit of {} MiB plus {EXPANSION_RATIO} times the input.",
        EXPANSION >> 20
    )
}
