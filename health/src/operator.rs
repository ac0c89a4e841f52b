//! The manager of an operator made with operator-sdk or Kubebuilder.

use crate::{Container, Handler, ProbeKind};

/// The scaffold's flag for the address of `/healthz` and `/readyz`.
pub const PROBE_FLAG: &str = "--health-probe-bind-address";
/// For Go and Helm, and for Ansible.
const SCAFFOLD_PORTS: [u16; 2] = [8081, 6789];

/// `/healthz` and `/readyz` alone are too common to tell by.
pub fn is_manager(container: &Container) -> bool {
    let port_of = |kind, path: &str| match &container.probe(kind)?.handler {
        Handler::Http(http) if http.path == path => container.resolve(&http.port),
        _ => None,
    };
    port_of(ProbeKind::Liveness, "/healthz").is_some_and(|port| {
        let as_scaffolded = container.name == "manager"
            && SCAFFOLD_PORTS.contains(&port)
            && port_of(ProbeKind::Readiness, "/readyz") == Some(port);
        container.has_probe_flag || as_scaffolded
    })
}
