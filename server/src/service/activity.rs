//! Builds Activity from the records that the caller may see.

use health::view::activity::{Activity, ActivityQuery, Records};

use super::Clusters;
use crate::index::activity;

pub(crate) fn read(clusters: &Clusters, query: &ActivityQuery) -> Activity {
    let now = clusters.first().now();
    let mut records = Records::default();
    for authorized in clusters.iter() {
        let visibility = authorized.limited_visibility();
        authorized
            .backend
            .store
            .read(|index| activity::collect(index, visibility, query.namespace.as_deref(), &mut records));
    }
    Activity::new(records, query, now)
}
