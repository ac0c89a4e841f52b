//! Finds the lines in which a program says where it listens.

use super::fault::{MAX_QUOTE, excerpt};
use super::line::{Line, Shape};
use super::lookup;
use super::phrases::Sign;
use super::reading::Listener;
use super::record::Record;

const MAX_LISTENERS: usize = 4;

pub(super) fn listeners(records: &[Record]) -> Vec<Listener> {
    let lines =
        || records.iter().flat_map(Record::prose).filter(|line| line.shape == Shape::Text && !line.has_failure());
    let prefix = lines().find_map(lookup::prefix);
    let mut listeners: Vec<Listener> = Vec::new();
    for line in lines().filter(|line| is_own(line)) {
        let Some(address) = lookup::listen_address(line) else { continue };
        if listeners.len() < MAX_LISTENERS && listeners.iter().all(|known| known.address != address) {
            let prefix = lookup::prefix(line).or_else(|| prefix.clone());
            listeners.push(Listener { text: excerpt(line, MAX_QUOTE), address, prefix });
        }
    }
    listeners
}

/// A script also says that a database is `available at` an address, or that it waits until one is `listening on` it.
fn is_own(line: &Line) -> bool {
    line.has(Sign::Listening) && !line.has(Sign::Waiting) && !line.has(Sign::Client) && !line.has(Sign::Cleanup)
}
