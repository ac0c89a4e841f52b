//! Links an object to the objects that belong to it. Most have one to three, so a `Vec` uses less memory than a tree.

use std::collections::BTreeMap;

use super::local::LocalKey;

/// Each list is sorted, has no duplicates and is not empty.
pub(crate) type Links<T = LocalKey> = BTreeMap<LocalKey, Vec<T>>;

pub(crate) fn link<T: Ord>(links: &mut Links<T>, from: LocalKey, to: T) {
    let linked = links.entry(from).or_default();
    if let Err(place) = linked.binary_search(&to) {
        if linked.len() == linked.capacity() {
            linked.reserve_exact(1 + linked.len() / 4);
        }
        linked.insert(place, to);
    }
}

pub(crate) fn unlink<T: Ord>(links: &mut Links<T>, from: &LocalKey, to: &T) {
    let Some(linked) = links.get_mut(from) else { return };
    if let Ok(place) = linked.binary_search(to) {
        linked.remove(place);
    }
    if linked.is_empty() {
        links.remove(from);
    }
}

/// Rebuilds a map to save memory. Inserting keys in order, as a list does, leaves every B-tree node half empty.
pub(crate) fn pack<K: Ord, V>(map: &mut BTreeMap<K, V>) {
    *map = std::mem::take(map).into_iter().collect();
}
