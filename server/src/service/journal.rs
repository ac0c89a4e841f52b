//! Remembers the edits that this process applied recently. They are used for receipts and patches, and to detect
//! reverted edits.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use health::gitops::Applied;
use health::view::receipt::Receipt;
use health::{Key, Seconds};
use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use crate::clock::now;

const MAX_RECEIPTS: usize = 1_000;
/// The limit for all receipts together, in bytes of JSON.
const MAX_SIZE: usize = 16 << 20;
const RETENTION: Seconds = Seconds::days(1);

#[derive(Default)]
pub(crate) struct Journal {
    /// The receipts, oldest first, each with its size.
    receipts: Mutex<VecDeque<(Arc<Receipt>, usize)>>,
    under_way: Mutex<HashMap<String, Weak<AsyncMutex<()>>>>,
}

impl Journal {
    pub(crate) fn record(&self, receipt: Arc<Receipt>) {
        let size = serde_json::to_vec(&receipt).map_or(0, |json| json.len());
        let mut receipts = self.receipts.lock();
        receipts.push_back((receipt, size));
        let mut total: usize = receipts.iter().map(|(_, size)| size).sum();
        while receipts.len() > MAX_RECEIPTS || total > MAX_SIZE {
            total -= receipts.pop_front().map_or(total, |(_, size)| size);
        }
    }

    pub(crate) fn find(&self, key: &Key, id: &str) -> Option<Arc<Receipt>> {
        self.recent(key).into_iter().find(|receipt| receipt.id == id)
    }

    /// Returns the combined result of all edits of a workload, with one change for each setting.
    pub(crate) fn net_edits(&self, key: &Key) -> Vec<Applied> {
        let receipts = self.recent(key);
        Applied::net(receipts.iter().flat_map(|receipt| &receipt.edits))
    }

    /// Waits until no other request is working on the receipt `id`.
    pub(crate) async fn lock(&self, id: &str) -> OwnedMutexGuard<()> {
        let lock = {
            let mut under_way = self.under_way.lock();
            under_way.retain(|_, lock| lock.strong_count() > 0);
            let lock = under_way.get(id).and_then(Weak::upgrade).unwrap_or_default();
            under_way.insert(id.to_owned(), Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }

    fn recent(&self, key: &Key) -> Vec<Arc<Receipt>> {
        let since = now() - RETENTION;
        let is_wanted =
            |receipt: &&Arc<Receipt>| receipt.key == *key && receipt.edits.iter().all(|edit| edit.at > since);
        self.receipts.lock().iter().map(|(receipt, _)| receipt).filter(is_wanted).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use health::patch::WriteTarget;
    use health::{Change, Field, Kind};
    use serde_json::Value;

    use super::*;

    fn receipt(id: usize, size: usize) -> Arc<Receipt> {
        let change = Change { container: None, field: Field::Grace, from: Value::Null, to: "x".repeat(size).into() };
        let key = Key { namespace: "shop".to_owned(), kind: Kind::Deployment, name: "cart".to_owned() };
        Arc::new(Receipt {
            id: id.to_string(),
            key: key.clone(),
            edits: vec![Applied { change, at: now(), uid: "u".to_owned(), generation: 1 }],
            warnings: Vec::new(),
            management: None,
            unfinished: None,
            write_target: WriteTarget { key, helm_release: None },
            repeated: false,
            is_redacted: false,
        })
    }

    #[test]
    fn the_oldest_receipts_go_when_there_are_too_many_or_they_are_too_large() {
        for (count, size, first_kept) in [(MAX_RECEIPTS + 2, 1, 2), (5, MAX_SIZE / 4, 2)] {
            let journal = Journal::default();
            (0..count).for_each(|id| journal.record(receipt(id, size)));
            let has = |id: usize| journal.find(&receipt(0, 0).key, &id.to_string()).is_some();
            assert_eq!([has(first_kept - 1), has(first_kept), has(count - 1)], [false, true, true]);
        }
    }
}
