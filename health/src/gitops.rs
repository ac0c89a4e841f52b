//! Finds out whether Helm, Argo CD or Flux manages an object, and whether an edit will last.

mod argo_cd;
mod claim;
mod flux;
mod reverted;

use serde::Serialize;
use serde_json::Value;

pub use self::claim::{Claim, Driver};
pub(crate) use self::reverted::EditedSetting;
pub use self::reverted::{Applied, Reverted};
use crate::model::workload::Manager;

/// The tool that manages the object which an edit patches, and what it will do with the edit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Management {
    pub manager: Manager,
    pub revert: Revert,
    pub summary: String,
}

/// The time at which the manager will revert an edit.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Revert {
    /// The manager corrects drift by itself.
    Soon,
    /// The manager reverts the edit at its next sync or upgrade, or when it is resumed.
    Later,
    /// The object has opted out, so the edit stays.
    Never,
    /// The edit may be reverted. The settings that decide this cannot be read or evaluated.
    Maybe,
}

/// None of these tools reverts a field that its manifests do not mention.
const SCOPE: &str = "A field that the repository does not set can outlast that, until the object is made anew.";

/// Predicts whether the manager will revert `patch`. `driver` is the Application, Kustomization or HelmRelease that
/// `claim` names, if it could be read.
pub fn judge(claim: &Claim, driver: Option<&Value>, object: &Value, patch: &[Value]) -> Management {
    let paths: Vec<&str> = patch
        .iter()
        .filter(|operation| operation["op"] != "test")
        .filter_map(|operation| operation["path"].as_str())
        .collect();
    let verdict = match claim.driver {
        Driver::Helm => Some((Revert::Later, "The edit may be reverted by the next upgrade or rollback.".to_owned())),
        Driver::Application => driver.and_then(|application| argo_cd::verdict(application, object, &paths)),
        Driver::Kustomization => flux::kustomization(driver, object),
        Driver::HelmRelease => driver.map(|release| flux::helm_release(release, object, &paths)),
    };
    let (revert, sentence) =
        verdict.unwrap_or_else(|| (Revert::Maybe, "That cannot be read here, so the edit may be reverted.".to_owned()));
    let manager = claim.driver.manager();
    let scope = if revert == Revert::Soon { format!(" {SCOPE}") } else { String::new() };
    let summary = format!("{} manages this workload, through {}. {sentence}{scope}", manager.name(), claim.describe());
    Management { manager, revert, summary }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns whether a list of JSON pointers names one of `paths`, or a parent or child of one.
fn touches(pointers: &Value, paths: &[&str]) -> bool {
    let within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut pointers = items(pointers).filter_map(Value::as_str);
    pointers.any(|pointer| paths.iter().any(|path| within(path, pointer) || within(pointer, path)))
}
