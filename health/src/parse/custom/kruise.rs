//! Parses OpenKruise CloneSets. A CloneSet owns its pods directly, and its CRD does not check the pod template.

use serde::Deserialize;
use serde_json::Value;

use crate::model::owner::{Layout, Origin};
use crate::model::workload::Strategy;
use crate::parse::{self, ParseError, or_default, pods_of};
use crate::text::words;
use crate::{Kind, Workload};

#[derive(Default, Deserialize)]
#[serde(default)]
struct CloneSet {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    #[serde(deserialize_with = "or_default")]
    update_strategy: Update,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Update {
    r#type: String,
    paused: bool,
    partition: Value,
    max_unavailable: Value,
    /// In v1beta1, the other fields of the strategy are nested here.
    rolling_update: Option<Box<Update>>,
}

pub(super) fn read(json: &str) -> Result<Vec<Workload>, ParseError> {
    let CloneSet { spec: Spec { update_strategy: outer } } = parse::from_json(json)?;
    let workload = parse::workload(Kind::CloneSet, json)?;
    let update = outer.rolling_update.as_deref().unwrap_or(&outer);
    let rounded_up = |share: &Value| pods_of(share, workload.wanted, 99);
    let strategy = match outer.r#type.as_str() {
        "OnDelete" => Strategy::OnDelete,
        _ if update.paused => Strategy::Paused,
        _ => Strategy::Rolling {
            unavailable: rounded_up(&update.max_unavailable).unwrap_or(workload.wanted.div_ceil(5)),
        },
    };
    let mut origin = Origin::new(&workload.key.name, Layout::Template("/spec".to_owned()));
    origin.cautions.extend(rounded_up(&update.partition).filter(|kept| *kept > 0).map(|kept| {
        format!(
            "This CloneSet's partition keeps {} on the old settings until it is lowered.",
            words::count(kept, "pod")
        )
    }));
    if outer.r#type == "InPlaceOnly" {
        let caution = "This CloneSet updates pods in place only, and a running pod's probes and hooks cannot change.";
        origin.cautions.push(caution.to_owned());
    }
    Ok(vec![Workload { strategy, origin: Some(Box::new(origin)), ..workload }])
}
