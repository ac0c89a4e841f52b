use std::sync::Arc;

use health::view::Summary;
use health::view::fleet::{Query, page_start};
use health::{Evidence, Field, Health, Key, Kind, Time, assess};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::{object, read, seeded};

fn row(namespace: &str, kind: Kind, name: &str) -> Summary {
    let workload = read(kind, &object(kind, json!({})));
    let evidence = Evidence { wanted: 1, ..Evidence::new(&workload, None) };
    let key = Key { namespace: namespace.into(), kind, name: name.into() };
    Summary { key, ..Summary::new("prod", &evidence, &assess(&evidence, Time(0))) }
}

fn query(text: &str) -> Query {
    Query::parse(text.split('&').filter_map(|pair| pair.split_once('='))).unwrap()
}

fn rows() -> impl Strategy<Value = Vec<Arc<Summary>>> {
    prop::collection::vec((select(Health::ALL.to_vec()), 0..4u32, 0..4u32, "[ab]"), 0..40).prop_map(|rows| {
        let base = row("shop", Kind::Deployment, "");
        let build = |(index, (health, wanted, ready, name))| {
            let cluster = format!("c{index}");
            let key = Key { name, ..base.key.clone() };
            Arc::new(Summary {
                cluster,
                key,
                health,
                wanted,
                ready: Some(ready),
                restarts: ready,
                since: (wanted > 1).then_some(Time(ready.into())),
                ..base.clone()
            })
        };
        rows.into_iter().enumerate().map(build).collect()
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn pages_add_up_to_a_full_sort(rows in rows(), sort in "-?(health|name|namespace|since|pods|restarts|grace)", limit in 1..9usize) {
        let page = |offset| query(&format!("sort={sort}&limit={limit}&offset={offset}")).run(rows.iter().rev()).items;
        let paged: Vec<_> = (0..50).step_by(limit).flat_map(page).collect();
        prop_assert_eq!(paged, query(&format!("sort={sort}")).run(rows.iter()).items);
    }

    #[test]
    fn a_page_of_several_fleets_is_that_of_all_their_rows(
        rows in rows(),
        asked in "sort=-?(health|name|pods)&health=(failing)?&offset=[0-9]&limit=[1-9]",
    ) {
        let asked = query(&asked);
        let through_page = Query { offset: 0, limit: asked.offset + asked.limit, ..asked.clone() };
        let parts: Vec<_> = rows.chunks(15).map(|part| through_page.run(part.iter())).collect();
        prop_assert_eq!(asked.merge(&parts), asked.run(rows.iter()));
    }

    #[test]
    fn the_worst_come_first(rows in rows()) {
        let unready_twelfths = |row: &Summary| 12 * row.wanted.saturating_sub(row.ready.unwrap()) / row.wanted.max(1);
        let listing = Query::default().run(rows.iter());
        prop_assert_eq!(listing.items.len(), rows.len());
        prop_assert!(listing.items.is_sorted_by_key(|row| (row.health, 12 - unready_twelfths(row), row.key.name.clone())));
    }

    #[test]
    fn rows_with_no_problem_come_last_whichever_way_the_times_are_sorted(rows in rows(), sort in "-?since") {
        let sign = if sort == "since" { 1 } else { -1 };
        let listing = query(&format!("sort={sort}")).run(rows.iter());
        prop_assert!(listing.items.is_sorted_by_key(|row| row.since.map_or(i64::MAX, |since| sign * since.0)));
    }

    #[test]
    fn a_page_is_never_past_the_end(offset in 0..60u32, limit in 1..9u32, total in 1..40u32) {
        let start = page_start(offset, limit, total);
        prop_assert!(start < total && (start == offset || (offset >= total && start + limit >= total)));
    }

    #[test]
    fn the_counts_by_health_ignore_the_health_filter(rows in rows()) {
        let listing = query("health=failing").run(rows.iter());
        let counts = Health::ALL.map(|health| rows.iter().filter(|row| row.health == health).count() as u32);
        prop_assert_eq!((listing.by_health, listing.total), (counts, counts[0]));
    }
}

#[test]
fn searches_and_filters_find_what_people_paste() {
    let rows = [
        row("shop", Kind::Deployment, "cart"),
        Summary { lacks: vec![Field::PreStop], ..row("data", Kind::StatefulSet, "db") },
    ]
    .map(Arc::new);
    for (text, expected) in [
        ("q=CAR shop", "cart"),
        ("q=shop/cart", "cart"),
        ("q=deployment.apps/cart", "cart"),
        ("q=cart-7d9c5b6f4-x2k8p", "cart"),
        ("q=pod/cart-7d9c5b6f4-x2k8p", "cart"),
        ("q=deploy/cart", "cart"),
        ("q=sts/db", "db"),
        ("q=sts/cart", ""),
        ("kind=sts", "db"),
        ("sort=name", "cart db"),
        ("sort=namespace", "db cart"),
        ("q=db-0", "db"),
        ("q=cart-admin", ""),
        ("q=data/cart", ""),
        ("namespace=data", "db"),
        ("kind=StatefulSets", "db"),
        ("lacks=liveness", "cart"),
        ("lacks=prestop&kind=", "cart db"),
        ("offset=4294967295", ""),
    ] {
        let names: Vec<_> = query(text).run(rows.iter()).items.iter().map(|row| row.key.name.clone()).collect();
        assert_eq!(names.join(" "), expected, "{text}");
    }
}

#[test]
fn a_query_survives_its_url() {
    let text = "q=a b&namespace=shop&kind=job&health=at-risk&lacks=prestop&sort=-health&limit=5&offset=10";
    let pairs: Vec<_> = query(text).pairs().iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(pairs.join("&"), text);
    assert_eq!(Query::default().pairs(), []);
    assert_eq!(query("limit=501").limit, 500);
}

#[test]
fn a_bad_parameter_is_named() {
    for name in ["kind", "health", "lacks", "sort", "limit", "offset"] {
        assert_eq!(Query::parse([(name, "-1")]).unwrap_err().parameter, name);
    }
}
