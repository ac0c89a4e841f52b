//! The manager of an operator made with operator-sdk or Kubebuilder.

use crate::{Change, Container, Field, Handler, ProbeKind};

/// The scaffold's flag for the address of `/healthz` and `/readyz`.
pub const PROBE_FLAG: &str = "--health-probe-bind-address";
/// What users ask for, and controller-runtime does not serve. Some operators add it themselves.
pub const STARTZ: &str = "/startz";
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

/// `fix` with its startup probe on `/startz`.
pub fn on_startz(fix: &[Change]) -> Vec<Change> {
    let mut changes = fix.to_vec();
    let startup = changes.iter_mut().filter(|change| change.field == Field::StartupProbe);
    startup.filter_map(|change| change.to.pointer_mut("/httpGet/path")).for_each(|path| *path = STARTZ.into());
    changes
}

/// What to add when `handler` was answered with `status`.
pub fn startz_advice(container: &Container, handler: &Handler, status: Option<u16>) -> Option<&'static str> {
    let asks_startz = matches!(handler, Handler::Http(http) if http.path.split('?').next() == Some(STARTZ));
    (asks_startz && status == Some(404) && is_manager(container))
        .then_some("This operator does not serve /startz, which controller-runtime lacks. Ask /healthz instead.")
}
