//! Splits the files into parts when two of them hold a workload of the same name, as staging and production do. Each
//! part is then shown as a cluster of its own.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use health::Key;

use crate::manifest::shared_depth;

#[derive(Default)]
pub(super) struct Split {
    /// The file and the uid of each workload, by its key.
    places: HashMap<Key, Vec<(PathBuf, String)>>,
    /// The folders or files at which the paths of such workloads part.
    roots: BTreeSet<PathBuf>,
}

impl Split {
    pub(super) fn note(&mut self, key: &Key, uid: &str, file: &str) {
        let file = Path::new(file.trim_start_matches("./"));
        let earlier = self.places.entry(key.clone()).or_default();
        // Two dumps can hold the same object, which is one workload.
        if earlier.iter().any(|(known, its_uid)| known == file || (!uid.is_empty() && its_uid == uid)) {
            return;
        }
        for (other, _) in &*earlier {
            let shared = shared_depth(file, other);
            self.roots.extend([file, other].map(|path| path.components().take(shared + 1).collect()));
        }
        earlier.push((file.to_owned(), uid.to_owned()));
    }

    pub(super) fn is_needed(&self) -> bool {
        !self.roots.is_empty()
    }

    /// Returns the name of the part that `file` belongs to, or `None` for a file that is in no special part.
    pub(super) fn part_of(&self, file: &str) -> Option<String> {
        let root = Path::new(file.trim_start_matches("./")).ancestors().find(|above| self.roots.contains(*above))?;
        Some(root.display().to_string())
    }
}
