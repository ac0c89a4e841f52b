//! Tracks the signed-in users of one cluster: the policy for their groups, and the cached RBAC answers for each user.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::rights::Rights;
use crate::cluster::{Cluster, Person};
use crate::identity::Identity;

/// A user is forgotten after this long without a request. Until then, their old answers say which reviews to send first.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(600);
const MAX_USERS: usize = 5_000;

/// The policy for groups, from `--read-only-group` and `--impersonate-group`.
#[derive(Clone, Debug, Default)]
pub struct GroupPolicy {
    pub(crate) read_only: Vec<String>,
    /// If this list is not empty, only these groups are impersonated.
    pub(crate) impersonated: Vec<String>,
}

pub(super) struct Users {
    policy: GroupPolicy,
    rights: Mutex<HashMap<Arc<Identity>, Seen>>,
}

struct Seen {
    at: Instant,
    rights: Arc<Rights>,
}

impl Users {
    pub(crate) fn new(policy: GroupPolicy) -> Self {
        Self { policy, rights: Mutex::default() }
    }

    pub(crate) fn is_read_only(&self, identity: &Identity) -> bool {
        identity.groups().iter().any(|group| self.policy.read_only.contains(group))
    }

    /// Returns the user's rights, or `None` if there is no RBAC to ask, as in the demo and for files.
    pub(crate) fn rights_of(&self, cluster: &dyn Cluster, identity: &Arc<Identity>) -> Option<Arc<Rights>> {
        let mut known = self.rights.lock();
        if let Some(seen) = known.get_mut(identity) {
            seen.at = Instant::now();
            return Some(seen.rights.clone());
        }
        let allowed = &self.policy.impersonated;
        let acting_groups = identity.groups().iter().filter(|group| allowed.is_empty() || allowed.contains(group));
        let person = Person { identity: identity.clone(), acting_groups: acting_groups.cloned().collect() };
        let rights = Rights::new(cluster.for_person(person)?);
        known.retain(|_, seen| seen.at.elapsed() < FORGOTTEN_AFTER);
        if known.len() < MAX_USERS {
            known.insert(identity.clone(), Seen { at: Instant::now(), rights: rights.clone() });
        }
        Some(rights)
    }
}
