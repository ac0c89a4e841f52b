//! Caches slow results. Requests for the same key share one load, which outlives the request that began it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

const CAPACITY: usize = 256;
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// The current contents of a cache entry.
#[derive(Debug, PartialEq)]
pub(crate) struct Cached<V> {
    /// The value from the last successful load.
    pub(crate) value: Option<Arc<V>>,
    /// The error of the last load, if it failed.
    pub(crate) failure: Option<String>,
}

pub(crate) struct Cache<K, V> {
    /// What the values are, in the plural, for a message.
    contents: &'static str,
    entries: Mutex<HashMap<K, Entry<V>>>,
}

struct Entry<V> {
    slot: watch::Sender<Slot<V>>,
    used: Instant,
}

struct Slot<V> {
    kept: Cached<V>,
    /// When the last load ended, or `None` while a load is running.
    ended: Option<Instant>,
}

impl<K: Clone + Eq + Hash, V: Send + Sync + 'static> Cache<K, V> {
    pub(crate) fn of(contents: &'static str) -> Self {
        Self { contents, entries: Mutex::default() }
    }

    /// Returns the cached result, waiting at most `max_wait` for a load. If this call starts a load, `done` is called
    /// after its result is stored.
    pub(crate) async fn get<F>(
        &self,
        key: &K,
        lifetime: Duration,
        max_wait: Duration,
        load: impl FnOnce() -> F,
        done: impl FnOnce() + Send + 'static,
    ) -> Cached<V>
    where
        F: Future<Output = Result<V, String>> + Send + 'static,
    {
        let Some((slot, is_due)) = self.claim(key, lifetime) else {
            let failure = format!("Too many {} are being loaded at once.", self.contents);
            return Cached { value: None, failure: Some(failure) };
        };
        let mut changes = slot.subscribe();
        if is_due {
            // The load runs on its own task, so that a panic is recorded as a failure.
            let loading = tokio::spawn(load());
            tokio::spawn(async move {
                let loaded = loading.await.unwrap_or_else(|_| Err("It could not be loaded.".to_owned()));
                slot.send_modify(|slot| {
                    slot.ended = Some(Instant::now());
                    match loaded {
                        Ok(value) => slot.kept = Cached { value: Some(Arc::new(value)), failure: None },
                        Err(failure) => slot.kept.failure = Some(failure),
                    }
                });
                done();
            });
        }
        if !max_wait.is_zero() {
            _ = timeout(max_wait, changes.wait_for(|slot| slot.ended.is_some())).await;
        }
        let Cached { value, failure } = &changes.borrow().kept;
        Cached { value: value.clone(), failure: failure.clone() }
    }

    /// Returns the slot, and whether the caller must load it. Returns `None` if the cache has no room.
    fn claim(&self, key: &K, lifetime: Duration) -> Option<(watch::Sender<Slot<V>>, bool)> {
        let mut entries = self.entries.lock();
        if let Some(entry) = entries.get_mut(key) {
            entry.used = Instant::now();
            let is_due = entry.slot.send_if_modified(|slot| {
                let lifetime = if slot.kept.failure.is_some() { RETRY_AFTER } else { lifetime };
                slot.ended.take_if(|ended| ended.elapsed() >= lifetime).is_some()
            });
            return Some((entry.slot.clone(), is_due));
        }
        if entries.len() >= CAPACITY {
            let idle = entries.iter().filter(|(_, entry)| entry.slot.borrow().ended.is_some());
            let least_used = idle.min_by_key(|(_, entry)| entry.used)?.0.clone();
            entries.remove(&least_used);
        }
        let slot = watch::Sender::new(Slot { kept: Cached { value: None, failure: None }, ended: None });
        entries.insert(key.clone(), Entry { slot: slot.clone(), used: Instant::now() });
        Some((slot, true))
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use super::*;

    const LONG: Duration = Duration::from_secs(3_600);

    async fn get(cache: &Cache<usize, u8>, key: usize, lifetime: Duration, loaded: Result<u8, &str>) -> Cached<u8> {
        cache.get(&key, lifetime, LONG, || ready(loaded.map_err(str::to_owned)), || ()).await
    }

    #[tokio::test]
    async fn an_answer_is_shared_while_it_lasts_and_outlives_a_failure_to_renew_it() {
        let cache = Cache::of("numbers");
        assert_eq!(get(&cache, 0, LONG, Ok(1)).await.value, Some(Arc::new(1)));
        assert_eq!(get(&cache, 0, LONG, Ok(2)).await.value, Some(Arc::new(1)));
        let stale = Cached { value: Some(Arc::new(1)), failure: Some("down".to_owned()) };
        assert_eq!(get(&cache, 0, Duration::ZERO, Err("down")).await, stale);
    }

    #[tokio::test]
    async fn loads_that_hang_hold_nobody_up_are_not_begun_twice_and_are_bounded() {
        let cache = Cache::<usize, u8>::of("numbers");
        let mut begun = 0;
        for key in (0..2 * CAPACITY).chain(0..CAPACITY) {
            let load = || {
                begun += 1;
                pending()
            };
            let kept = cache.get(&key, Duration::ZERO, Duration::ZERO, load, || ()).await;
            assert_eq!((kept.value, kept.failure.is_some()), (None, key >= CAPACITY));
        }
        assert_eq!(begun, CAPACITY);
    }

    #[tokio::test]
    async fn a_full_cache_gives_up_an_old_answer_for_a_new_one() {
        let cache = Cache::of("numbers");
        for key in 0..CAPACITY + 10 {
            assert_eq!(get(&cache, key, LONG, Ok(1)).await.value, Some(Arc::new(1)));
        }
        assert_eq!(cache.entries.lock().len(), CAPACITY);
    }
}
