//! Compares the report with an earlier report or snapshot that the caller sends. Nothing of it is kept. The page of a
//! comparison carries a short form of it, so that an export needs no second upload.

use app::pages::{PACKED_FIELD, ReportPage};
use axum::body::Bytes;
use axum::extract::Multipart;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::response::Response;
use health::view::fleet::Query;
use health::view::report::{Earlier, Report};

use super::context::RequestContext;
use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, Pairs};
use super::report::{Download, run_blocking};
use crate::service::baseline;

/// A report takes about 1.5 kB for each workload.
pub(super) const UPLOAD_LIMIT: usize = 64 << 20;

/// Export the report, with a comparison against the JSON report or the snapshot in the body.
#[utoipa::path(post, path = "/api/v1/report", request_body(content = Object, description = "An earlier report or snapshot"),
    params(
        InCluster,
        ("format" = Option<String>, Query, description = "json (the default) or html"),
        ("namespace" = Option<String>, Query, description = "The other filters of the report work too"),
    ),
    responses(
        (status = OK, description = "The report, with `comparison`", body = Report),
        (status = BAD_REQUEST, description = "A parameter is not valid", body = ErrorBody),
        (status = PAYLOAD_TOO_LARGE, description = "The body is over 64 MiB", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "The body is no report and no snapshot", body = ErrorBody),
    ))]
pub(crate) async fn compare_report(
    context: RequestContext,
    pairs: Pairs,
    body: Result<Bytes, BytesRejection>,
) -> Result<Response, Failure> {
    let query = pairs.fleet_query()?;
    let download = Download::named(pairs.get("format"), &["json", "html"])?;
    let earlier = body.map_err(|rejection| unreadable(rejection.status()))?;
    run_blocking(move || download.send(&context, &compared(&context, &query, &earlier)?.0)).await?
}

pub(crate) async fn page(context: RequestContext, pairs: Pairs, form: Multipart) -> Result<Response, Failure> {
    let query = pairs.fleet_query()?;
    let earlier = uploaded(form).await;
    let download = pairs.get("format").map(|format| Download::named(Some(format), &["html"])).transpose()?;
    run_blocking(move || match (earlier.and_then(|earlier| compared(&context, &query, &earlier)), download) {
        (Ok((report, _)), Some(download)) => download.send(&context, &report),
        (Ok((report, earlier)), None) => {
            let packed = baseline::pack(&earlier).ok();
            Ok(context.show(StatusCode::OK, &ReportPage { report, query, packed, refused: None }))
        }
        (Err(failure), _) => {
            let report = context.clusters.report(&query);
            Ok(context.show(
                failure.status,
                &ReportPage { report, query, packed: None, refused: Some(failure.message().to_owned()) },
            ))
        }
    })
    .await?
}

async fn uploaded(mut form: Multipart) -> Result<Bytes, Failure> {
    let field = form.next_field().await.map_err(|error| unreadable(error.status()))?;
    let field = field.ok_or_else(|| Failure::bad_request("Choose a file to compare with."))?;
    let is_packed = field.name() == Some(PACKED_FIELD);
    let bytes = field.bytes().await.map_err(|error| unreadable(error.status()))?;
    if !is_packed {
        return Ok(bytes);
    }
    let unpacked = run_blocking(move || baseline::unpack(&bytes, UPLOAD_LIMIT as u64)).await?;
    unpacked.map(Bytes::from).map_err(|_| unreadable(StatusCode::BAD_REQUEST))
}

fn compared(context: &RequestContext, query: &Query, earlier: &[u8]) -> Result<(Report, Earlier), Failure> {
    context.clusters.compared_report(query, earlier).map_err(|error| {
        let reason = format!("{error:#}");
        let message = format!("That file cannot be compared: {}.", reason.trim_end_matches('.'));
        Failure::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    })
}

fn unreadable(status: StatusCode) -> Failure {
    if status != StatusCode::PAYLOAD_TOO_LARGE {
        return Failure::bad_request("The file did not arrive whole. Send it again.");
    }
    let limit = UPLOAD_LIMIT >> 20;
    Failure::new(status, format!("The file is larger than {limit} MiB. Use probescope check --baseline for it."))
}
