//! Writes `/metrics/probes` for the simulated kubelets, in the text format of a real kubelet.

use async_trait::async_trait;
use health::ProbeKind;

use super::Demo;
use crate::cluster::{ClusterError, Kubelets, Route};
use crate::index::Node;

const BUCKETS: [f64; 11] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

/// The runs of one probe, over all restarts of its container.
#[derive(Clone, Copy, Default)]
pub(crate) struct Runs {
    pub(crate) passed: u64,
    pub(crate) failed: u64,
    /// The duration of each successful run.
    pub(crate) seconds: f64,
}

#[async_trait]
impl Kubelets for Demo {
    async fn probe_metrics(&self, node: &Node, _: Route) -> Result<String, ClusterError> {
        Ok(self.controllers.lock().iter().map(|controller| controller.probe_metrics(&node.name)).collect())
    }
}

impl Runs {
    /// Returns the metric lines of one probe. `container` holds the labels that name the container and its pod.
    pub(crate) fn text(self, container: &str, kind: ProbeKind) -> String {
        let Runs { passed, failed, seconds } = self;
        let labels = format!(r#"{container},probe_type="{}""#, kind.title());
        let line = |metric: &str, more: &str, value: f64| format!("prober_probe_{metric}{{{labels}{more}}} {value}\n");
        let passed = passed as f64;
        let failed = failed as f64;
        let buckets = BUCKETS.map(|bound| {
            line("duration_seconds_bucket", &format!(r#",le="{bound}""#), if seconds <= bound { passed } else { 0.0 })
        });
        let totals = [
            line("duration_seconds_sum", "", passed * seconds),
            line("duration_seconds_count", "", passed),
            line("total", r#",result="successful""#, passed),
            line("total", r#",result="failed""#, failed),
        ];
        buckets.concat() + &totals.concat()
    }
}
