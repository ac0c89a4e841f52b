//! Reads `end2end/scenarios`: the manifests, and the answers that they must get.

use std::fs;
use std::path::{Path, PathBuf};

use health::{Key, Kind};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) const NAMESPACE: &str = "scenarios";

/// One row of `answers.tsv`. `docs/development.md` describes the columns.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Scenario {
    pub(crate) workload: String,
    pub(crate) step: String,
    pub(crate) told: String,
    pub(crate) investigated: String,
    pub(crate) container: String,
    pub(crate) fix: String,
    pub(crate) rule: String,
    pub(crate) earlier: String,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../end2end/scenarios")
}

pub(crate) fn all() -> Vec<Scenario> {
    table("answers.tsv")
}

pub(crate) fn table<Row: DeserializeOwned>(name: &str) -> Vec<Row> {
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder().join(name)).unwrap();
    table.deserialize().map(Result::unwrap).collect()
}

/// Returns the objects of all files of faults, moved to one namespace.
pub(crate) fn manifests() -> Vec<Value> {
    let paths = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.to_string_lossy().ends_with("faults.yaml"));
    let read = |path| serde_saphyr::from_multiple::<Value>(&fs::read_to_string(path).unwrap()).unwrap();
    let mut objects: Vec<Value> = files.flat_map(read).filter(|object| object["kind"] != "Namespace").collect();
    objects.iter_mut().for_each(|object| object["metadata"]["namespace"] = NAMESPACE.into());
    objects
}

/// Returns `None` for an object that is no workload.
pub(crate) fn key_of(object: &Value) -> Option<Key> {
    let kind = Kind::of_object(object["apiVersion"].as_str()?, object["kind"].as_str()?)?;
    Some(Key { namespace: NAMESPACE.to_owned(), kind, name: object["metadata"]["name"].as_str()?.to_owned() })
}
