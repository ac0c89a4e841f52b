use health::Kind;

use crate::objects::*;

#[test]
fn events_outlive_the_clusters_own_copy_only_while_their_pod_is_there() {
    let mut index = synced();
    let cart = [workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), false)];
    deliver(&mut index, cart.iter().chain(&[failure("cart-h-x", 1, "refused"), failure("gone-x", 1, "refused")]));
    let kept = |index: &probescope::index::Index| {
        ["uid-cart-h-x", "uid-gone-x"].map(|uid| index.objects.events_about("shop", uid).len())
    };
    index.settle(NOW + 600);
    assert_eq!(kept(&index), [1, 1]);
    index.settle(NOW + 4_000);
    assert_eq!(kept(&index), [1, 0]);
}

#[test]
fn the_fields_of_an_event_are_kept_short() {
    let mut index = synced();
    let mut event = failure("cart-h-x", 1, &"o".repeat(1 << 20));
    event.1["reason"] = "R".repeat(1 << 20).into();
    event.1["involvedObject"]["name"] = "n".repeat(1 << 20).into();
    event.1["involvedObject"]["fieldPath"] = format!("spec.containers{{{}}}", "c".repeat(1 << 20)).into();
    deliver(&mut index, [&event]);
    let kept = index.objects.events_about("shop", "uid-cart-h-x");
    assert_eq!(kept.len(), 1);
    assert!(format!("{kept:?}").len() < 3_000);
}
