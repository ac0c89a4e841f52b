//! Parses OpenShift's DeploymentConfigs. Each revision is a ReplicationController named `<name>-<version>`.

use serde::Deserialize;
use serde_json::Value;

use crate::model::owner::{Layout, Origin};
use crate::model::workload::{Failed, Strategy};
use crate::parse::{self, ParseError, or_default, pods_of};
use crate::{Kind, Workload};

const NO_TRIGGER: &str =
    "This DeploymentConfig has no ConfigChange trigger. Its pods get the change only at `oc rollout latest`.";

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentConfig {
    spec: Spec,
    #[serde(deserialize_with = "or_default")]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    #[serde(deserialize_with = "or_default")]
    strategy: WireStrategy,
    /// If the list is absent, OpenShift adds a ConfigChange trigger.
    triggers: Option<Vec<Trigger>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireStrategy {
    #[serde(deserialize_with = "or_default")]
    rolling_params: RollingParams,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RollingParams {
    max_unavailable: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trigger {
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    latest_version: Option<i64>,
}

pub(super) fn read(json: &str) -> Result<Vec<Workload>, ParseError> {
    let DeploymentConfig { spec, status } = parse::from_json(json)?;
    let mut workload = parse::workload(Kind::DeploymentConfig, json)?;
    let mut origin = Origin::new(&workload.key.name, Layout::Template("/spec".to_owned()));
    if let Strategy::Rolling { unavailable } = &mut workload.strategy {
        let own = pods_of(&spec.strategy.rolling_params.max_unavailable, workload.wanted, 0);
        *unavailable = own.unwrap_or(*unavailable);
    }
    if spec.triggers.is_some_and(|triggers| triggers.iter().all(|trigger| trigger.r#type != "ConfigChange")) {
        workload.strategy = Strategy::Paused;
        origin.cautions.push(NO_TRIGGER.to_owned());
    }
    workload.status.revision = status.latest_version.map(|version| format!("{}-{version}", workload.key.name));
    let conditions = parse::workload::conditions(json)?;
    if let Some(failed) = conditions.iter().find(|found| found.r#type == "Progressing" && found.is_false()) {
        failed.mark(&mut workload, Failed::Rollout);
    }
    Ok(vec![Workload { origin: Some(Box::new(origin)), ..workload }])
}
