//! Caches the results of recent fleet queries, because an open page repeats its query at every change.

use std::sync::Arc;

use health::view::Summary;
use health::view::fleet::{Listing, Query, Window};
use health::{Seconds, Time};
use parking_lot::Mutex;

/// Queries beyond this number, or with an offset above `DEEPEST_OFFSET`, are not cached.
const CAPACITY: usize = 500;
const DEEPEST_OFFSET: u32 = 1_000;
/// The seconds that an unused query stays cached. An open page repeats its query more often than this.
const LIFETIME: Seconds = Seconds(10);

/// The cached queries, each with the time of its last use.
#[derive(Default)]
pub(crate) struct Windows(Mutex<Vec<(Window, Time)>>);

impl Windows {
    pub(crate) fn replace(&mut self, old: Option<&Arc<Summary>>, new: Option<&Arc<Summary>>) {
        let windows = self.0.get_mut().iter_mut().map(|(window, _)| window);
        match old.zip(new).filter(|(old, new)| Window::ranks_alike(old, new)) {
            // Only the row holds this summary, so no window needs an update.
            Some((old, _)) if Arc::strong_count(old) == 1 => {}
            Some((old, new)) => windows.for_each(|window| window.swap(old, new)),
            None => windows.for_each(|window| window.replace(old, new)),
        }
    }

    pub(crate) fn expire(&mut self, now: Time) {
        self.0.get_mut().retain(|(_, asked)| now - *asked <= LIFETIME);
    }

    /// Returns the same result as `query.run(rows)`, from the cache if possible.
    pub(crate) fn listing<'a>(
        &self,
        query: &Query,
        rows: impl Iterator<Item = &'a Arc<Summary>>,
        now: Time,
    ) -> Listing {
        if let Some((window, asked)) = self.0.lock().iter_mut().find(|(window, _)| window.query() == query)
            && let Some(listing) = window.listing()
        {
            *asked = now;
            return listing;
        }
        let window = Window::open(query, rows);
        let listing = window.listing().unwrap_or_default();
        let mut windows = self.0.lock();
        windows.retain(|(window, _)| window.query() != query);
        if windows.len() < CAPACITY && query.offset <= DEEPEST_OFFSET {
            windows.push((window, now));
        }
        listing
    }
}
