//! Keeps the result of a query up to date one row at a time, so that a change costs the same in a fleet of any size.

use std::sync::Arc;

use super::{Listing, Query, Rank, mentions};
use crate::view::Summary;

/// This many rows are kept past the end of the page, so that they can move up when other rows leave.
const SPARE_ROWS: u32 = 50;

pub struct Window {
    query: Query,
    terms: Vec<String>,
    /// The first rows that match the query, with no gaps between them.
    top: Listing,
}

impl Window {
    pub fn open<'a>(query: &Query, rows: impl Iterator<Item = &'a Arc<Summary>>) -> Self {
        let terms = query.search.to_lowercase().split_whitespace().map(str::to_owned).collect();
        let top = Query { offset: 0, limit: end(query).saturating_add(SPARE_ROWS), ..query.clone() }.run(rows);
        Self { query: query.clone(), terms, top }
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Returns what [`Query::run`] would return, or `None` if so many rows have left that the window must be opened
    /// again.
    pub fn listing(&self) -> Option<Listing> {
        let items = self.top.items.get(..end(&self.query).min(self.top.total) as usize)?;
        Some(Listing { items: items.iter().skip(self.query.offset as usize).cloned().collect(), ..self.top })
    }

    /// Returns whether every query counts and places the two rows in the same way, as when only their counters differ.
    pub fn ranks_alike(a: &Summary, b: &Summary) -> bool {
        Rank::of(a) == Rank::of(b)
    }

    /// Replaces a row with one of equal rank. This is quicker than [`Window::replace`].
    pub fn swap(&mut self, old: &Arc<Summary>, new: &Arc<Summary>) {
        if let Some(item) = self.top.items.iter_mut().find(|item| Arc::ptr_eq(item, old)) {
            *item = new.clone();
        }
    }

    /// Updates the window. Call this for every row that is added, changed or removed.
    pub fn replace(&mut self, old: Option<&Arc<Summary>>, new: Option<&Arc<Summary>>) {
        if let Some(old) = old
            && self.count(old, -1)
            && let Ok(place) = self.place(old)
        {
            self.top.items.remove(place);
        }
        let holds_all = self.top.items.len() == self.top.total as usize;
        if let Some(new) = new
            && self.count(new, 1)
            && let Err(place) = self.place(new)
            && (holds_all || place < self.top.items.len())
        {
            self.top.items.insert(place, new.clone());
            self.top.items.truncate(end(&self.query).saturating_add(SPARE_ROWS) as usize);
        }
    }

    /// Returns whether the row is among those listed.
    fn count(&mut self, row: &Summary, step: i32) -> bool {
        let row = &Rank::of(row);
        if !self.query.admits(row, &[]) || !self.terms.iter().all(|term| mentions(row, term)) {
            return false;
        }
        let of_health = &mut self.top.by_health[row.health as usize];
        *of_health = of_health.saturating_add_signed(step);
        let is_listed = self.query.health.is_none_or(|health| row.health == health);
        if is_listed {
            self.top.total = self.top.total.saturating_add_signed(step);
        }
        is_listed
    }

    fn place(&self, row: &Summary) -> Result<usize, usize> {
        let order = |item: &Arc<Summary>| self.query.order(item, row);
        // In a large fleet, most rows sort after the end of the window.
        if self.top.items.last().is_some_and(|last| order(last).is_lt()) {
            return Err(self.top.items.len());
        }
        self.top.items.binary_search_by(order)
    }
}

fn end(query: &Query) -> u32 {
    query.offset.saturating_add(query.limit)
}
