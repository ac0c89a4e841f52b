//! Chooses between the two routes to a kubelet, and checks which of them RBAC allows.

use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use tokio::sync::watch;
use tokio::time::sleep;

use crate::cluster::{ClusterError, Kubelets, Permission, Route};

const ASK_EVERY: Duration = Duration::from_secs(20);
/// The first question often comes before the client has connected, and a command waits for its answer.
const FIRST_RETRY: Duration = Duration::from_millis(20);
const LONGEST_RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub(crate) enum Mode {
    /// Prometheus if there is a --prometheus-url, else in a cluster the kubelet, else the proxy
    Auto,
    /// Through the API server; needs get on nodes/proxy
    Proxy,
    /// From port 10250 of each node; needs get on nodes/metrics
    Kubelet,
    /// From --prometheus-url; needs no right on nodes
    Prometheus,
    /// Read no counters
    Off,
}

/// The routes that RBAC allows. The value is `None` until the cluster has answered.
pub(crate) type Allowed = watch::Receiver<Option<Vec<Route>>>;

impl Mode {
    pub(crate) fn prefers_prometheus(self) -> bool {
        matches!(self, Mode::Auto | Mode::Prometheus)
    }

    /// Returns the routes in order of preference. Outside a cluster, a node's address may belong to another host, so
    /// `auto` sends no credentials to it.
    pub(crate) fn routes(self, in_cluster: bool, verify: bool) -> Vec<Route> {
        match self {
            Mode::Auto if in_cluster => vec![Route::Kubelet { verify }, Route::Proxy],
            Mode::Auto | Mode::Proxy | Mode::Prometheus => vec![Route::Proxy],
            Mode::Kubelet => vec![Route::Kubelet { verify }],
            Mode::Off => Vec::new(),
        }
    }
}

impl Route {
    pub(super) fn permission(self) -> Permission {
        let subresource = if self == Route::Proxy { "proxy" } else { "metrics" };
        Permission { verb: "get", resource: "nodes", subresource, ..Permission::default() }
    }
}

/// Returns a message that names the permission which the preferred route needs.
pub(crate) fn lacking(wanted: &[Route]) -> String {
    let permission = match wanted.first() {
        Some(Route::Kubelet { .. }) => "get on nodes/metrics",
        _ => "get on nodes/proxy (which also allows exec), or on nodes/metrics with --probe-metrics kubelet",
    };
    format!("Counts of passes and failures need {permission}.")
}

/// Checks the allowed routes periodically, because no event announces a change of rights.
pub(crate) fn keep_asking(cluster: Arc<dyn Kubelets>, wanted: Vec<Route>) -> Allowed {
    let (sender, allowed) = watch::channel(None);
    tokio::spawn(async move {
        let mut retry = FIRST_RETRY;
        loop {
            let answer = ask(cluster.as_ref(), &wanted).await;
            let pause = if answer.is_ok() || sender.borrow().is_some() { ASK_EVERY } else { retry };
            retry = LONGEST_RETRY.min(retry * 2);
            let pause = answer.as_ref().err().map_or(pause, |error| error.retry_after().max(pause));
            if let Ok(routes) = answer {
                sender.send_replace(Some(routes));
            }
            sleep(pause).await;
        }
    });
    allowed
}

async fn ask(cluster: &dyn Kubelets, wanted: &[Route]) -> Result<Vec<Route>, ClusterError> {
    let mut allowed = Vec::new();
    for &route in wanted {
        match cluster.may(&route.permission()).await {
            Ok(true) => allowed.push(route),
            Ok(false) | Err(ClusterError::Refused { code: 403, .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(allowed)
}
