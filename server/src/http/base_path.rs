//! Strips the base path from a request before routing, so that routes and middleware never see it.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::Uri;
use tower::ServiceExt;

/// Mounts the routes under the base path. A request without it is served too, because kubelets probe at the root and
/// some proxies strip the path.
pub(crate) fn mount(base_path: Arc<str>, routes: Router) -> Router {
    if base_path.is_empty() {
        return routes;
    }
    Router::new().fallback_service(routes.map_request(move |mut request: Request| {
        if let Some(uri) = strip(request.uri(), &base_path) {
            *request.uri_mut() = uri;
        }
        request
    }))
}

fn strip(uri: &Uri, base_path: &str) -> Option<Uri> {
    let rest = uri.path_and_query()?.as_str().strip_prefix(base_path)?;
    let rest = match rest.chars().next() {
        Some('/') => rest.to_owned(),
        None | Some('?') => format!("/{rest}"),
        Some(_) => return None,
    };
    let mut parts = uri.clone().into_parts();
    parts.path_and_query = Some(rest.parse().ok()?);
    Uri::from_parts(parts).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_base_path_is_taken_off_only_at_the_end_of_a_segment() {
        let stripped = |uri: &str| strip(&uri.parse().unwrap(), "/probes").map(|uri| uri.to_string());
        assert_eq!(stripped("/probes").as_deref(), Some("/"));
        assert_eq!(stripped("/probes?q=a").as_deref(), Some("/?q=a"));
        assert_eq!(stripped("/probes/report?q=a").as_deref(), Some("/report?q=a"));
        assert_eq!(stripped("/probescope"), None);
        assert_eq!(stripped("/healthz"), None);
    }
}
