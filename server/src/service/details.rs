//! Shares the details of a large workload between its viewers, because building them takes time for every pod.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use health::view::{Access, Detail};
use health::{Key, Seconds, Time};
use tokio::sync::Mutex;

use super::ServiceError;
use crate::index::Viewer;

/// New passes of a probe do not always change a row's version, so details are not shared for longer than this.
const LIFETIME: Seconds = Seconds(4);

/// Viewers get the same details only if all of this is the same.
#[derive(Eq, Hash, PartialEq)]
pub(super) struct Viewpoint {
    pub(super) key: Key,
    pub(super) version: Option<u64>,
    pub(super) access: Access,
    pub(super) may_quote_bodies: bool,
    pub(super) viewer: Viewer,
}

/// The details are held weakly, so they are freed when the last page lets go of them.
#[derive(Default)]
pub(super) struct SharedDetails(Mutex<HashMap<Viewpoint, (Time, Weak<Detail>)>>);

impl SharedDetails {
    pub(super) async fn get(
        &self,
        viewpoint: Viewpoint,
        now: Time,
        build: impl FnOnce() -> Result<Arc<Detail>, ServiceError>,
    ) -> Result<Arc<Detail>, ServiceError> {
        let mut known = self.0.lock().await;
        known.retain(|_, (built, _)| now - *built <= LIFETIME);
        if let Some(detail) = known.get(&viewpoint).and_then(|(_, detail)| detail.upgrade()) {
            return Ok(detail);
        }
        let detail = build()?;
        known.insert(viewpoint, (now, Arc::downgrade(&detail)));
        Ok(detail)
    }
}
