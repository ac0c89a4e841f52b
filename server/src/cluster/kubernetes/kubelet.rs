//! Reads a kubelet's metrics, through the API server or from the kubelet's own port.

use std::error::Error;
use std::net::SocketAddr;

use async_trait::async_trait;
use axum::http::Request;
use health::record::counters::Digest;
use health::record::throttling;
use health::text::words;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;
use kube::{Client, Config};

use super::Kubernetes;
use super::request::segment;
use crate::cluster::{ClusterError, Kubelets, Route};
use crate::index::Node;

const PORT: u16 = 10250;
/// The limit is enough for about 3,000 probes on one node.
const PROBES: Metrics = Metrics { path: "/metrics/probes", mebibyte_limit: 8 };
/// The limit is enough for about 1,000 containers.
const CADVISOR: Metrics = Metrics { path: "/metrics/cadvisor", mebibyte_limit: 64 };
const MESSAGE_LIMIT: usize = 160;

struct Metrics {
    path: &'static str,
    mebibyte_limit: usize,
}

#[async_trait]
impl Kubelets for Kubernetes {
    async fn probe_metrics(&self, node: &Node, route: Route) -> Result<String, ClusterError> {
        let mut digest = Digest::default();
        self.read_kubelet(node, route, &PROBES, |bytes| digest.push(bytes)).await?;
        Ok(digest.finish())
    }

    async fn throttling_metrics(&self, node: &Node, route: Route) -> Result<String, ClusterError> {
        let (mut kept, mut line) = (Vec::new(), Vec::new());
        let keep_wanted = |bytes: &[u8]| {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    let is_wanted = throttling::METRICS.iter().any(|metric| line.starts_with(metric.as_bytes()));
                    kept.extend(line.drain(..).filter(|_| is_wanted));
                }
            }
        };
        self.read_kubelet(node, route, &CADVISOR, keep_wanted).await?;
        Ok(String::from_utf8_lossy(&kept).into_owned())
    }
}

impl Kubernetes {
    async fn read_kubelet(
        &self,
        node: &Node,
        route: Route,
        metrics: &Metrics,
        take: impl FnMut(&[u8]),
    ) -> Result<(), ClusterError> {
        let session = self.connection.session()?;
        let (client, prefix) = match route {
            Route::Proxy => (session.client.clone(), format!("/api/v1/nodes/{}/proxy", segment(&node.name))),
            Route::Kubelet { verify } => (direct_client(&session.config, node, verify).await?, String::new()),
        };
        read(&client, &(prefix + metrics.path), metrics.mebibyte_limit, take).await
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

async fn read(
    client: &Client,
    path: &str,
    mebibyte_limit: usize,
    mut take: impl FnMut(&[u8]),
) -> Result<(), ClusterError> {
    let request = Request::get(path).body(Body::empty()).map_err(|error| failed(&error))?;
    let response = client.send(request).await.map_err(|error| failed(&error))?;
    let status = response.status();
    if !status.is_success() {
        return Err(ClusterError::refused(status.as_u16(), format!("the answer was {status}")));
    }
    let mut body = Limited::new(response.into_body(), mebibyte_limit << 20);
    while let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => take(&frame.into_data().unwrap_or_default()),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(ClusterError::NoAnswer(format!("the answer was over {mebibyte_limit} MiB")));
            }
            Err(error) => return Err(failed(error.as_ref())),
        }
    }
    Ok(())
}

fn failed(error: &(dyn Error + 'static)) -> ClusterError {
    let innermost = std::iter::successors(Some(error), |error| Error::source(*error)).last().unwrap_or(error);
    let cause = words::shorten(&innermost.to_string(), MESSAGE_LIMIT);
    let hint = if cause.contains("peer certificate") { " (--kubelet-insecure-tls skips this check)" } else { "" };
    ClusterError::NoAnswer(format!("{cause}{hint}"))
}
