//! Knows the proxies that service meshes put into a pod.

use serde::{Deserialize, Serialize};

use crate::{Container, Template};

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Mesh {
    Istio,
    Linkerd,
    Consul,
    Kuma,
}

/// Istio's proxy serves for this many seconds after the stop signal, unless `terminationDrainDuration` is set.
const ISTIO_DRAIN: u32 = 5;

impl Mesh {
    /// Returns the mesh whose proxy has this container name.
    pub(crate) fn of_proxy(name: &str) -> Option<Mesh> {
        match name {
            "istio-proxy" => Some(Mesh::Istio),
            "linkerd-proxy" => Some(Mesh::Linkerd),
            "consul-dataplane" | "envoy-sidecar" => Some(Mesh::Consul),
            "kuma-sidecar" => Some(Mesh::Kuma),
            _ => None,
        }
    }

    /// Returns the pod annotation that keeps the proxy running for `seconds` after the pod's deletion.
    pub(crate) fn drain_annotation(self, seconds: i64) -> String {
        match self {
            Mesh::Istio => format!("proxy.istio.io/config: '{{\"terminationDrainDuration\": \"{seconds}s\"}}'"),
            Mesh::Linkerd => format!("config.alpha.linkerd.io/proxy-wait-before-exit-seconds: \"{seconds}\""),
            Mesh::Consul => {
                format!("consul.hashicorp.com/sidecar-proxy-lifecycle-shutdown-grace-period-seconds: \"{seconds}\"")
            }
            Mesh::Kuma => format!("kuma.io/sidecar-drain-time: {seconds}s"),
        }
    }
}

impl Template {
    /// Returns the mesh proxy that answers on the pod's address in place of the app. A gateway has no app behind it.
    pub fn mesh_proxy(&self) -> Option<(Mesh, &Container)> {
        let has_app = self.containers.iter().any(|container| Mesh::of_proxy(&container.name).is_none());
        let proxy = self.containers.iter().find_map(|container| Some((Mesh::of_proxy(&container.name)?, container)));
        proxy.filter(|_| has_app)
    }

    /// Returns the seconds for which the proxy of `mesh` is known to serve after the stop signal.
    pub(crate) fn proxy_drain(&self, mesh: Mesh) -> i64 {
        if mesh == Mesh::Istio { self.istio_drain.unwrap_or(ISTIO_DRAIN).into() } else { 0 }
    }
}
