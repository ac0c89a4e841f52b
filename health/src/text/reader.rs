//! Reads JSON tolerantly. A wrong value is reported as a problem next to the result, and never causes a failure.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A reason why the API server would reject a setting.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Problem {
    /// The path within the setting, such as `httpGet.port`. It is empty for the setting as a whole.
    pub path: String,
    pub message: String,
}

pub(crate) const INT32_MAX: i64 = i32::MAX as i64;

#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) problems: Vec<Problem>,
}

impl Reader {
    pub(crate) fn complain(&mut self, path: &str, message: impl Into<String>) {
        self.problems.push(Problem { path: path.to_owned(), message: message.into() });
    }

    pub(crate) fn integer(&mut self, path: &str, value: &Value, range: RangeInclusive<i64>) -> Option<i64> {
        let least = range.start();
        let most = range.end();
        let complaint = match value.as_i64() {
            Some(number) if range.contains(&number) => return Some(number),
            Some(number) if number < *least => format!("Must be {least} or more."),
            Some(_) => format!("Must be {most} or less."),
            None if value.is_null() => return None,
            None if value.as_str().is_some_and(|text| text.parse::<i64>().is_ok()) => {
                "Must be a number, without quotes.".to_owned()
            }
            None => "Must be a whole number.".to_owned(),
        };
        self.complain(path, complaint);
        None
    }

    /// Kubernetes treats an empty string as absent.
    pub(crate) fn text(&mut self, path: &str, value: &Value) -> Option<String> {
        if !value.is_null() && !value.is_string() {
            self.complain(path, "Must be text: put it in quotes.");
        }
        value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub(crate) fn list<'a>(&mut self, path: &str, value: &'a Value) -> &'a [Value] {
        if !value.is_null() && !value.is_array() {
            self.complain(path, "Must be a list.");
        }
        value.as_array().map_or(&[], Vec::as_slice)
    }
}

/// Returns the items of a list, and none for any other value.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
