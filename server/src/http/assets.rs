//! The files that the build script put into the binary.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn has_wasm() -> bool {
    FILES.iter().any(|(name, _)| name.ends_with(".wasm"))
}

/// The version in the path is a hash of all the files, so they can be cached for ever.
pub async fn serve(Path((version, name)): Path<(String, String)>) -> Response {
    let Some((_, bytes)) = FILES.iter().find(|(known, _)| *known == name && version == VERSION) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let content_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    ([(CONTENT_TYPE, content_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")], *bytes).into_response()
}
