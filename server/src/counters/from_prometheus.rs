//! Reads the counters from Prometheus in batches of pods, so that the size of a reply does not grow with the cluster.
//!
//! A reading has the time of its scrape, not of the query. So an old or repeated sample does not count as new.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use health::prometheus_history::Line;
use health::record::counters::{Reading, Scrape};
use health::text::promql::{LabelNames, Matchers};
use health::text::words;
use health::view::Counters;
use health::{Seconds, Time};
use tokio::time::{Instant, sleep, sleep_until};

use crate::index::store::Store;
use crate::index::{PodName, probed_pods_in, probed_pods_of};
use crate::prometheus::{Prometheus, PrometheusError};

const BATCH: usize = 500;
/// The delay between two queries. It applies separately to the sweep and to the pods that somebody is viewing.
const PAUSE: Duration = Duration::from_secs(1);
const DEADLINE: Duration = Duration::from_secs(10);
const WATCHED_PERIOD: Duration = Duration::from_secs(3);
const SWEEP_SECONDS: usize = 15;
/// A sample can be this old when it is read, with a usual scrape interval.
const SCRAPE_SECONDS: usize = 30;
const STALE_AFTER: Seconds = Seconds(120);
/// The label that says which part of the query a series in the reply comes from.
const PART: &str = "probescope_part";

/// Starts reading in the background, and returns at once.
pub(crate) fn start(prometheus: Arc<Prometheus>, store: Store) {
    let reader = Reader { prometheus, store };
    tokio::spawn(reader.clone().sweep());
    tokio::spawn(reader.follow_viewed());
}

#[derive(Clone)]
struct Reader {
    prometheus: Arc<Prometheus>,
    store: Store,
}

impl Reader {
    async fn sweep(self) {
        while !self.store.wait_until(Duration::from_secs(60), |index| index.status().is_synced()).await {}
        loop {
            let began = Instant::now();
            let (mut namespaces, total) =
                self.store.read(|index| (index.objects.namespaces().to_vec(), index.objects.probed_nodes.pod_count()));
            let next_within = next_within(total);
            let mut waiting = Vec::new();
            let mut least_age = None;
            let mut failure = None;
            loop {
                while let Some(name) = namespaces.pop_if(|_| waiting.len() < BATCH) {
                    waiting.extend(self.store.read(|index| probed_pods_in(index, &name)));
                }
                if waiting.is_empty() {
                    break;
                }
                let batch = waiting.split_off(waiting.len().saturating_sub(BATCH));
                match self.read(&batch, next_within).await {
                    Ok(scraped) => {
                        least_age = scraped.map(|at| self.store.now() - at).into_iter().chain(least_age).min()
                    }
                    Err(error) => failure = Some(error),
                }
                // An empty result is published only at the end of the sweep, because a later batch may have samples.
                if least_age.is_some() || failure.is_some() {
                    super::publish(&self.store, standing(least_age, failure.as_ref()));
                }
                sleep(PAUSE).await;
            }
            super::publish(
                &self.store,
                if total == 0 { Counters::default() } else { standing(least_age, failure.as_ref()) },
            );
            sleep_until(began + Duration::from_secs(SWEEP_SECONDS as u64)).await;
        }
    }

    async fn follow_viewed(self) {
        let mut pace = next_within(0);
        let mut paced_at = None::<Instant>;
        loop {
            let began = Instant::now();
            let rows = self.store.viewed().rows(began);
            let pods = rows.iter().flat_map(|key| self.store.read(|index| probed_pods_of(index, key)));
            let pods: Vec<PodName> = pods.collect::<BTreeSet<_>>().into_iter().collect();
            // A reading must stay valid until the next sweep, because the viewer may leave before then.
            if !pods.is_empty() && paced_at.is_none_or(|at| at.elapsed().as_secs() >= SWEEP_SECONDS as u64) {
                (pace, paced_at) =
                    (next_within(self.store.read(|index| index.objects.probed_nodes.pod_count())), Some(began));
            }
            for batch in pods.chunks(BATCH) {
                // The error is ignored here, because the sweep reports it.
                _ = self.read(batch, pace).await;
                sleep(PAUSE).await;
            }
            sleep_until(began + if pods.is_empty() { PAUSE } else { WATCHED_PERIOD }).await;
        }
    }

