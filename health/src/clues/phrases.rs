//! The tables of phrases, and the search for them.
//!
//! A table separates its phrases with commas. Case and punctuation do not count. `(a|b c|)` is a choice, `*` stands for
//! up to 16 words, and a name such as `$cannot` is a choice from `synonyms.rs`.

mod kinds;
mod labels;
mod meaning;
mod search;
mod signs;
mod synonyms;

pub(super) use self::meaning::{Class, Label, Meaning, Sign};
pub(super) use self::search::{Hit, find};
