//! A rollout as Activity remembers it, which outlasts the objects that tell of it.

use super::Rollout;
use crate::model::edit_record::{MAX_VALUES, TEXT_LIMIT, last_write};
use crate::model::workload::Strategy;
use crate::text::words;
use crate::{Key, Kind, Time, Workload};

/// The start of one rollout.
#[derive(Clone, Debug, PartialEq)]
pub struct RolloutRecord {
    pub time: Time,
    pub key: Key,
    /// The images that are new in it.
    pub images: Vec<String>,
    pub manager: Option<String>,
    /// Whether only a ReplicaSet tells of this rollout.
    pub is_rebuilt: bool,
}

impl RolloutRecord {
    /// Returns `None` unless the change makes the controller replace pods.
    pub fn between(before: &Workload, after: &Workload, now: Time) -> Option<RolloutRecord> {
        let waits = [Strategy::Paused, Strategy::OnDelete, Strategy::FutureJobs, Strategy::Immutable];
        let is_resumed = before.strategy == Strategy::Paused && !before.status.all_updated;
        if waits.contains(&after.strategy) || (before.template_hash == after.template_hash && !is_resumed) {
            return None;
        }
        let has_image = |image: &String| before.template.containers.iter().any(|old| old.image == *image);
        let images = after.template.containers.iter().map(|container| &container.image).filter(|new| !has_image(new));
        let (manager, time) = last_write(before, after, now);
        Some(RolloutRecord {
            time,
            key: after.key.clone(),
            images: images.take(MAX_VALUES).map(|image| words::shorten(image, TEXT_LIMIT)).collect(),
            manager,
            is_rebuilt: false,
        })
    }

    /// Returns the rollout that created a ReplicaSet. The first revision only created its workload.
    pub fn of_replica_set(set: &Workload) -> Option<RolloutRecord> {
        let owner = set.owner.as_ref().filter(|_| set.key.kind == Kind::ReplicaSet)?;
        let key = Key { namespace: set.key.namespace.clone(), kind: owner.kind?, name: owner.name.clone() };
        let Rollout { at, revision } = Rollout::that_made(set);
        (revision? > 1).then(|| RolloutRecord { time: at, key, images: Vec::new(), manager: None, is_rebuilt: true })
    }

    pub fn summary(&self) -> String {
        match self.images.as_slice() {
            [] => "A rollout began.".to_owned(),
            images => format!("A rollout of {} began.", words::list(images)),
        }
    }
}
