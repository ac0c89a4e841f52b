//! Reads the kubelets' probe counters into the index. Nodes that somebody is viewing are read often, the rest slowly.

pub(crate) mod from_prometheus;
mod routes;
mod schedule;
pub mod throttling;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use health::record::counters::{self, Reading};
use health::view::Counters;
use tokio::sync::watch;
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};

use self::routes::Allowed;
pub(crate) use self::routes::Mode;
use self::schedule::Schedule;
use crate::cluster::{Kubelets, Route};
use crate::index::store::Store;
use crate::index::{Node, probed_nodes_of};

/// The request budgets of the schedule apply to each tick.
const TICK: Duration = Duration::from_secs(1);
/// The delay between the reads of one tick, so that their replies are not all in memory at once.
const STAGGER: Duration = Duration::from_millis(30);
const DEADLINE: Duration = Duration::from_secs(5);
/// How often the list of nodes is refreshed.
const SURVEY_EVERY: Duration = Duration::from_secs(15);

/// Starts reading in the background. `routes` are in order of preference, and an empty list turns the counters off.
/// Returns those of them that RBAC allows.
pub(crate) fn start(kubelets: Arc<dyn Kubelets>, store: Store, routes: Vec<Route>) -> Allowed {
    if routes.is_empty() {
        let note = "Counts of passes and failures are turned off by --probe-metrics.".to_owned();
        store.update(|index| index.counters = Counters { read: false, note: Some(note) });
        return watch::channel(Some(routes)).1;
    }
    let allowed = routes::keep_asking(kubelets.clone(), routes.clone());
    let reader =
        Reader { kubelets, store, schedule: Schedule::default(), reads: JoinSet::new(), names: HashMap::new() };
    tokio::spawn(reader.run(routes, allowed.clone()));
    allowed
}

struct Reader {
    kubelets: Arc<dyn Kubelets>,
    store: Store,
    schedule: Schedule,
    reads: JoinSet<Result<(), String>>,
    /// The node name of each running read.
    names: HashMap<task::Id, String>,
}

impl Reader {
    async fn run(mut self, wanted: Vec<Route>, mut allowed: Allowed) {
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut surveyed: Option<Instant> = None;
        loop {
            let is_hurried = tokio::select! {
                _ = ticks.tick() => false,
                () = self.store.viewed().hurried() => timeout(DEADLINE, allowed.wait_for(Option::is_some)).await.is_ok(),
            };
            let tick = Instant::now();
            while let Some(ended) = self.reads.try_join_next_with_id() {
                self.end(ended);
            }
            let Some(routes) = allowed.borrow().clone() else { continue };
            if routes.is_empty() {
                publish(&self.store, Counters { read: false, note: Some(routes::lacking(&wanted)) });
                continue;
            }
            if !is_hurried {
                publish(&self.store, self.schedule.status());
            }
            let status = self.store.read(|index| index.status());
            if status.outage.is_some() || !status.is_synced() {
                continue;
            }
            if surveyed.is_none_or(|at| tick - at >= SURVEY_EVERY) {
                self.schedule.survey(self.store.read(|index| index.objects.probed_nodes.all()));
                surveyed = Some(tick);
            }
            let rows = self.store.viewed().rows(tick);
            let watched = rows.iter().map(|key| self.store.read(|index| probed_nodes_of(index, key))).collect();
            let due = if is_hurried { self.schedule.take_watched(watched) } else { self.schedule.take_due(watched) };
            let stagger = if is_hurried { Duration::ZERO } else { STAGGER };
            for (turn, (node, failures)) in (0..).zip(due) {
                // After a failure the next route is tried. This helps when the kubelets' certificates are self-signed.
                self.begin(node, routes[failures % routes.len()], stagger * turn);
            }
            if is_hurried {
                while let Some(ended) = self.reads.join_next_with_id().await {
                    self.end(ended);
                }
                publish(&self.store, self.schedule.status());
                ticks.reset();
            }
        }
    }

    fn begin(&mut self, node: Node, route: Route, delay: Duration) {
        let kubelets = self.kubelets.clone();
        let store = self.store.clone();
        let name = node.name.clone();
        let next_within = self.schedule.sweep_seconds();
        let read = self.reads.spawn(async move {
            sleep(delay).await;
            let reading = Reading { at: store.now(), next_within };
            let late = |_| format!("no answer within {} s", DEADLINE.as_secs());
            let text = timeout(DEADLINE, kubelets.probe_metrics(&node, route)).await.map_err(late)?;
            let text = text.map_err(|error| error.to_string())?;
            let scrape = counters::parse(&text);
            store.update(|index| index.record(&node.name, &scrape, reading));
            Ok(())
        });
        self.names.insert(read.id(), name);
    }

    fn end(&mut self, ended: Result<(task::Id, Result<(), String>), JoinError>) {
        let (id, result) = ended.unwrap_or_else(|error| (error.id(), Err(error.to_string())));
        if let Some(name) = self.names.remove(&id) {
            self.schedule.end(&name, result);
        }
    }
}

fn publish(store: &Store, counters: Counters) {
    if store.read(|index| index.counters != counters) {
        store.update(|index| index.counters = counters);
    }
}
