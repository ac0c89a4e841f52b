//! Builds the gauges of each cluster, limited to what the caller may see.

use health::Health;
use health::view::fleet::Query;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::Clusters;
use crate::telemetry::metrics::{self, Labels, labels};

/// Each named workload is a series in Prometheus, so their number is limited. The worst are named first.
const MAX_NAMED_WORKLOADS: u32 = 1_000;

/// Returns the metrics in the OpenMetrics format. It counts only the workloads that `clusters` may see.
pub(crate) fn render(clusters: &Clusters) -> String {
    metrics::render(|registry| {
        describe_clusters(clusters, registry);
        describe_problems(clusters, registry);
    })
}

fn describe_clusters(clusters: &Clusters, registry: &mut Registry) {
    let [synced, stale, gaps, workloads]: [Family<Labels, Gauge>; 4] = Default::default();
    for authorized in clusters.iter() {
        let status = authorized.status();
        let cluster = labels([("cluster", &status.name)]);
        synced.get_or_create(&cluster).set(status.is_synced().into());
        stale.get_or_create(&cluster).set(status.outage.is_some().into());
        gaps.get_or_create(&cluster).set(status.gaps.len().try_into().unwrap_or(i64::MAX));
        for (health, count) in Health::ALL.into_iter().zip(authorized.fleet(&Query::default()).by_health) {
            workloads.get_or_create(&labels([("cluster", &status.name), ("health", health.slug())])).set(count.into());
        }
    }
    registry.register("cluster_synced", "1 once every list has been read to its end", synced);
    registry.register("cluster_stale", "1 while the cluster is out of touch or a watch is broken", stale);
    registry.register("cluster_gaps", "Notes about what cannot be read, and so is not shown", gaps);
    registry.register("workloads", "Workloads by health", workloads);
}

fn describe_problems(clusters: &Clusters, registry: &mut Registry) {
    let problems = Family::<Labels, Gauge>::default();
    let mut opted_in = clusters.iter().filter(|authorized| authorized.backend.workload_metrics).peekable();
    if opted_in.peek().is_none() {
        return;
    }
    let worst = Query { limit: MAX_NAMED_WORKLOADS, ..Query::default() };
    for row in opted_in.flat_map(|authorized| authorized.fleet(&worst).items).filter(|row| row.health.is_problem()) {
        // Prometheus itself adds the label `namespace`, for the pod that it scrapes.
        let series = labels([
            ("cluster", &row.cluster),
            ("workload_namespace", &row.key.namespace),
            ("workload_kind", row.key.kind.slug()),
            ("workload", &row.key.name),
            ("health", row.health.slug()),
            ("cause", row.causes.first().map_or("unknown", |cause| cause.slug())),
        ]);
        problems.get_or_create(&series).set(1);
    }
    registry.register("workload_problem", "1 for each workload that is failing or at risk", problems);
}
