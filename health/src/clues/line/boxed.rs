//! Joins the rows of the box in which Symfony and Laravel print an error. A row may end in the middle of a host name.

use std::iter::Peekable;

use crate::text::credentials::{self, MASK};

/// The characters between the margins, when there is no terminal to ask for its width.
const WIDTH: usize = 75;
const MARGIN: &str = "  ";

/// Returns the whole message, if `first` is a row that goes on in `unread`.
pub(super) fn message<'a>(first: &str, unread: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<String> {
    let is_full = |row: &str| !row.ends_with(MARGIN);
    let mut joined = format!("{MARGIN}{}", row(first).filter(|row| is_full(row))?);
    while is_full(&joined)
        && let Some(next) = unread.next_if(|next| row(next).is_some())
    {
        joined.extend(row(next));
    }
    // A password that was cut in two has not been recognised yet.
    Some(credentials::text(&joined))
}

/// Redaction changes the width of a row.
fn row(line: &str) -> Option<&str> {
    line.strip_prefix(MARGIN)?.strip_suffix(MARGIN).filter(|row| row.chars().count() == WIDTH || row.contains(MASK))
}
