use health::{Health, Kind};
use probescope::index::{EVIDENCE, Index, Resource, Resources, Visibility};
use serde_json::json;

use crate::objects::*;

const DEPLOYMENT: Resource = Resource::Workload(Kind::Deployment);

fn shop() -> Index {
    let mut index = synced();
    let (resource, mut elsewhere) = workload(Kind::Deployment, "ledger", None, &tcp(80));
    elsewhere["metadata"]["namespace"] = json!("bank");
    let objects = [
        workload(Kind::Deployment, "cart", None, &tcp(81)),
        workload(Kind::StatefulSet, "queue", None, &tcp(80)),
        (resource, elsewhere),
        pod("cart", "new", &tcp(81), false),
        failure("cart-new-x", 1, "dial tcp 10.0.0.1:81: connect: connection refused"),
    ];
    deliver(&mut index, &objects);
    index
}

fn in_shop(resources: impl IntoIterator<Item = Resource>) -> Visibility {
    Visibility { namespaces: [("shop".to_owned(), resources.into_iter().collect())].into(), ..Visibility::default() }
}

#[test]
fn each_namespace_is_asked_only_about_the_kinds_that_it_holds() {
    let both = Resources::from_iter([DEPLOYMENT, Resource::Workload(Kind::StatefulSet)]);
    let expected = [("bank".to_owned(), Resources::from_iter([DEPLOYMENT])), ("shop".to_owned(), both)];
    assert_eq!(shop().rows.kinds_in_use(), expected.into());
}

#[test]
fn a_row_is_assessed_from_what_its_reader_may_list() {
    let index = shop();
    let seen = |evidence: &[Resource]| {
        let visibility = in_shop(evidence.iter().copied().chain([DEPLOYMENT]));
        let visible = index.visible_to(&visibility);
        let rows: Vec<_> = visible.namespaces().iter().flat_map(|name| visible.rows_in(name, NOW)).collect();
        let seen = rows.iter().map(|row| (row.key.name.clone(), row.health, format!("{row:?}").contains("refused")));
        seen.collect::<Vec<_>>()
    };
    // Twice, since the second answer is a remembered one.
    for _ in 0..2 {
        assert_eq!(seen(&[Resource::POD]), [("cart".to_owned(), Health::Failing, false)]);
        assert_eq!(seen(&[Resource::Event]), [("cart".to_owned(), Health::Unknown, false)]);
        assert_eq!(seen(&EVIDENCE), [("cart".to_owned(), Health::Failing, true)]);
    }
}

#[test]
fn an_unreadable_object_is_named_only_to_those_who_may_list_it() {
    let mut index = shop();
    deliver(&mut index, &[(DEPLOYMENT, json!({"metadata": {"namespace": "bank", "name": "odd"}, "spec": 7}))]);
    let told =
        |visibility: Visibility| format!("{:?}", index.visible_to(&visibility).status(None)).contains("bank/odd");
    assert!(told(Visibility { everywhere: Resources::from_iter([DEPLOYMENT]), ..Visibility::default() }));
    assert!(!told(in_shop([DEPLOYMENT])));
}
