//! Exports the process's own metrics to Prometheus. Every label here has few values: none is a namespace, an object
//! name or a user.

use std::sync::LazyLock;
use std::time::Duration;

use axum::http::{Method, StatusCode};
use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 9] = [0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 3.0, 10.0];

pub(crate) type Labels = Vec<(&'static str, String)>;

static REQUESTS: LazyLock<Family<Labels, Counter>> = LazyLock::new(Family::default);
static DURATIONS: LazyLock<Family<Labels, Histogram>> =
    LazyLock::new(|| Family::new_with_constructor(|| Histogram::new(SECONDS)));
static STREAMS: LazyLock<Gauge> = LazyLock::new(Gauge::default);
static EDITS: LazyLock<Family<Labels, Counter>> = LazyLock::new(Family::default);
static WATCH_ERRORS: LazyLock<Family<Labels, Counter>> = LazyLock::new(Family::default);

/// A guard that counts as one open event stream until it is dropped.
pub(crate) struct OpenStream(());

impl OpenStream {
    pub(crate) fn count() -> Self {
        STREAMS.inc();
        Self(())
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        STREAMS.dec();
    }
}

/// Counts a request. `route` must be a pattern from the route table, never the actual path.
pub(crate) fn request_answered(route: &str, method: &Method, status: StatusCode, took: Duration) {
    let method = if [Method::GET, Method::HEAD, Method::POST].contains(method) { method.as_str() } else { "other" };
    let class = format!("{}xx", status.as_u16() / 100);
    REQUESTS.get_or_create(&labels([("route", route), ("method", method), ("status", &class)])).inc();
    DURATIONS.get_or_create(&labels([("route", route)])).observe(took.as_secs_f64());
}

pub(crate) fn edit_ended(cluster: &str, outcome: &'static str) {
    EDITS.get_or_create(&labels([("cluster", cluster), ("outcome", outcome)])).inc();
}

pub(crate) fn watch_failed(cluster: &str, kind: &'static str, reason: &'static str) {
    WATCH_ERRORS.get_or_create(&labels([("cluster", cluster), ("kind", kind), ("reason", reason)])).inc();
}

/// Returns the metrics in the OpenMetrics format. `register_gauges` adds the metrics that depend on the caller.
pub(crate) fn render(register_gauges: impl FnOnce(&mut Registry)) -> String {
    let mut registry = Registry::with_prefix("probescope");
    registry.register("build", "The running version", Info::new(labels([("version", env!("CARGO_PKG_VERSION"))])));
    register_gauges(&mut registry);
    registry.register("watch_errors", "Lists and watches that failed", WATCH_ERRORS.clone());
    registry.register("edits", "Edits and their reviews, by outcome", EDITS.clone());
    registry.register("http_requests", "Requests answered", REQUESTS.clone());
    registry.register("http_request_duration_seconds", "Time until a reply begins", DURATIONS.clone());
    registry.register("open_streams", "Event streams of open pages", STREAMS.clone());
    let mut page = String::new();
    // Writing to a string cannot fail.
    _ = text::encode(&mut page, &registry);
    page
}

pub(crate) fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}
