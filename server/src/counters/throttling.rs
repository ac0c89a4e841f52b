//! Reads how often one container was throttled, from the same source as the probe counters.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use health::record::logs::LoggedLife;
use health::record::readings::Content;
use health::record::throttling::{METRICS, Throttling};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::routes::Allowed;
use crate::cluster::Kubelets;
use crate::index::Node;
use crate::prometheus::Prometheus;

const DEADLINE: Duration = Duration::from_secs(10);
/// A node's metrics are megabytes, and the kubelet renews them no more often than this.
const LIFETIME: Duration = Duration::from_secs(10);
const NO_METRICS: &str = "There are no CPU metrics of this container";

#[async_trait]
pub trait ThrottlingSource: Send + Sync {
    /// The error is a sentence without its full stop.
    async fn read(&self, node: &Node, namespace: &str, life: &LoggedLife) -> Result<Content, String>;
}

pub(crate) struct FromKubelets {
    kubelets: Arc<dyn Kubelets>,
    allowed: Allowed,
    /// The last node that was read. When a node is busy, many of its pods time out at once.
    last: Mutex<Option<(String, Instant, Arc<str>)>>,
}

impl FromKubelets {
    pub(crate) fn new(kubelets: Arc<dyn Kubelets>, allowed: Allowed) -> Self {
        Self { kubelets, allowed, last: Mutex::default() }
    }

    async fn metrics(&self, node: &Node) -> Result<Arc<str>, String> {
        let known = self.last.lock().clone().filter(|(name, at, _)| *name == node.name && at.elapsed() < LIFETIME);
        if let Some((_, _, text)) = known {
            return Ok(text);
        }
        let routes = self.allowed.clone().wait_for(Option::is_some).await.ok().and_then(|routes| routes.clone());
        let mut result = Err("probescope may not read the kubelet's metrics".to_owned());
        for route in routes.into_iter().flatten() {
            result =
                self.kubelets.throttling_metrics(node, route).await.map(Arc::from).map_err(|error| error.to_string());
            if let Ok(text) = &result {
                *self.last.lock() = Some((node.name.clone(), Instant::now(), Arc::clone(text)));
                break;
            }
        }
        result
    }
}

#[async_trait]
impl ThrottlingSource for FromKubelets {
    async fn read(&self, node: &Node, namespace: &str, life: &LoggedLife) -> Result<Content, String> {
        let metrics = timeout(DEADLINE, self.metrics(node)).await.map_err(|_| "The kubelet did not answer")??;
        let counts = Throttling::read(&metrics, namespace, &life.pod, &life.container);
        counts.map(Content::TotalThrottling).ok_or_else(|| NO_METRICS.to_owned())
    }
}

#[async_trait]
impl ThrottlingSource for Prometheus {
    async fn read(&self, _: &Node, namespace: &str, life: &LoggedLife) -> Result<Content, String> {
        // The job that scrapes the kubelets' probe counters usually scrapes these too, with the same labels.
        let labels = self.sources(DEADLINE).await.map_err(|error| error.to_string())?.probes;
        let own = self.cluster().clone().equal(labels.namespace, namespace).equal(labels.pod, &life.pod);
        let own = own.equal(labels.container, &life.container);
        let [periods, throttled] = METRICS.map(|metric| format!("max(increase({}[5m]))", own.select(metric)));
        let (periods, throttled) =
            tokio::try_join!(self.instant(&periods, DEADLINE), self.instant(&throttled, DEADLINE))
                .map_err(|error| error.to_string())?;
        let [periods, throttled] =
            [periods, throttled].map(|lines| Some(lines.first()?.points.first()?.1.round() as u64));
        let (periods, throttled) = periods.zip(throttled).ok_or(NO_METRICS)?;
        Ok(Content::RecentThrottling(Throttling::new(periods, throttled)))
    }
}
