//! Knows the proxies that meshes and Knative put into a pod, and what they do to its probes.
//!
//! | Proxy | The kubelet's check | If the container does not listen |
//! |---|---|---|
//! | Istio's | Is rewritten to ask the proxy, which relays it | The proxy answers 500 |
//! | Linkerd's | Stays as it is, and passes through the proxy | The proxy answers 502 |
//! | Knative's | Asks the proxy for readiness. The proxy checks all containers on the loopback address | The proxy fails, and does not say why |
//!
//! Other modules ask what a proxy does, and never which one it is. Only `parse::relay` reads where each keeps the
//! original probes.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::symptom::Symptom;
use crate::text::words;
use crate::{Container, Field, Handler, ProbeKind, Seconds, Template};

/// Istio's proxy serves for this many seconds after the stop signal, unless `terminationDrainDuration` is set.
const ISTIO_DRAIN: u32 = 5;
const LINKERD_PROXY: &str = "linkerd-proxy";

/// A proxy in the pod that the kubelet probes instead of the container.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Relay {
    Istio,
    QueueProxy,
}

impl Relay {
    pub(crate) const ALL: [Relay; 2] = [Relay::Istio, Relay::QueueProxy];

    pub const fn name(self) -> &'static str {
        match self {
            Relay::Istio => "Istio",
            Relay::QueueProxy => "Knative",
        }
    }

    pub const fn container(self) -> &'static str {
        match self {
            Relay::Istio => "istio-proxy",
            Relay::QueueProxy => "queue-proxy",
        }
    }

    pub(crate) fn describe(self) -> String {
        format!("{} relays the probe. It answers with an error of its own when it cannot connect.", self.container())
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Mesh {
    Istio,
    Linkerd,
    Consul,
    Kuma,
}

impl Mesh {
    /// Returns the mesh whose proxy has this container name.
    pub(crate) fn of_proxy(name: &str) -> Option<Mesh> {
        match name {
            "istio-proxy" => Some(Mesh::Istio),
            LINKERD_PROXY => Some(Mesh::Linkerd),
            "consul-dataplane" | "envoy-sidecar" => Some(Mesh::Consul),
            "kuma-sidecar" => Some(Mesh::Kuma),
            _ => None,
        }
    }

    /// Returns the pod annotation that keeps the proxy running for `seconds` after the pod's deletion.
    pub(crate) fn drain_annotation(self, Seconds(seconds): Seconds) -> String {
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

/// What a proxy does to the kubelet's view of one failing probe. Each holds the name of the proxy's container.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Interference {
    IsDown { proxy: &'static str },
    HidesAnswer { proxy: &'static str },
    MayHaveAnswered { proxy: &'static str, status: u16 },
}

impl Interference {
    pub(crate) fn describe(self) -> String {
        match self {
            Interference::IsDown { proxy } => {
                format!("It goes through {}, which does not answer the kubelet.", words::code(proxy))
            }
            Interference::HidesAnswer { proxy } => {
                format!("{} makes this check, and does not pass on what the container answered.", words::code(proxy))
            }
            Interference::MayHaveAnswered { proxy, status } => {
                format!("{} answers HTTP {status} by itself when the container does not listen.", words::code(proxy))
            }
        }
    }
}

/// Returns what the container itself did, as far as the kubelet's report shows that through a proxy.
pub(crate) fn see_through(
    template: &Template,
    container: &Container,
    kind: ProbeKind,
    reported: Symptom,
) -> (Symptom, Option<Interference>) {
    let handler = container.probe(kind).map(|probe| &probe.handler);
    let is_behind_linkerd = container.name != LINKERD_PROXY && template.container(LINKERD_PROXY).is_some();
    let interference = match (container.relay(kind.field()), reported) {
        (Some(relay @ Relay::QueueProxy), _) => Interference::HidesAnswer { proxy: relay.container() },
        (Some(relay @ Relay::Istio), Symptom::Refused) => Interference::IsDown { proxy: relay.container() },
        (Some(relay @ Relay::Istio), Symptom::Status(status @ 500)) => {
            Interference::MayHaveAnswered { proxy: relay.container(), status }
        }
        (_, Symptom::Status(status @ 502)) if is_behind_linkerd => {
            Interference::MayHaveAnswered { proxy: LINKERD_PROXY, status }
        }
        _ => return (reported, None),
    };
    let symptom = match (handler, interference) {
        // A TCP check has no status of its own, so a status is the proxy's way to report a closed port.
        (Some(Handler::Tcp { .. }), _) if reported.status().is_some() => Symptom::Refused,
        (Some(Handler::Http(_)), Interference::MayHaveAnswered { .. }) => reported,
        _ => Symptom::Unknown,
    };
    (symptom, Some(interference))
}

/// Returns whether a probe or hook is what Istio rewrites one to.
pub(crate) fn is_rewritten_by_mesh(setting: &Value) -> bool {
    let path = setting["httpGet"]["path"].as_str().unwrap_or_default();
    setting["httpGet"]["port"] == 15020 && (path.starts_with("/app-health/") || path.starts_with("/app-lifecycle/"))
}

/// Returns the mesh that answers on a pod's address with no proxy in the pod. `pod` is the whole object.
pub(crate) fn mesh_on_node(pod: &Value) -> Option<&'static str> {
    (pod["metadata"]["annotations"]["ambient.istio.io/redirection"] == "enabled").then_some("Istio's ambient mesh")
}

impl Container {
    pub(crate) fn is_proxy(&self) -> bool {
        Mesh::of_proxy(&self.name).is_some() || self.name == Relay::QueueProxy.container()
    }

    pub(crate) fn relay(&self, field: Field) -> Option<Relay> {
        self.relays.iter().find(|(held, _)| *held == field).map(|(_, relay)| *relay)
    }

    /// Returns the container name under which the kubelet reports on this probe.
    pub(crate) fn reporter(&self, kind: ProbeKind) -> &str {
        match self.relay(kind.field()) {
            Some(relay @ Relay::QueueProxy) => relay.container(),
            _ => &self.name,
        }
    }

    /// Returns whether a proxy makes this check on the loopback address, in place of the kubelet.
    pub(crate) fn is_checked_on_loopback(&self, field: Field) -> bool {
        self.relay(field) == Some(Relay::QueueProxy)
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
    pub(crate) fn proxy_drain(&self, mesh: Mesh) -> Seconds {
        if mesh == Mesh::Istio { Seconds(self.istio_drain.unwrap_or(ISTIO_DRAIN).into()) } else { Seconds::ZERO }
    }

    /// Returns the containers whose readiness Knative's proxy reports as one result, if there are several.
    pub(crate) fn sharing_readiness(&self) -> Vec<&Container> {
        let is_relayed = |container: &&Container| container.relay(Field::ReadinessProbe) == Some(Relay::QueueProxy);
        Some(self.containers.iter().filter(is_relayed).collect::<Vec<_>>())
            .filter(|all| all.len() > 1)
            .unwrap_or_default()
    }

    /// Returns whether the pod has Knative's proxy. It is ready only when every container is, and its own hook holds a
    /// stop up until the open requests have ended.
    pub(crate) fn has_gatekeeper(&self) -> bool {
        self.container(Relay::QueueProxy.container()).is_some()
    }

    /// Returns whether a pass of this probe shows that the container's port is open on the pod's own address.
    pub(crate) fn pass_shows_open_port(&self, container: &Container, kind: ProbeKind, handler: &Handler) -> bool {
        match container.relay(kind.field()) {
            Some(relay) => relay == Relay::Istio,
            // A mesh proxy accepts a TCP connection on any port.
            None if matches!(handler, Handler::Tcp { .. }) && self.mesh_proxy().is_some() => false,
            None => handler.host().is_none(),
        }
    }
}
