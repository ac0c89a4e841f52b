//! Parses OLM's ClusterServiceVersions. Each entry of the install strategy is a Deployment spec and a separate
//! workload.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::owner::{Layout, Origin};
use crate::model::workload::Failed;
use crate::parse::condition::Condition;
use crate::parse::{self, ParseError, or_default};
use crate::redact::Unredacted;
use crate::{Key, Kind, Time, Workload};

const UPGRADE: &str = "An upgrade of this operator brings a new ClusterServiceVersion, which drops the change. \
                       To keep it, have it made in the operator's bundle.";
const INSTALLING: &str = "OLM is still installing this operator, and takes no change until the install times out. \
                          So the pods can get this change up to 5 minutes late.";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Csv<'a> {
    metadata: Meta,
    #[serde(borrow)]
    spec: Spec<'a>,
    #[serde(deserialize_with = "or_default")]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    #[serde(deserialize_with = "or_default")]
    labels: Labels,
}

#[derive(Default, Deserialize)]
struct Labels {
    #[serde(rename = "olm.copiedFrom")]
    copied_from: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    reason: Option<String>,
    message: Option<Unredacted>,
    last_transition_time: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    #[serde(borrow)]
    install: Install<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Install<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    spec: Entries<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entries<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    deployments: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
}

pub(super) fn read(json: &str) -> Result<Vec<Workload>, ParseError> {
    let Csv { metadata, spec, status } = parse::from_json(json)?;
    if metadata.labels.copied_from.is_some() || status.reason.as_deref() == Some("Copied") {
        return Ok(Vec::new());
    }
    let csv = parse::without_template(Kind::Csv, json)?;
    let Status { phase, reason, message, last_transition_time } = status;
    let failure =
        (phase == "Failed").then(|| Condition { reason, message, last_transition_time, ..Condition::default() });
    let cautions = (phase == "Installing").then_some(INSTALLING).into_iter().chain([UPGRADE]);
    let of_entry = |(index, entry): (usize, &&RawValue)| {
        let Entry { name } = parse::from_json(entry.get())?;
        let deployment = parse::workload(Kind::Deployment, entry.get())?;
        let pointer = format!("/spec/install/spec/deployments/{index}");
        let layout = Layout::Template(format!("{pointer}/spec"));
        let origin = Origin {
            entry: Some((pointer, name.clone())),
            cautions: cautions.clone().map(str::to_owned).collect(),
            follows_children: true,
            ..Origin::new(&csv.key.name, layout)
        };
        let mut workload = Workload {
            key: Key { name, ..csv.key.clone() },
            origin: Some(Box::new(origin)),
            uid: csv.uid.clone(),
            created: csv.created,
            generation: csv.generation,
            owner: csv.owner.clone(),
            unmarked_owner: csv.unmarked_owner.clone(),
            managed_by: csv.managed_by,
            waivers: csv.waivers.iter().chain(&deployment.waivers).cloned().collect(),
            ..deployment
        };
        if let Some(failure) = &failure {
            failure.mark(&mut workload, Failed::Install);
        }
        Ok(workload)
    };
    spec.install.spec.deployments.iter().enumerate().map(of_entry).collect()
}
