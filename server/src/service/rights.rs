//! Asks RBAC what the caller may do, and remembers the answers briefly for pages.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::cluster::{Cluster, ClusterError, Permission};

const LIFETIME: Duration = Duration::from_secs(20);
const CAPACITY: usize = 2_000;
/// A page does not wait longer than this for an answer.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Rights {
    cluster: Arc<dyn Cluster>,
    answers: Mutex<HashMap<Permission, (Instant, bool)>>,
}

impl Rights {
    pub fn new(cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster, answers: Mutex::default() }
    }

    /// Always asks, as is right before a write.
    pub async fn allows(&self, permission: &Permission) -> Result<bool, ClusterError> {
        let allowed = self.cluster.may(permission).await?;
        let mut answers = self.answers.lock();
        if answers.len() >= CAPACITY {
            answers.clear();
        }
        answers.insert(permission.clone(), (Instant::now(), allowed));
        Ok(allowed)
    }

    /// `None` if there is no recent answer and none can be had in time.
    pub async fn for_page(&self, permission: Permission, reachable: bool) -> Option<bool> {
        let recent = self.answers.lock().get(&permission).copied().filter(|(asked, _)| asked.elapsed() < LIFETIME);
        match recent {
            Some((_, allowed)) => Some(allowed),
            None if reachable => tokio::time::timeout(PATIENCE, self.allows(&permission)).await.ok()?.ok(),
            None => None,
        }
    }
}
