//! Takes from an error what can be looked up in the cluster or in the pod's spec.

mod address;
mod names;
mod tokens;

pub(super) use self::address::{address_in, listen_address};
pub(super) use self::names::{prefix, variable};
use super::line::Line;
use super::phrases::Meaning;
use super::reading::{Address, ClueKind, Peer};
use super::record::Record;

/// Only this many lines of a record are searched.
const MAX_LINES: usize = 24;
const INCOMING_REQUESTS: [&str; 5] = ["GET /", "HEAD /", "POST /", "remote_ip", "remote_addr"];

/// Returns the address in the telling line. Another line of the record may add the name or the port.
pub(super) fn address(record: &Record, telling: &Line) -> Option<Address> {
    let all = Vec::from_iter(lines(record, telling).filter_map(address_in));
    address::merge(&all).or_else(|| address::of_properties(record))
}

pub(super) fn peer(record: &Record, telling: &Line) -> Option<Peer> {
    let hits = lines(record, telling).flat_map(|line| &line.hits);
    let peers = hits.filter_map(|hit| if let Meaning::Peer(peer) = hit.meaning { Some(peer) } else { None });
    // Words such as `database` are also said of the other peers.
    peers.min_by_key(|peer| *peer == Peer::Database)
}

pub(super) fn path(record: &Record, telling: &Line) -> Option<String> {
    lines(record, telling).find_map(names::path)
}

pub(super) fn account(record: &Record, telling: &Line) -> Option<String> {
    lines(record, telling).find_map(names::account)
}

pub(super) fn name(record: &Record, telling: &Line, kind: ClueKind) -> Option<String> {
    let below = record.prose().skip_while(|line| !std::ptr::eq(*line, telling)).take(MAX_LINES);
    names::name(telling, kind)
        .or_else(|| below.filter(|_| kind == ClueKind::Config).find_map(|line| variable(&line.text)))
}

/// A line about the request that was being served has the client's address, and a path that is no file.
fn lines<'a>(record: &'a Record, telling: &'a Line) -> impl Iterator<Item = &'a Line> {
    let is_about_request = |line: &Line| INCOMING_REQUESTS.iter().any(|mark| line.text.contains(mark));
    std::iter::once(telling).chain(record.prose().take(MAX_LINES).filter(move |line| !is_about_request(line)))
}
