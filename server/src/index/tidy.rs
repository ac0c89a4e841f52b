//! Lets go of what nothing refers to any more, which no watch event would remove.

use health::Time;

use super::Index;

const EVERY: i64 = 60;
/// As long as a cluster keeps an event by default.
const STRANGERS_FOR: i64 = 3_600;

impl Index {
    /// Without it, a cluster whose namespaces come and go would leave the last events of each behind.
    pub(super) fn tidy(&mut self, now: Time) {
        if now - self.tidied < EVERY || self.recording.is_some() || !self.published.is_synced() {
            return;
        }
        self.tidied = now;
        self.namespaces.retain(|_, space| {
            space.forget_departed(now);
            space.forget_strangers(now + -STRANGERS_FOR);
            space.repack();
            !space.is_empty()
        });
        self.templates.sweep();
        self.probers.sweep();
    }
}
