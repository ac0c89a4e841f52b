//! The whole OpenAPI document, so that no released path, parameter or key changes unseen.

use crate::dashboard::Dashboard;
use crate::fake::FakeApi;

#[tokio::test]
async fn the_document_is_as_recorded() {
    let dashboard = Dashboard::start(&FakeApi::start([]).await, &[]).await;
    let mut document = dashboard.read("/api/v1/openapi.json").await;
    document["info"]["version"] = "[version]".into();
    document.sort_all_objects();
    insta::assert_snapshot!("document", format!("{document:#}"));
}

#[tokio::test]
async fn every_schema_that_it_refers_to_is_in_it() {
    let dashboard = Dashboard::start(&FakeApi::start([]).await, &[]).await;
    let reply = dashboard.get("/api/v1/openapi.json").await;
    let schemas = &reply.json()["components"]["schemas"];
    let names = reply.text.split("#/components/schemas/").skip(1).filter_map(|rest| rest.split('"').next());
    let (known, unknown): (Vec<_>, Vec<_>) = names.partition(|name| schemas[name].is_object());
    assert!(!known.is_empty() && unknown.is_empty(), "{unknown:?}");
}
