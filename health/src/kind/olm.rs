//! OLM's ClusterServiceVersions: each entry of the install strategy is a Deployment's spec, and a workload of its own.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{CustomFacts, KindFacts, pod_names};
use crate::owner::{Layout, Origin};
use crate::wire::{self, WireError, or_default};
use crate::{Key, Kind, Workload};

pub const FACTS: KindFacts = KindFacts {
    version: "v1alpha1",
    has_progress_deadline: true,
    pod_names: &[pod_names::BY_REPLICA_SET],
    custom: Some(&CustomFacts {
        read,
        parent: |child| child.is_owned_by(Kind::Csv).then(|| child.key.name.clone()),
        children: &[Kind::Deployment],
        controls_unmarked: true,
        // OLM copies each of them into every namespace that its operator serves.
        selector: Some("!olm.copiedFrom"),
        pod_path: "/spec/install/spec/deployments/*/spec/template/spec",
        container_path: "/spec/install/spec/deployments/*/spec/template/spec/containers/*",
        ..CustomFacts::PLAIN
    }),
    ..KindFacts::new("csv", "ClusterServiceVersion", "operators.coreos.com", "clusterserviceversions")
};

const UPGRADE: &str = "An upgrade of this operator brings a new ClusterServiceVersion, which drops the change. \
                       To keep it, have it made in the operator's bundle.";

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
struct Status {
    reason: Option<String>,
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

fn read(json: &str) -> Result<Vec<Workload>, WireError> {
    let Csv { metadata, spec, status } = wire::parse(json)?;
    if metadata.labels.copied_from.is_some() || status.reason.as_deref() == Some("Copied") {
        return Ok(Vec::new());
    }
    let csv = wire::without_template(Kind::Csv, json)?;
    let of_entry = |(index, entry): (usize, &&RawValue)| {
        let Entry { name } = wire::parse(entry.get())?;
        let deployment = wire::workload(Kind::Deployment, entry.get())?;
        let pointer = format!("/spec/install/spec/deployments/{index}");
        let layout = Layout::Template(format!("{pointer}/spec"));
        let origin = Origin {
            entry: Some((pointer, name.clone())),
            cautions: vec![UPGRADE.to_owned()],
            follows_children: true,
            ..Origin::new(&csv.key.name, layout)
        };
        Ok(Workload {
            key: Key { name, ..csv.key.clone() },
            origin: Some(Box::new(origin)),
            uid: csv.uid.clone(),
            created: csv.created,
            generation: csv.generation,
            owner: csv.owner.clone(),
            managed_by: csv.managed_by,
            waivers: csv.waivers.iter().chain(&deployment.waivers).cloned().collect(),
            ..deployment
        })
    };
    spec.install.spec.deployments.iter().enumerate().map(of_entry).collect()
}
