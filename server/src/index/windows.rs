//! The queries that were asked of the whole fleet lately. An open page asks its own again at every change.

use std::sync::Arc;

use health::Time;
use health::view::Summary;
use health::view::fleet::{Listing, Query, Window};
use parking_lot::Mutex;

/// Queries beyond so many, or that reach further down, are run afresh each time.
const CAPACITY: usize = 500;
const DEEPEST_OFFSET: u32 = 1_000;
/// Seconds. Longer than an open page goes without asking.
const LIFETIME: i64 = 10;

/// Each with when it was last asked for.
#[derive(Default)]
pub struct Windows(Mutex<Vec<(Window, Time)>>);

impl Windows {
    pub fn replace(&mut self, old: Option<&Arc<Summary>>, new: Option<&Arc<Summary>>) {
        let windows = self.0.get_mut().iter_mut().map(|(window, _)| window);
        match old.zip(new).filter(|(old, new)| Window::ranks_alike(old, new)) {
            // Nothing but its row holds it, so it is in no window.
            Some((old, _)) if Arc::strong_count(old) == 1 => {}
            Some((old, new)) => windows.for_each(|window| window.swap(old, new)),
            None => windows.for_each(|window| window.replace(old, new)),
        }
    }

    pub fn expire(&mut self, now: Time) {
        self.0.get_mut().retain(|(_, asked)| now - *asked <= LIFETIME);
    }

    /// The same as `query.run(rows)`.
    pub fn listing<'a>(&self, query: &Query, rows: impl Iterator<Item = &'a Arc<Summary>>, now: Time) -> Listing {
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
