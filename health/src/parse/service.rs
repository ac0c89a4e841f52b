use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::meta::Meta;
use super::{ParseError, from_json, or_default};
use crate::Service;
use crate::model::labels::Labels;
use crate::model::service::{ServicePort, TargetPort};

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
    #[serde(deserialize_with = "or_default")]
    ports: Vec<WirePort>,
}

/// The numbers are read as any JSON, so that one odd port does not make the whole Service unreadable.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WirePort {
    name: Option<String>,
    port: Value,
    target_port: Value,
    protocol: Option<String>,
    app_protocol: Option<String>,
}

impl WirePort {
    fn slim(self) -> Option<ServicePort> {
        let is_tcp = self.protocol.is_none_or(|protocol| protocol == "TCP");
        let target = if self.target_port.is_null() || self.target_port == 0 { self.port } else { self.target_port };
        let target = TargetPort::deserialize(target).ok().filter(|_| is_tcp)?;
        Some(ServicePort::new(target, &self.name.unwrap_or_default(), &self.app_protocol.unwrap_or_default()))
    }
}

pub fn service(json: &str) -> Result<Service, ParseError> {
    let WireService { metadata, spec } = from_json(json)?;
    let picks_pods = spec.r#type.as_deref() != Some("ExternalName");
    Ok(Service {
        has_external_balancer: spec.r#type.as_deref() == Some("LoadBalancer") || metadata.annotations.names_balancer,
        namespace: metadata.namespace,
        name: metadata.name,
        selector: if picks_pods { Labels::from(&spec.selector) } else { Labels::default() },
        publishes_unready: spec.publish_not_ready_addresses.unwrap_or(false),
        ports: spec.ports.into_iter().filter_map(WirePort::slim).collect(),
    })
}
