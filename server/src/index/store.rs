//! Shares the index, keeps its rows assessed, and tells open pages when something has changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use health::{Seconds, Time};
use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::index::Index;
use crate::index::viewed::ViewedWorkloads;

/// Changes that come within this long of each other are assessed together.
const COALESCE: Duration = Duration::from_millis(40);
/// Deadlines are in whole seconds, so checking this often misses none.
const TICK: Duration = Duration::from_millis(500);
/// Clocks that differ by up to this many seconds count as equal, because both are read in whole seconds.
const CLOCK_TOLERANCE: Seconds = Seconds(2);

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    index: RwLock<Index>,
    viewed: ViewedWorkloads,
    /// The time of an index that is filled from files or from a recording.
    stopped_at: Mutex<Option<Time>>,
    /// The seconds by which the cluster's clock is ahead of this machine's.
    clock_offset: AtomicI64,
    touched: Notify,
    changed: watch::Sender<()>,
}

impl Store {
    pub fn start(index: Index) -> Self {
        let store = Self::new(index);
        store.keep_settling();
        store
    }

    /// Creates a store that assesses its rows only when [`Self::settle`] is called.
    pub fn new(index: Index) -> Self {
        let shared = Shared {
            stopped_at: Mutex::new(index.status().saved.map(|saved| saved.time)),
            index: RwLock::new(index),
            viewed: ViewedWorkloads::default(),
            clock_offset: AtomicI64::new(0),
            touched: Notify::new(),
            changed: watch::Sender::new(()),
        };
        Self(Arc::new(shared))
    }

    /// Starts the task that keeps the rows assessed. It never ends, so the store is never freed.
    pub(crate) fn keep_settling(&self) {
        tokio::spawn(self.clone().keep_settled());
    }

    /// Returns the time in the cluster, or the fixed time of the files. Every age is measured from this time.
    pub fn now(&self) -> Time {
        self.0
            .stopped_at
            .lock()
            .unwrap_or_else(|| crate::clock::now() + Seconds(self.0.clock_offset.load(Ordering::Relaxed)))
    }

    /// Sets the time, which then stands still.
    pub fn stop_clock_at(&self, time: Time) {
        *self.0.stopped_at.lock() = Some(time);
    }

    /// Follows the API server's clock. `stamped` is the time in its reply to a request that was sent at `asked`.
    pub(crate) fn set_clock(&self, asked: Time, stamped: Time) {
        let now = self.now();
        if stamped + CLOCK_TOLERANCE < asked || stamped > now + CLOCK_TOLERANCE {
            self.0.clock_offset.fetch_add((stamped - now).0, Ordering::Relaxed);
        }
    }

    pub(crate) fn assessed_at(&self) -> Time {
        self.0.index.read().assessed_at(self.now())
    }

    pub fn read<T>(&self, read: impl FnOnce(&Index) -> T) -> T {
        let index = self.0.index.read();
        let result = read(&index);
        let has_many_unpacked = index.objects.has_many_unpacked();
        drop(index);
        // Without repacking here, reading the whole fleet, as a report does, would keep every pod unpacked at once.
        if has_many_unpacked && let Some(mut index) = self.0.index.try_write() {
            index.objects.repack();
        }
        result
    }

    pub fn update<T>(&self, update: impl FnOnce(&mut Index) -> T) -> T {
        let result = update(&mut self.0.index.write());
        self.0.touched.notify_one();
        result
    }

    pub(crate) fn viewed(&self) -> &ViewedWorkloads {
        &self.0.viewed
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    /// Waits until `holds` is true. Returns false if `deadline` passes first.
    pub(crate) async fn wait_until(&self, deadline: Duration, holds: impl Fn(&Index) -> bool) -> bool {
        let mut changes = self.changes();
        let wait = async { while !self.read(&holds) && changes.changed().await.is_ok() {} };
        timeout(deadline, wait).await.is_ok()
    }

    /// Assesses only one batch, so that readers can take the lock during a large sync. Returns whether there was any
    /// work.
    pub fn settle(&self) -> bool {
        let changed = self.0.index.write().settle(self.now());
        if changed {
            self.0.changed.send_replace(());
        }
        changed
    }

    async fn keep_settled(self) {
        loop {
            _ = timeout(TICK, self.0.touched.notified()).await;
            while self.settle() {
                tokio::task::yield_now().await;
            }
            sleep(COALESCE).await;
        }
    }
}
