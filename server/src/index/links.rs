//! From an object to those that hang from it. Most have one to three, for which a tree each would be mostly air.

use std::collections::BTreeMap;

use super::local::LocalKey;

/// Each list is sorted, has nothing twice and is not empty.
pub type Links<T = LocalKey> = BTreeMap<LocalKey, Vec<T>>;

pub fn link<T: Ord>(links: &mut Links<T>, from: LocalKey, to: T) {
    let linked = links.entry(from).or_default();
    if let Err(place) = linked.binary_search(&to) {
        if linked.len() == linked.capacity() {
            linked.reserve_exact(1 + linked.len() / 4);
        }
        linked.insert(place, to);
    }
}

pub fn unlink<T: Ord>(links: &mut Links<T>, from: &LocalKey, to: &T) {
    let Some(linked) = links.get_mut(from) else { return };
    if let Ok(place) = linked.binary_search(to) {
        linked.remove(place);
    }
    if linked.is_empty() {
        links.remove(from);
    }
}

/// Keys that arrive in order, as those of a list do, leave every node of a tree half empty.
pub fn pack<K: Ord, V>(map: &mut BTreeMap<K, V>) {
    *map = std::mem::take(map).into_iter().collect();
}
