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
use crate::Field;
use crate::model::workload::Manager;
use crate::text::reader::items;
use crate::text::words;

/// The tool that manages the object which an edit patches, and what it will do with the edit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Management {
    pub manager: Manager,
    pub revert: Revert,
    pub summary: String,
    /// What Helm's next upgrade does with each changed field. It is left out for other managers, and if that is not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "openapi", schema(required = false))]
    pub fields: Vec<FieldRevert>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FieldRevert {
    pub container: Option<String>,
    pub field: Field,
    /// The path within the setting, such as `httpGet.port`. It is empty for the whole setting.
    pub path: String,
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
    /// The edit stays, because the object has opted out, or because the chart sets none of the changed fields.
    Never,
    /// The edit may be reverted. The settings that decide this cannot be read or evaluated.
    Maybe,
}

const NO_RECORD: &str = "The edit may be reverted by the next upgrade or rollback. The object has no record of which \
                         fields the chart sets.";
/// None of these tools reverts a field that its manifests do not mention.
const SCOPE: &str = "A field that the repository does not set can outlast that, until the object is made anew.";

/// The objects that decide what a manager does. Each is `None` if it cannot be read.
#[derive(Default)]
pub struct ManagerObjects {
    /// The Application, Kustomization or HelmRelease that the claim names.
    pub driver: Option<Value>,
    /// The AppProject of an Application.
    pub project: Option<Value>,
}

/// Predicts whether the manager will revert `patch`. `of_helm` says what Helm's next upgrade does with each field.
pub fn judge(
    claim: &Claim,
    found: &ManagerObjects,
    object: &Value,
    patch: &[Value],
    of_helm: Vec<FieldRevert>,
) -> Management {
    let paths: Vec<&str> = patch
        .iter()
        .filter(|operation| operation["op"] != "test")
        .filter_map(|operation| operation["path"].as_str())
        .collect();
    let driver = found.driver.as_ref();
    let fields = if matches!(claim.driver, Driver::Helm | Driver::HelmRelease) { of_helm } else { Vec::new() };
    let verdict = match claim.driver {
        Driver::Helm if fields.is_empty() => Some((Revert::Later, NO_RECORD.to_owned())),
        Driver::Helm => Some((Revert::Later, String::new())),
        Driver::Application => {
            driver.and_then(|application| argo_cd::verdict(application, found.project.as_ref(), object, &paths))
        }
        Driver::Kustomization => flux::kustomization(driver, object, &paths),
        Driver::HelmRelease => driver.map(|release| flux::helm_release(release, object, &paths)),
    };
    let (revert, sentence) =
        verdict.unwrap_or_else(|| (Revert::Maybe, "That cannot be read here, so the edit may be reverted.".to_owned()));
    let has = |revert: Revert| fields.iter().any(|field| field.revert == revert);
    let (revert, sentence) = match revert {
        _ if fields.is_empty() || has(Revert::Later) => (revert, sentence),
        _ if !has(Revert::Maybe) => (Revert::Never, String::new()),
        _ => (Revert::Maybe, sentence),
    };
    let manager = claim.driver.manager();
    let opening = format!("{} manages this workload, through {}.", manager.name(), claim.describe());
    let scope = if revert == Revert::Soon && fields.is_empty() { SCOPE } else { "" };
    let of_fields = fields.iter().map(|field| field.summary.as_str());
    let summary = words::sentences(&Vec::from_iter([&opening, &sentence, scope].into_iter().chain(of_fields)));
    Management { manager, revert, summary, fields }
}

/// Returns whether a list of JSON pointers names one of `paths`, or a parent or child of one.
fn touches(pointers: &Value, paths: &[&str]) -> bool {
    let within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut pointers = items(pointers).filter_map(Value::as_str);
    pointers.any(|pointer| paths.iter().any(|path| within(path, pointer) || within(pointer, path)))
}
