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
