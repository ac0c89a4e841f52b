//! The Services of one workload.

use serde::Serialize;

use crate::model::service::{ServicePort, TargetPort};
use crate::model::template::Protocol;
use crate::{Container, Evidence, ObservedPod, Service};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ServiceDetail {
    pub name: String,
    pub ports: Vec<ServicePortDetail>,
    /// The number of this workload's ready pods that are endpoints of the Service, or `null` if the pods cannot be read.
    pub ready: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ServicePortDetail {
    pub port: u16,
    pub target_port: TargetPort,
    pub protocol: Protocol,
}

impl ServiceDetail {
    pub(super) fn new(service: &Service, evidence: &Evidence<'_>) -> ServiceDetail {
        let is_endpoint = |observed: &ObservedPod<'_>| {
            let declared = || observed.pod.template.containers.iter().flat_map(Container::all_ports);
            let resolves = |port: &ServicePort| match &port.target {
                TargetPort::Number(_) => true,
                TargetPort::Name(name) => {
                    declared().any(|own| own.name.as_deref() == Some(name) && own.protocol == port.protocol)
                }
            };
            let has_port = service.is_headless() || service.ports.is_empty() || service.ports.iter().any(resolves);
            observed.pod.is_serving() && service.sends_traffic() && has_port
        };
        let port = |port: &ServicePort| ServicePortDetail {
            port: port.number,
            target_port: port.target.clone(),
            protocol: port.protocol,
        };
        ServiceDetail {
            name: service.name.clone(),
            ports: service.ports.iter().map(port).collect(),
            ready: evidence.pods.is_some().then(|| evidence.count(is_endpoint)),
        }
    }

    /// Returns a phrase such as `Service checkout (0 of 2 ready)`.
    pub fn describe(&self, wanted: u32) -> String {
        let ready = self.ready.map(|ready| format!(" ({ready} of {} ready)", wanted.max(ready)));
        format!("Service {}{}", self.name, ready.unwrap_or_default())
    }
}
