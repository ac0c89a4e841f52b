use probescope::cluster::demo::Demo;
use probescope::index::store::Store;
use probescope::index::{Index, WatchTarget};
use probescope::service::{Backend, BackendOptions, Backends};

use crate::objects::{NOW, synced};

#[tokio::test]
async fn the_first_sync_of_a_cluster_that_comes_back_leaves_the_dashboard_ready() {
    let (cluster, _) = Demo::start(&[]).unwrap();
    let late = Store::start(Index::new("late", false, &WatchTarget::all(&[])));
    let backend = |store| Backend::new(cluster.clone(), store, BackendOptions::default());
    let backends = Backends::new(backend(Store::start(synced())), vec![backend(late.clone())]);
    assert!(!backends.have_started());

    late.update(|index| index.watches.lose("no route".to_owned()));
    late.settle();
    assert!(backends.have_started());

    late.update(|index| index.watches.heard(NOW));
    late.settle();
    let status = late.read(Index::status);
    assert!(!status.is_synced() && status.outage.is_none());
    assert!(backends.have_started());
}
