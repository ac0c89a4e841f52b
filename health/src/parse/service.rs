use std::collections::BTreeMap;

use serde::Deserialize;

use super::meta::Meta;
use super::{ParseError, from_json, or_default};
use crate::Service;

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireService {
    metadata: Meta,
    #[serde(deserialize_with = "or_default")]
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    r#type: Option<String>,
    #[serde(deserialize_with = "or_default")]
    selector: BTreeMap<String, String>,
    publish_not_ready_addresses: Option<bool>,
}

pub fn service(json: &str) -> Result<Service, ParseError> {
    let WireService { metadata, spec } = from_json(json)?;
    let picks_pods = spec.r#type.as_deref() != Some("ExternalName");
    Ok(Service {
        namespace: metadata.namespace,
        name: metadata.name,
        selector: spec.selector.into_iter().filter(|_| picks_pods).collect(),
        publishes_unready: spec.publish_not_ready_addresses.unwrap_or(false),
    })
}
