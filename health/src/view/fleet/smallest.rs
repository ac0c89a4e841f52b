//! Finds the first items of an order in one pass, so that each row is compared while it is still in the cache.

use std::cmp::Ordering;

pub(super) struct Smallest<T, F> {
    wanted: usize,
    order: F,
    items: Vec<T>,
    /// The smallest item that has been dropped. No item above it is wanted.
    bound: Option<T>,
}

impl<T, F: Fn(&T, &T) -> Ordering> Smallest<T, F> {
    pub(super) fn new(wanted: u32, order: F) -> Self {
        Self { wanted: wanted as usize, order, items: Vec::new(), bound: None }
    }

    pub(super) fn offer(&mut self, item: T) {
        if self.bound.as_ref().is_some_and(|bound| (self.order)(&item, bound).is_ge()) {
            return;
        }
        self.items.push(item);
        // The items are cut down only when they have doubled, so the work for each is constant in any order.
        if self.items.len() / 2 > self.wanted {
            self.items.select_nth_unstable_by(self.wanted, &self.order);
            self.bound = self.items.drain(self.wanted..).next();
        }
    }

    pub(super) fn sorted(mut self) -> Vec<T> {
        self.items.sort_unstable_by(&self.order);
        self.items.truncate(self.wanted);
        self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_start_of_the_sorted_list_in_any_order() {
        for (step, wanted) in [1, 7, 100, 0].into_iter().flat_map(|step| [0, 1, 10, 100, 500].map(|it| (step, it))) {
            let mut numbers = Vec::from_iter((0..300_u32).map(|at| at * step % 101));
            let mut smallest = Smallest::new(wanted, u32::cmp);
            numbers.iter().for_each(|number| smallest.offer(*number));
            numbers.sort_unstable();
            numbers.truncate(wanted as usize);
            assert_eq!(smallest.sorted(), numbers, "step {step}, wanted {wanted}");
        }
    }
}
