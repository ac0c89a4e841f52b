//! Finds the lines in which a program says where it listens.

use super::line::{Line, Shape};
use super::lookup;
use super::phrases::Sign;
use super::quote::{MAX_QUOTE, excerpt};
use super::reading::{Address, Listener};
use super::record::Record;

const MAX_LISTENERS: usize = 4;

pub(super) fn listeners(records: &[Record]) -> Vec<Listener> {
    let lines =
        || records.iter().flat_map(Record::prose).filter(|line| line.shape == Shape::Text && !line.has_failure());
    let prefix = lines().find_map(lookup::prefix);
    let mut listeners: Vec<Listener> = Vec::new();
    let mut is_on_all = false;
    for line in lines().filter(|line| is_own(line)) {
        // Flask says that it runs on all addresses, and then lists them, with loopback first.
        is_on_all |= line.text.contains("all addresses");
        let Some(mut address) = lookup::listen_address(line) else { continue };
        if is_on_all {
            address.host = Some("0.0.0.0".to_owned());
        }
        if listeners.len() < MAX_LISTENERS && !listeners.iter().any(|known| covers(&known.address, &address)) {
            let prefix = lookup::prefix(line).or_else(|| prefix.clone());
            listeners.push(Listener { text: excerpt(line, MAX_QUOTE), address, prefix });
        }
    }
    listeners
}

/// A server on all addresses often prints a link to `localhost` too. That is no second listener.
fn covers(known: &Address, other: &Address) -> bool {
    let is_on_all = known.host.as_deref().is_none_or(|host| matches!(host, "0.0.0.0" | "::"));
    known.port == other.port && (is_on_all || known.host == other.host)
}

/// A script also says that a database is `available at` an address, or that it waits until one is `listening on` it.
fn is_own(line: &Line) -> bool {
    line.has(Sign::Listening) && !line.has(Sign::Waiting) && !line.has(Sign::Client) && !line.has(Sign::Cleanup)
}
