//! Formats numbers and durations for people to read.

use crate::Seconds;

/// Formats the exact duration of a setting, such as `45 s`, `500 s` or `5 min`.
pub fn seconds(Seconds(seconds): Seconds) -> String {
    let whole = |(length, unit): (i64, &str)| {
        (seconds >= 2 * length && seconds % length == 0).then(|| format!("{} {unit}", seconds / length))
    };
    [(86_400, "days"), (3_600, "h"), (60, "min")].into_iter().find_map(whole).unwrap_or_else(|| format!("{seconds} s"))
}

/// Formats an elapsed time, rounded down to its largest unit.
pub fn age(Seconds(seconds): Seconds) -> String {
    match seconds.max(0) {
        s @ ..120 => format!("{s} s"),
        s @ ..7_200 => format!("{} min", s / 60),
        s @ ..172_800 => format!("{} h", s / 3_600),
        s => format!("{} days", s / 86_400),
    }
}

/// Gives the time between two moments. Times are whole seconds, so two equal ones do not mean that no time passed.
pub fn lasted(seconds: Seconds) -> String {
    if seconds < Seconds(1) { "under 1 s".to_owned() } else { age(seconds) }
}

/// Formats a number with its noun, such as `1 pod` or `3 pods`.
pub fn count(number: impl Into<i64>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Returns a sentence such as `9 of 9 pods used the whole 30 s and were killed.`
pub(crate) fn killed(killed: usize, of: usize, grace: Seconds) -> String {
    let pods = count(i64::try_from(of).unwrap_or(i64::MAX), "pod");
    format!(
        "{killed} of {pods} used the whole {} and {} killed.",
        seconds(grace),
        if killed == 1 { "was" } else { "were" }
    )
}

/// Cuts `text` to at most `limit` characters, and adds an ellipsis if it was longer.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Cuts the middle out of `text`, so that at most `limit` characters remain. An error's cause is usually at its end.
pub(crate) fn shorten_middle(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let head = text.chars().take(limit / 3);
    head.chain(['…']).chain(text.chars().skip(length - (limit - limit / 3))).collect()
}

/// Puts `text` between backticks, which pages show in code type.
pub(crate) fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

/// Joins items as in `a, b and c`.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Joins the sentences that are not empty.
pub(crate) fn sentences(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
