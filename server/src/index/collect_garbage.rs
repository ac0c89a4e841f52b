//! Lets go of what nothing refers to any more, which no watch event would remove.

use health::Time;

use super::Index;

const INTERVAL_SECONDS: i64 = 60;
/// As long as a cluster keeps an event by default.
const ORPHAN_EVENT_LIFETIME: i64 = 3_600;

impl Index {
    /// Without it, a cluster whose namespaces come and go would leave the last events of each behind.
    pub(super) fn collect_garbage(&mut self, now: Time) {
        if now - self.last_collected < INTERVAL_SECONDS || self.recording.is_some() || !self.published.is_synced() {
            return;
        }
        self.last_collected = now;
        self.namespaces.retain(|_, space| {
            space.forget_departed(now);
            space.prune_orphan_events(now + -ORPHAN_EVENT_LIFETIME);
            space.repack();
            !space.is_empty()
        });
        self.templates.sweep();
        self.probed_nodes.sweep();
    }
}
