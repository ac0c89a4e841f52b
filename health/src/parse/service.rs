use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;
use serde_json::Value;

use super::meta::Meta;
use super::{ParseError, from_json, or_default};
use crate::Service;
use crate::model::labels::Labels;
use crate::model::service::{Addressing, ServicePort, TargetPort};
use crate::model::template::Protocol;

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
    /// The addresses are read as any JSON, because a template can leave anything there.
    #[serde(rename = "clusterIP")]
    cluster_ip: Value,
    #[serde(rename = "clusterIPs")]
    cluster_ips: Value,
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
        let protocol = match self.protocol.as_deref() {
            None | Some("" | "TCP") => Protocol::Tcp,
            Some("UDP") => Protocol::Udp,
            Some("SCTP") => Protocol::Sctp,
            Some(_) => return None,
        };
        let number = u16::deserialize(&self.port).unwrap_or_default();
        let is_unset = self.target_port.is_null() || self.target_port == 0 || self.target_port == "";
        let target = TargetPort::deserialize(if is_unset { self.port } else { self.target_port }).ok()?;
        let port = ServicePort::new(target, &self.name.unwrap_or_default(), &self.app_protocol.unwrap_or_default());
        Some(ServicePort { number, protocol, ..port })
    }
}

pub fn service(json: &str) -> Result<Service, ParseError> {
    let WireService { metadata, spec } = from_json(json)?;
    let listed = spec.cluster_ips.as_array().into_iter().flatten();
    let addresses: Vec<&str> = [&spec.cluster_ip].into_iter().chain(listed).filter_map(Value::as_str).collect();
    let addressing = match spec.r#type.as_deref() {
        Some("ExternalName") => Addressing::ExternalName,
        _ if addresses.contains(&"None") => Addressing::Headless,
        _ => Addressing::ClusterIp,
    };
    let (mut ipv4, mut ipv6) = (None, None);
    for address in addresses.into_iter().filter_map(|address| address.parse().ok()) {
        match address {
            IpAddr::V4(address) => ipv4 = Some(address),
            IpAddr::V6(address) => ipv6 = Some(Box::new(address)),
        }
    }
    Ok(Service {
        has_external_balancer: spec.r#type.as_deref() == Some("LoadBalancer") || metadata.annotations.names_balancer,
        namespace: metadata.namespace,
        name: metadata.name,
        selector: if addressing == Addressing::ExternalName { Labels::default() } else { Labels::from(&spec.selector) },
        publishes_unready: spec.publish_not_ready_addresses.unwrap_or(false),
        addressing,
        ipv4,
        ipv6,
        miss: None,
        ports: spec.ports.into_iter().filter_map(WirePort::slim).collect(),
    })
}
