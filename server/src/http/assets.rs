//! Serves the files that the build script put into the binary.

use axum::extract::Path;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

struct File {
    name: &'static str,
    plain: &'static [u8],
    gzipped: Option<&'static [u8]>,
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub(crate) fn has_wasm() -> bool {
    FILES.iter().any(|file| file.name.ends_with(".wasm"))
}

/// Serves a file. The version in the path is a hash of all the files, so browsers can cache them for ever.
pub(crate) async fn serve(Path((version, name)): Path<(String, String)>, request: HeaderMap) -> Response {
    let Some(file) = FILES.iter().find(|file| file.name == name && version == VERSION) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let content_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
    match file.gzipped.filter(|_| takes_gzip(&request)) {
        Some(gzipped) => (headers, [(CONTENT_ENCODING, "gzip"), (VARY, "accept-encoding")], gzipped).into_response(),
        None => (headers, file.plain).into_response(),
    }
}

/// Returns whether the request accepts gzip, in the form that browsers send. The compression layer handles other forms.
fn takes_gzip(request: &HeaderMap) -> bool {
    let accepted = request.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|list| list.split(',').any(|coding| coding.trim() == "gzip"))
}
