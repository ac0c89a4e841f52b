//! Serves the report page, and the files that can be saved from it.

use std::convert::Infallible;

use app::pages::ReportPage;
use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use health::view::report::Report;
use health::{Health, Kind};
use tokio::sync::Semaphore;

use super::context::RequestContext;
use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, OneCluster, Pairs};
use crate::report_formats::Format;
use crate::service;

/// One of the forms in which a report can be saved.
#[derive(Clone, Copy)]
pub(super) struct Download {
    extension: &'static str,
    format: Format,
    content_type: &'static str,
}

impl Download {
    const ALL: [Download; 3] = [
        Download { extension: "json", format: Format::Json, content_type: "application/json" },
        Download { extension: "csv", format: Format::Csv, content_type: "text/csv; charset=utf-8" },
        Download { extension: "html", format: Format::Html, content_type: "text/html; charset=utf-8" },
    ];

    pub(super) fn named(format: Option<&str>, allowed: &[&str]) -> Result<Download, Failure> {
        let wanted = format.unwrap_or("json").to_ascii_lowercase();
        let found =
            Download::ALL.into_iter().find(|known| known.extension == wanted && allowed.contains(&known.extension));
        let wrong = || Failure::bad_request(format!("format must be one of {}.", allowed.join(", ")));
        found.ok_or_else(|| wrong().at("format".to_owned()))
    }

    pub(super) fn send(self, context: &RequestContext, report: &Report) -> Result<Response, Failure> {
        let mut body = Vec::new();
        self.format.write(report, &mut body).map_err(|_| failed())?;
        Ok(attachment(context, "report", self.extension, self.content_type, body.into()))
    }
}

pub(crate) async fn page(context: RequestContext, query: Pairs) -> Result<Response, Failure> {
    let query = query.fleet_query()?;
    run_blocking(move || {
        context.show(
            StatusCode::OK,
            &ReportPage { report: context.clusters.report(&query), query, packed: None, refused: None },
        )
    })
    .await
}

/// Export the report, with every setting and finding of each workload that the filters match.
#[utoipa::path(get, path = "/api/v1/report",
    params(
        InCluster,
        ("format" = Option<String>, Query, description = "json (the default), csv or html"),
        ("namespace" = Option<String>, Query),
        ("kind" = Option<Kind>, Query),
        ("health" = Option<Health>, Query),
        ("lacks" = Option<String>, Query, description = "startup, liveness, readiness or prestop"),
        ("rule" = Option<String>, Query, description = "A rule that the workload breaks"),
        ("q" = Option<String>, Query),
    ),
    responses(
        (status = OK, description = "The report, with credentials hidden", body = Report),
        (status = BAD_REQUEST, description = "A parameter is not valid", body = ErrorBody),
    ))]
pub(crate) async fn export_report(context: RequestContext, pairs: Pairs) -> Result<Response, Failure> {
    let query = pairs.fleet_query()?;
    let download = Download::named(pairs.get("format"), &["json", "csv", "html"])?;
    run_blocking(move || download.send(&context, &context.clusters.report(&query))).await?
}

/// Save all that the dashboard needs, trimmed and redacted, for `probescope --from`. It takes the filters of the list.
#[utoipa::path(get, path = "/api/v1/snapshot",
    params(InCluster, ("namespace" = Option<String>, Query, description = "Save only this namespace")),
    responses(
        (status = OK, description = "A snapshot of version 1", body = Object),
        (status = BAD_REQUEST, description = "A parameter is not valid", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "The dashboard is read from files", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The cluster has not been read, or is out of touch", body = ErrorBody),
    ))]
pub(crate) async fn take_snapshot(OneCluster(context): OneCluster, query: Pairs) -> Result<Response, Failure> {
    let pieces = service::snapshot::take(&context.authorized, &query.fleet_query()?)?.map(Ok::<_, Infallible>);
    Ok(attachment(&context, "snapshot", "json", "application/json", Body::from_stream(pieces)))
}

fn attachment(context: &RequestContext, what: &str, extension: &str, content_type: &str, body: Body) -> Response {
    let name = format!(
        "probescope-{what}-{}-{}",
        context.clusters.names().join("-"),
        context.authorized.now().to_string().replace(':', "")
    );
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    let disposition = format!("attachment; filename=\"{name}.{extension}\"");
    ([(CONTENT_TYPE, content_type), (CONTENT_DISPOSITION, &disposition)], body).into_response()
}

/// Runs `work` on a blocking thread, because a report on a large cluster would delay other requests.
pub(super) async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    static CONCURRENT_REPORTS: Semaphore = Semaphore::const_new(2);
    // The blocking task holds the permit, because it keeps running after its client disconnects.
    let turn = CONCURRENT_REPORTS.acquire().await;
    tokio::task::spawn_blocking(move || (work(), turn).0).await.map_err(|_| failed())
}

fn failed() -> Failure {
    Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "The report could not be made.")
}
