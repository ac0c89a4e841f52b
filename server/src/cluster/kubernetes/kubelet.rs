//! Reads a kubelet's `/metrics/probes`, through the API server or from the kubelet's own port.

use std::error::Error;
use std::net::SocketAddr;

use async_trait::async_trait;
use axum::http::Request;
use health::record::counters::Digest;
use health::text::words;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;
use kube::{Client, Config};

use super::Kubernetes;
use super::request::segment;
use crate::cluster::{ClusterError, Kubelets, Route};
use crate::index::Node;

const PORT: u16 = 10250;
const PATH: &str = "/metrics/probes";
/// This limit is enough for about 3,000 probes on one node.
const MEBIBYTE_LIMIT: usize = 8;
const MESSAGE_LIMIT: usize = 160;

#[async_trait]
impl Kubelets for Kubernetes {
    async fn probe_metrics(&self, node: &Node, route: Route) -> Result<String, ClusterError> {
        let session = self.connection.session()?;
        match route {
            Route::Proxy => read(&session.client, &format!("/api/v1/nodes/{}/proxy{PATH}", segment(&node.name))).await,
            Route::Kubelet { verify } => read(&direct_client(&session.config, node, verify).await?, PATH).await,
        }
    }
}

/// Builds a client for a single read, so that connections to thousands of nodes are not kept open.
async fn direct_client(api_server: &Config, node: &Node, verify: bool) -> Result<Client, ClusterError> {
    let address = node.address.ok_or_else(|| ClusterError::NoAnswer("its pods have no hostIP".to_owned()))?;
    let mut config = api_server.clone();
    config.cluster_url =
        format!("https://{}", SocketAddr::new(address, PORT)).parse().map_err(|error| failed(&error))?;
    (config.tls_server_name, config.accept_invalid_certs) = (None, !verify);
    let built = tokio::task::spawn_blocking(|| Client::try_from(config)).await;
    built.map_err(|error| failed(&error))?.map_err(|error| failed(&error))
}

async fn read(client: &Client, path: &str) -> Result<String, ClusterError> {
    let request = Request::get(path).body(Body::empty()).map_err(|error| failed(&error))?;
    let response = client.send(request).await.map_err(|error| failed(&error))?;
    let status = response.status();
    if !status.is_success() {
        return Err(ClusterError::refused(status.as_u16(), format!("the answer was {status}")));
    }
    let mut body = Limited::new(response.into_body(), MEBIBYTE_LIMIT << 20);
    let mut digest = Digest::default();
    while let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => digest.push(&frame.into_data().unwrap_or_default()),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(ClusterError::NoAnswer(format!("the answer was over {MEBIBYTE_LIMIT} MiB")));
            }
            Err(error) => return Err(failed(error.as_ref())),
        }
    }
    Ok(digest.finish())
}

fn failed(error: &(dyn Error + 'static)) -> ClusterError {
    let innermost = std::iter::successors(Some(error), |error| Error::source(*error)).last().unwrap_or(error);
    let cause = words::shorten(&innermost.to_string(), MESSAGE_LIMIT);
    let hint = if cause.contains("peer certificate") { " (--kubelet-insecure-tls skips this check)" } else { "" };
    ClusterError::NoAnswer(format!("{cause}{hint}"))
}
