use std::sync::Arc;

use probescope::cluster::demo::Demo;
use probescope::index::store::Store;
use probescope::index::{Index, WatchTarget};
use probescope::service::{Clusters, Service};

use crate::objects::{NOW, synced};

#[tokio::test]
async fn the_first_sync_of_a_cluster_that_comes_back_leaves_the_dashboard_ready() {
    let (cluster, _) = Demo::start(&[]).unwrap();
    let late = Store::start(Index::new("late", false, &WatchTarget::all(&[])));
    let service = |store| Arc::new(Service::new(cluster.clone(), store, true));
    let clusters = Clusters::new(service(Store::start(synced())), vec![service(late.clone())]);
    assert!(!clusters.have_started());

    late.update(|index| index.watches.lose("no route".to_owned()));
    late.settle();
    assert!(clusters.have_started());

    late.update(|index| index.watches.heard(NOW));
    late.settle();
    let status = late.read(Index::status);
    assert!(!status.is_synced() && status.outage.is_none());
    assert!(clusters.have_started());
}
