//! Models an old ReplicaSet. A Deployment keeps ten of them, so only a few facts about each are stored.

use std::num::NonZeroU32;

use crate::{Kind, Time, Workload};

/// A Deployment's ReplicaSet that wants no pods.
#[derive(Clone, Debug, PartialEq)]
pub struct Retired {
    pub name: Box<str>,
    /// The length of the Deployment's name, which is the start of `name`.
    owner_length: u8,
    pub(crate) created: Time,
    pub template_hash: u64,
    pub(crate) first_revision: Option<NonZeroU32>,
}

impl Retired {
    /// Returns `None` if `workload` is anything else, or is not named after its Deployment.
    pub fn of(workload: &Workload) -> Option<Retired> {
        let is_empty_set = workload.key.kind == Kind::ReplicaSet && workload.wanted == 0;
        let owner = workload.owner_name(Kind::Deployment).filter(|_| is_empty_set)?;
        workload.key.name.strip_prefix(&owner)?.strip_prefix('-')?;
        Some(Retired {
            name: workload.key.name.as_str().into(),
            owner_length: owner.len().try_into().ok()?,
            created: workload.created,
            template_hash: workload.template_hash,
            first_revision: workload.status.first_revision.and_then(|number| NonZeroU32::new(number.try_into().ok()?)),
        })
    }

    pub fn deployment(&self) -> &str {
        self.name.get(..self.owner_length.into()).unwrap_or_default()
    }
}
