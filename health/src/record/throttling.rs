//! How often a container's CPU limit has held it back, from the kubelet's `/metrics/cadvisor`.

use super::counters::read_labels;
use crate::Seconds;

/// The metrics of all periods in which the container wanted to run, and of those in which it was throttled.
pub const METRICS: [&str; 2] = ["container_cpu_cfs_periods_total", "container_cpu_cfs_throttled_periods_total"];
/// Fewer periods say too little. A period is 100 ms.
const MIN_PERIODS: u64 = 10;

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Throttling {
    pub periods: u64,
    pub throttled: u64,
}

impl Throttling {
    /// The kubelet has useful counts of a container once it has run for this long.
    pub(crate) const FIRST_SAMPLE: Seconds = Seconds(15);

    /// Finds one container in the metrics. Those of its last life can still be there, and the busier life is taken.
    pub fn read(metrics: &str, namespace: &str, pod: &str, container: &str) -> Option<Throttling> {
        let wanted = [("namespace", namespace), ("pod", pod), ("container", container)];
        let [periods, throttled] = METRICS.map(|metric| {
            let value_of = |line: &str| {
                let (labels, rest) = read_labels(line.strip_prefix(metric)?.strip_prefix('{')?)?;
                let value: f64 = rest.split_whitespace().next()?.parse().ok()?;
                wanted.iter().all(|label| labels.contains(label)).then_some(value as u64)
            };
            metrics.lines().filter_map(value_of).max()
        });
        Some(Throttling::new(periods?, throttled?))
    }

    pub fn new(periods: u64, throttled: u64) -> Throttling {
        Throttling { periods, throttled: throttled.min(periods) }
    }

    /// Returns what was added since `earlier`, if that is enough to judge by.
    pub(crate) fn since(self, earlier: Throttling) -> Option<Throttling> {
        let (periods, throttled) =
            (self.periods.checked_sub(earlier.periods)?, self.throttled.checked_sub(earlier.throttled)?);
        Some(Throttling::new(periods, throttled)).filter(|added| added.percent().is_some())
    }

    pub(crate) fn percent(self) -> Option<u64> {
        (self.periods >= MIN_PERIODS).then(|| self.throttled.saturating_mul(100) / self.periods)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_containers_own_series_count() {
        let line = |metric: usize, container: &str, pod: &str, value: &str| {
            format!(
                "{}{{container=\"{container}\",id=\"/x\",namespace=\"shop\",pod=\"{pod}\"}} {value} 17\n",
                METRICS[metric]
            )
        };
        let text = [line(0, "", "cart", "900"), line(0, "app", "cart", "1.33e+02"), line(0, "app", "cart-2", "7")]
            .into_iter()
            .chain([line(1, "", "cart", "800"), line(1, "app", "cart", "120")])
            .collect::<String>();
        assert_eq!(Throttling::read(&text, "shop", "cart", "app"), Some(Throttling::new(133, 120)));
        assert_eq!(Throttling::read(&text, "shop", "cart-2", "app"), None);
    }
}
