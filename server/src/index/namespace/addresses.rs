//! Finds the workloads behind a Service or a pod of one namespace.

use std::net::IpAddr;

use health::{Pod, Service, Workload};

use super::{LocalKey, Namespace};

const NAMING_LABELS: [&str; 5] = ["app", "app.kubernetes.io/instance", "app.kubernetes.io/name", "k8s-app", "name"];

impl Namespace {
    /// Returns the running pod with this address, and its row.
    pub(crate) fn pod_at(&self, address: IpAddr) -> Option<(&Pod, &Workload)> {
        self.with_row(self.pods.at(address)?)
    }

    pub(crate) fn with_row<'a>(&'a self, pod: &'a Pod) -> Option<(&'a Pod, &'a Workload)> {
        let own = self.row_of(pod);
        let row = self.adopters(&own).next().unwrap_or(own);
        Some((pod, self.row(&row)?))
    }

    /// Returns the rows whose pods a Service selects. A part of a custom workload stands for that workload.
    pub(crate) fn providers(&self, service: &Service) -> Vec<&Workload> {
        let row = |workload: &Workload| {
            let own = LocalKey::of(&workload.key);
            let adopter = self.adopters(&own).next();
            self.row(&adopter.unwrap_or(own))
        };
        let mut rows: Vec<&Workload> = self.rows_behind(service).into_iter().filter_map(row).collect();
        rows.sort_by_key(|row| &row.key);
        rows.dedup_by_key(|row| &row.key);
        rows
    }

    /// Returns whether the selector names an application that no workload here has. Any other label may be one that a
    /// controller puts on pods alone.
    pub(crate) fn selects_nothing(&self, service: &Service) -> bool {
        let is_unknown = |key: &str, value: &str| !self.rows().any(|(_, row)| row.labels.get(key) == Some(value));
        NAMING_LABELS.into_iter().any(|key| service.selector.get(key).is_some_and(|value| is_unknown(key, value)))
    }
}
