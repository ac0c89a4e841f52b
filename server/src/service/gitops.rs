//! Asks Argo CD's and Flux's own objects what will become of an edit, and remembers edits to see what did.

use std::collections::VecDeque;
use std::time::Duration;

use health::Key;
use health::gitops::{self, Applied, Claim, Driver, Management, Reverted};
use parking_lot::Mutex;
use serde_json::Value;

use super::Service;
use crate::cluster::{Lookup, Pick};
use crate::now;

/// A review does not wait longer than this, and then says "may be".
const PATIENCE: Duration = Duration::from_secs(4);
const ARGO_CD_NAMESPACE: &str = "argocd";
const REMEMBERED: usize = 1_000;
/// Bytes of JSON. A larger change is not remembered.
const LARGEST_REMEMBERED: usize = 16 << 10;
const REMEMBERED_FOR: i64 = 24 * 3_600;

/// The latest change that this process applied to each setting, oldest first.
#[derive(Default)]
pub struct Journal(Mutex<VecDeque<(Key, Applied)>>);

impl Journal {
    pub fn record(&self, key: &Key, applied: Applied) {
        let mut entries = self.0.lock();
        let (field, container) = (applied.change.field, &applied.change.container);
        entries.retain(|(its_key, it)| its_key != key || it.change.field != field || it.change.container != *container);
        if applied.change.from.to_string().len() + applied.change.to.to_string().len() > LARGEST_REMEMBERED {
            return;
        }
        if entries.len() >= REMEMBERED {
            entries.pop_front();
        }
        entries.push_back((key.clone(), applied));
    }

    pub fn reverted(&self, workload: &health::Workload) -> Vec<Reverted> {
        let (entries, since) = (self.0.lock(), now() + -REMEMBERED_FOR);
        let recent = entries.iter().filter(|(key, applied)| *key == workload.key && applied.at > since);
        recent.filter_map(|(_, applied)| applied.reverted(workload)).collect()
    }
}

impl Service {
    pub(super) async fn management(&self, object: &Value, patch: &[Value]) -> Option<Management> {
        let claim = Claim::of(object)?;
        let driver = tokio::time::timeout(PATIENCE, self.driver(&claim)).await.ok().flatten();
        Some(gitops::judge(&claim, driver.as_ref(), object, patch))
    }

    async fn driver(&self, claim: &Claim) -> Option<Value> {
        let is_name = |text: &String| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        };
        if !claim.namespace.iter().chain([&claim.name]).all(is_name) {
            return None;
        }
        let places = match (&claim.namespace, claim.driver) {
            // Someone who may read Applications may not be allowed to look for them everywhere.
            (None, Driver::Application) => vec![Some(ARGO_CD_NAMESPACE.to_owned()), None],
            (namespace, _) => vec![namespace.clone()],
        };
        let (plural, versions) = claim.driver.resource();
        for namespace in places {
            for api_version in versions {
                let pick = Pick::Name(claim.name.clone());
                let lookup = Lookup { api_version, plural, namespace: namespace.clone(), pick };
                // Of several with that name, none is known to be the one.
                if let Ok([json]) = self.cluster.find(&lookup).await.as_deref() {
                    return serde_json::from_str(json).ok();
                }
            }
        }
        None
    }
}
