//! Stores the old ReplicaSets of one namespace. They outnumber the workloads, so they are kept in one sorted list.

use health::Kind;
use health::model::retired::Retired;

use super::{LocalKey, Seen};
use crate::index::ListGeneration;

#[derive(Default)]
pub(super) struct RetiredSets(Vec<Seen<Retired>>);

pub(super) fn row_of(set: &Retired) -> LocalKey {
    LocalKey { kind: Kind::Deployment, name: set.deployment().to_owned() }
}

impl RetiredSets {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn place(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|seen| seen.object.name.as_ref().cmp(name))
    }

    fn place_of(&self, local: &LocalKey) -> Option<usize> {
        self.place(&local.name).ok().filter(|_| local.kind == Kind::ReplicaSet)
    }

    pub(super) fn get(&self, local: &LocalKey) -> Option<&Retired> {
        Some(&self.0[self.place_of(local)?].object)
    }

    pub(super) fn of<'a>(&'a self, row: &LocalKey) -> impl Iterator<Item = &'a Retired> {
        let prefix = format!("{}-", row.name);
        let (Ok(first) | Err(first)) = self.place(&prefix);
        let named_alike =
            self.0[first..].iter().map(|seen| &seen.object).take_while(move |set| set.name.starts_with(&prefix));
        named_alike.filter(move |set| row.kind == Kind::Deployment && set.deployment() == row.name)
    }

    pub(super) fn put(&mut self, object: Retired, generation: ListGeneration) {
        match self.place(&object.name) {
            Ok(place) => self.0[place] = Seen { object, generation },
            Err(place) => {
                if self.0.len() == self.0.capacity() {
                    self.0.reserve_exact(1 + self.0.len() / 4);
                }
                self.0.insert(place, Seen { object, generation });
            }
        }
    }

    pub(super) fn remove(&mut self, local: &LocalKey) -> Option<Retired> {
        self.place_of(local).map(|place| self.0.remove(place).object)
    }

    pub(super) fn unseen_by(&self, generation: ListGeneration) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |seen| seen.generation < generation).map(|seen| seen.object.name.as_ref())
    }
}