    /// Reads the counters of `pods` into the index, and returns the time of the newest scrape.
    async fn read(&self, pods: &[PodName], next_within: u16) -> Result<Option<Time>, PrometheusError> {
        let labels = self.prometheus.sources(DEADLINE).await?.probes;
        let asked = self.store.now();
        let lines = self.prometheus.instant(&query(self.prometheus.cluster(), labels, pods), DEADLINE).await?;
        let samples = by_pod(&lines, asked, self.store.now());
        self.store.update(|index| {
            for (&(namespace, pod), (at, scrape)) in &samples {
                let node = index.objects.pod(namespace, pod).and_then(|(pod, _)| pod.node.clone());
                if let Some((node, at)) = node.zip(*at) {
                    index.record(&node, scrape, Reading { at, next_within });
                }
            }
        });
        Ok(samples.values().filter_map(|(at, _)| *at).max())
    }
}

fn next_within(pods: usize) -> u16 {
    u16::try_from(pods.div_ceil(BATCH).max(SWEEP_SECONDS) + SCRAPE_SECONDS).unwrap_or(u16::MAX)
}

/// Returns the status of the counters. `age` is the age of the newest sample, in seconds.
fn standing(age: Option<Seconds>, failure: Option<&PrometheusError>) -> Counters {
    let note = match (failure, age) {
        (Some(error), _) => Some(format!("Counts of passes and failures could not be read. {error}.")),
        (None, None) => Some(
            "Prometheus has no recent prober_probe_total for these pods. \
             Counts of passes and failures need it to scrape /metrics/probes of each kubelet."
                .to_owned(),
        ),
        (None, Some(age)) => (age > STALE_AFTER)
            .then(|| format!("The newest counts of passes and failures in Prometheus are {} old.", words::age(age))),
    };
    Counters { read: age.is_some(), note }
}

/// Builds the query for `pods`. If two jobs or two replicas have a pod's counts, the later scrape is used.
fn query(cluster: &Matchers, LabelNames { namespace, pod, container }: LabelNames, pods: &[PodName]) -> String {
    let namespaces: BTreeSet<&str> = pods.iter().map(|pod| pod.namespace.as_str()).collect();
    let names: BTreeSet<&str> = pods.iter().map(|pod| pod.name.as_str()).collect();
    let pods = cluster.clone().any_of(namespace, namespaces).any_of(pod, names);
    let total = pods.select("prober_probe_total");
    let scraped = format!("max by ({namespace},{pod}) (timestamp({total}))");
    let newest = format!("timestamp({total}) == on ({namespace},{pod}) group_left () {scraped}");
    let timed = |metric| format!("max by ({namespace},{pod},{container},probe_type) ({})", pods.select(metric));
    let parts = [
        ("total", format!("max by ({namespace},{pod},pod_uid,{container},probe_type,result) ({total} and ({newest}))")),
        ("duration_seconds_sum", timed("prober_probe_duration_seconds_sum")),
        ("duration_seconds_count", timed("prober_probe_duration_seconds_count")),
        ("scraped", scraped),
    ];
    parts.map(|(name, part)| format!(r#"label_replace({part}, "{PART}", "{name}", "", "")"#)).join(" or ")
}

/// The scrape time and the counts of each pod, by namespace and name. The time is on this machine's clock.
type Samples<'a> = BTreeMap<(&'a str, &'a str), (Option<Time>, Scrape<'a>)>;

fn by_pod(lines: &[Line], asked: Time, answered: Time) -> Samples<'_> {
    let mut samples = Samples::new();
    for line in lines {
        let Some(&(evaluated, value)) = line.points.first() else { continue };
        let (at, scrape) = samples.entry((line.label("namespace"), line.label("pod"))).or_default();
        match line.label(PART) {
            // An old sample must not look new when the clock of Prometheus runs ahead.
            "scraped" if value.is_finite() => {
                let age = (evaluated - Time(value as i64)).max(Seconds::ZERO);
                *at = Some(evaluated.max(asked).min(answered) - age);
            }
            part => _ = scrape.add(part, |name| line.labels.get(name).map(String::as_str), value),
        }
    }
    samples
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_keeps_its_age_whichever_way_the_clock_of_prometheus_is_wrong() {
        for skew in [0, 3_600, -3_600] {
            let labels = [("namespace", "shop"), ("pod", "cart"), (PART, "scraped")];
            let labels = labels.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
            let lines = [Line { labels, points: vec![(Time(10_000 + skew), 9_760.4 + skew as f64)] }];
            assert_eq!(by_pod(&lines, Time(10_000), Time(10_000))[&("shop", "cart")].0, Some(Time(9_760)));
        }
    }

    #[test]
    fn a_reading_stands_for_as_long_as_a_sweep_of_150_000_pods_takes() {
        assert_eq!([next_within(40), next_within(150_000)], [45, 330]);
    }
}
