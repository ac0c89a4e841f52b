//! Finds out whether a scrape job has renamed the labels of a series, as one without `honor_labels` does.

use std::time::Duration;

use health::prometheus_history::Sources;
use health::text::promql::LabelNames;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Prometheus, PrometheusError};

const LIFETIME: Duration = Duration::from_secs(600);
const EXPORTED_NAMESPACE: &str = "exported_namespace";

#[derive(Default)]
pub(super) struct KnownSources(Mutex<Option<(Instant, Sources)>>);

impl Prometheus {
    pub(crate) async fn sources(&self, deadline: Duration) -> Result<Sources, PrometheusError> {
        let known = *self.sources.0.lock();
        if let Some((_, sources)) = known.filter(|(found, _)| found.elapsed() < LIFETIME) {
            return Ok(sources);
        }
        let [probes, restarts, starts] = Sources::METRICS.map(|metric| self.label_names(metric, deadline));
        let (probes, restarts, starts) = tokio::try_join!(probes, restarts, starts)?;
        let sources = Sources { probes, restarts, starts };
        *self.sources.0.lock() = Some((Instant::now(), sources));
        Ok(sources)
    }

    /// The first query selects nothing in the usual case, so it costs little.
    async fn label_names(&self, metric: &'static str, deadline: Duration) -> Result<LabelNames, PrometheusError> {
        let [renamed, usual] = [".+", ""].map(|pattern| {
            format!("topk(1, {})", self.cluster().clone().matching(EXPORTED_NAMESPACE, pattern).select(metric))
        });
        match self.instant(&renamed, deadline).await?.pop() {
            // If another job keeps the usual names, its series are used.
            Some(series) if self.instant(&usual, deadline).await?.is_empty() => {
                Ok(LabelNames::of_series(|name| series.labels.contains_key(name)))
            }
            _ => Ok(LabelNames::USUAL),
        }
    }
}
