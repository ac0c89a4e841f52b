//! Recognises the manager container of an operator that was built with operator-sdk or Kubebuilder.

use crate::{Change, Container, Field, Handler, ProbeKind};

/// The scaffold's flag for the address of `/healthz` and `/readyz`.
pub const PROBE_FLAG: &str = "--health-probe-bind-address";
/// Users ask for this path, but controller-runtime does not serve it. Some operators add it themselves.
pub(crate) const STARTZ: &str = "/startz";
/// The scaffold's probe ports: 8081 for Go and Helm operators, and 6789 for Ansible operators.
const SCAFFOLD_PORTS: [u16; 2] = [8081, 6789];

/// Returns whether the container is an operator's manager. `/healthz` and `/readyz` alone are too common to prove it.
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

/// Returns `fix` with the path of its startup probe changed to `/startz`.
pub fn on_startz(fix: &[Change]) -> Vec<Change> {
    let mut changes = fix.to_vec();
    let startup = changes.iter_mut().filter(|change| change.field == Field::StartupProbe);
    startup.filter_map(|change| change.to.pointer_mut("/httpGet/path")).for_each(|path| *path = STARTZ.into());
    changes
}

/// Returns advice for the case that an operator answers 404 to a `handler` that asks for `/startz`.
pub fn startz_advice(container: &Container, handler: &Handler, status: Option<u16>) -> Option<&'static str> {
    let asks_startz = matches!(handler, Handler::Http(http) if http.path.split('?').next() == Some(STARTZ));
    (asks_startz && status == Some(404) && is_manager(container))
        .then_some("This operator does not serve /startz, which controller-runtime lacks. Ask /healthz instead.")
}
