//! Reads what the cluster shows of the way from a drill's URL to the workload.

use futures::future::join_all;
use health::drill::{self, Address, Route, Routing};
use serde_json::Value;

use super::Plan;
use crate::cluster::{LogRequest, Lookup, Pick};
use crate::service::Authorized;
use crate::service::logs::LOG_BYTES;

/// At the highest rate, the requests before the eviction fill 400 lines.
const LOG_LINES: u32 = 1_000;
const MAX_LOGS: usize = 8;

pub(crate) async fn trace(authorized: &Authorized, plan: &Plan, address: &Address) -> Route {
    let namespace = &plan.key.namespace;
    let all = |api_version, plural| everywhere_or_in(authorized, namespace, api_version, plural);
    let (services, ingresses, http_routes, openshift_routes, slices) = tokio::join!(
        all("v1", "services"),
        all("networking.k8s.io/v1", "ingresses"),
        all("gateway.networking.k8s.io/v1", "httproutes"),
        all("route.openshift.io/v1", "routes"),
        super::endpoints(authorized, plan),
    );
    let nodes = authorized.with_evidence(&plan.key, |evidence| {
        evidence.pods().iter().filter_map(|observed| Some(observed.pod.host_address?.to_string())).collect()
    });
    let nodes: Vec<String> = nodes.unwrap_or_default();
    // A pod on the node's network has the node's address, where a node port may be meant.
    let pods = slices.into_iter().flatten().flat_map(|endpoint| endpoint.addresses).filter(|pod| !nodes.contains(pod));
    let routing = Routing { services, ingresses, http_routes, openshift_routes, pods: pods.collect(), nodes };
    drill::trace(address, &routing, namespace, &plan.services)
}

/// Looks for `marker`, which the requests carry, in the logs of a few pods.
pub(crate) async fn find_in_logs(authorized: &Authorized, plan: &Plan, marker: &str) -> Option<Route> {
    let requests = authorized.with_evidence(&plan.key, |evidence| {
        let pods = evidence.pods().iter().map(|observed| observed.pod).filter(|pod| pod.is_serving());
        let of_pod = |pod: &health::Pod| {
            Vec::from_iter(pod.template.containers.iter().map(|container| LogRequest {
                namespace: plan.key.namespace.clone(),
                pod: pod.name.clone(),
                container: container.name.clone(),
                previous: false,
                lines: LOG_LINES,
                bytes: LOG_BYTES,
                timestamps: false,
            }))
        };
        Vec::from_iter(pods.flat_map(of_pod).take(MAX_LOGS))
    });
    let requests = requests.ok()?;
    let logs = join_all(requests.iter().map(|request| authorized.cluster.logs(request))).await;
    let (request, _) =
        requests.iter().zip(logs).find(|(_, log)| log.as_ref().is_ok_and(|log| log.text.contains(marker)))?;
    Some(Route::Leads(format!("The log of `{}` shows the drill's requests.", request.pod)))
}

/// Another namespace can have a more exact rule for the same host, so all are read if the caller may.
async fn everywhere_or_in(
    authorized: &Authorized,
    namespace: &str,
    api_version: &'static str,
    plural: &'static str,
) -> Vec<Value> {
    for namespace in [None, Some(namespace.to_owned())] {
        let lookup = Lookup { api_version, plural, namespace, pick: Pick::Labels(String::new()) };
        if let Ok(found) = authorized.cluster.find(&lookup).await {
            return found.iter().filter_map(|json| serde_json::from_str(json).ok()).collect();
        }
    }
    Vec::new()
}
