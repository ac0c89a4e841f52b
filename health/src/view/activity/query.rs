//! The filters of Activity.

use super::RETENTION;
use crate::view::fleet::QueryError;
use crate::{Seconds, Time};

const EXPECTED_TIME: &str = "a duration such as 30m, or a time with its zone such as 2026-01-31T03:10:00Z";

/// The whole view state of the Activity page. It is kept in the URL.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ActivityQuery {
    pub namespace: Option<String>,
    /// Each bound is kept as it was given, so that `1h` moves with the clock.
    pub since: Option<String>,
    pub until: Option<String>,
}

impl ActivityQuery {
    /// Parses the URL parameters. An empty value sets no filter, and an unknown parameter is ignored.
    pub fn parse<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<ActivityQuery, QueryError> {
        let mut query = ActivityQuery::default();
        for (parameter, text) in pairs.into_iter().map(|(name, text)| (name, text.trim())) {
            let given = Some(text.to_owned()).filter(|text| !text.is_empty());
            match parameter {
                "since" | "until" if given.is_some() && moment(text, Time(0)).is_none() => {
                    return Err(QueryError { parameter: parameter.to_owned(), expected: EXPECTED_TIME.to_owned() });
                }
                "since" => query.since = given,
                "until" => query.until = given,
                "namespace" => query.namespace = given,
                _ => {}
            }
        }
        Ok(query)
    }

    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let pairs = [("namespace", &self.namespace), ("since", &self.since), ("until", &self.until)];
        pairs.into_iter().filter_map(|(name, text)| Some((name, text.clone()?))).collect()
    }

    pub(super) fn range(&self, now: Time) -> (Time, Time) {
        let read = |bound: &Option<String>| moment(bound.as_deref()?, now);
        let oldest = now - RETENTION;
        (read(&self.since).map_or(oldest, |since| since.max(oldest)), read(&self.until).unwrap_or(Time(i64::MAX)))
    }
}

fn moment(text: &str, now: Time) -> Option<Time> {
    let ago = || {
        let span: jiff::Span = text.parse().ok()?;
        Some(now - Seconds(span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.as_secs()).abs())
    };
    // A page shows a time with `UTC` after it. In a URL, the `+` of a zone becomes a space unless it is escaped.
    let spellings = [text.replace(" UTC", "Z"), text.replace(' ', "+")];
    let stamp = spellings.iter().find_map(|spelling| spelling.parse::<jiff::Timestamp>().ok());
    stamp.map(|stamp| Time(stamp.as_second())).or_else(ago)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_as_people_and_programs_write_it() {
        let now = Time(100_000);
        for (text, expected) in [
            ("30m", Some(98_200)),
            ("1h30m", Some(94_600)),
            ("2 hours", Some(92_800)),
            ("1d", Some(13_600)),
            ("1970-01-01T03:10:00Z", Some(11_400)),
            ("1970-01-01T03:10:00.250Z", Some(11_400)),
            ("1970-01-01 03:10:00 UTC", Some(11_400)),
            ("1970-01-01T04:10:00+01:00", Some(11_400)),
            ("1970-01-01T04:10:00 01:00", Some(11_400)),
            ("1970-01-01T03:10:00", None),
            ("3:10", None),
            ("30", None),
        ] {
            assert_eq!(moment(text, now), expected.map(Time), "{text}");
        }
    }
}
