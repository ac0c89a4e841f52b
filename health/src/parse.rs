//! Parses the API server's JSON directly into the model's types. Fields that are not listed here are skipped, so
//! env values leave the parser only as hashes.

mod authors;
mod condition;
mod container_spec;
mod custom;
mod event;
mod last_words;
mod launch;
mod meta;
mod pod;
mod relay;
mod revision;
mod service;
mod template;
mod variables;
mod workload;

use serde::Deserialize;

pub use self::authors::{change_record, writers};
pub use self::container_spec::container_spec;
pub use self::custom::workloads;
pub use self::event::event;
pub use self::meta::{Identity, identity};
pub use self::pod::{ReadPod, pod};
pub use self::revision::revision;
pub use self::service::service;
pub use self::variables::keep_variable_names;
pub use self::workload::workload;
pub(crate) use self::workload::{lone_container, pods_of, without_template};

/// This error says where the JSON is wrong but never quotes it, because the value could be a secret.
#[derive(Debug, thiserror::Error)]
#[error("unexpected JSON at column {column}")]
pub struct ParseError {
    column: usize,
}

pub(crate) fn from_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ParseError> {
    serde_json::from_str(json).map_err(|error| ParseError { column: error.column() })
}

/// Deserializes `null` as the default value, because Go sometimes writes an empty list or object as `null`.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Default + Deserialize<'de>,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
