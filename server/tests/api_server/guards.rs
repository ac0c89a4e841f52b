//! Read-only mode, and the checks that every request passes before it reaches a handler.

use reqwest::Method;
use serde_json::json;

use crate::dashboard::{Dashboard, Reply, send};
use crate::fake::{FakeApi, Request};
use crate::objects::deployment;

const PAGE: &str = "/workloads/shop/deployment/cart";
const LIST: &str = "/api/v1/workloads";

async fn start(arguments: &[&str], env: &[(&str, &str)]) -> (FakeApi, Dashboard) {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start_with_env(&api, arguments, env).await;
    (api, dashboard)
}

/// Calls each route that writes. The first two are the API's dry run and its edit.
async fn call_writing_routes(dashboard: &Dashboard, headers: &[(&str, &str)]) -> Vec<Reply> {
    let changes = json!([{"field": "terminationGracePeriodSeconds", "from": 500, "to": 499}]);
    let api = |query: &str| dashboard.post_json(&format!("/api/v1{PAGE}/edits{query}"), &json!({"changes": changes}));
    let form = |path: &str| {
        let fields = [("changes", &*changes.to_string()), ("action", "apply"), ("template", "any")];
        dashboard.request(Method::POST, path).form(&fields)
    };
    let mut replies = Vec::new();
    for request in [api("?dryRun=true"), api(""), form(PAGE), form(&format!("{PAGE}/edit"))] {
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        replies.push(send(request).await);
    }
    replies
}

fn statuses(replies: &[Reply]) -> Vec<u16> {
    replies.iter().map(|reply| reply.status).collect()
}

#[tokio::test]
async fn read_only_mode_refuses_every_write_and_sends_not_even_a_dry_run() {
    let by_flag = start(&["--read-only"], &[]).await;
    let by_variable = start(&[], &[("PROBESCOPE_READ_ONLY", "true")]).await;
    for (api, dashboard) in [by_flag, by_variable] {
        assert_eq!(dashboard.read(&format!("/api/v1{PAGE}")).await["access"], "read-only");
        let replies = call_writing_routes(&dashboard, &[("origin", &dashboard.url)]).await;
        assert_eq!(statuses(&replies), [403; 4]);
        assert!(replies[1].json()["error"]["message"].as_str().unwrap().contains("read-only"));
        let sent =
            api.requests(|request| request.method != Method::GET && !request.uri.path().contains("/selfsubject"));
        assert!(sent.is_empty(), "{sent:?}");
    }
}

#[tokio::test]
async fn a_read_only_page_has_no_edit_controls() {
    for (arguments, expected) in [(&[][..], true), (&["--read-only"], false)] {
        let (_api, dashboard) = start(arguments, &[]).await;
        let page = send(dashboard.request(Method::GET, PAGE)).await;
        assert_eq!(page.status, 200);
        let has_controls = ["/edit?", "/edit\"", "method=\"post\""].iter().any(|control| page.text.contains(control));
        assert_eq!(has_controls, expected, "{arguments:?}");
    }
}

#[tokio::test]
async fn a_request_for_another_host_is_refused_unless_that_host_is_allowed() {
    let status = async |dashboard: &Dashboard, host: &str, path: &str| {
        send(dashboard.request(Method::GET, path).header("host", host)).await.status
    };
    let (_api, dashboard) = start(&[], &[]).await;
    for host in ["localhost:8080", "127.0.0.1:8080", "[::1]:8080"] {
        assert_eq!(status(&dashboard, host, LIST).await, 200, "{host}");
    }
    for host in ["probes.test", "probes.test:8080", "localhost.probes.test:8080", "127.0.0.1.probes.test"] {
        assert_eq!([status(&dashboard, host, LIST).await, status(&dashboard, host, "/").await], [403; 2], "{host}");
    }
    let (_api, allowing) = start(&["--allow-host", "probes.test"], &[]).await;
    assert_eq!(status(&allowing, "probes.test", LIST).await, 200);
    assert_eq!(status(&allowing, "other.test", LIST).await, 403);
}

#[tokio::test]
async fn another_site_can_neither_write_nor_read() {
    let (api, dashboard) = start(&[], &[]).await;
    let foreign: [&[(&str, &str)]; 4] = [
        &[("origin", "https://other.test"), ("sec-fetch-site", "cross-site")],
        &[("origin", "http://127.0.0.1:1"), ("sec-fetch-site", "same-site")],
        &[("origin", "https://other.test")],
        &[("origin", "null")],
    ];
    for headers in foreign {
        assert_eq!(statuses(&call_writing_routes(&dashboard, headers).await), [403; 4], "{headers:?}");
    }
    assert_eq!(api.requests(Request::is_write).len(), 0);
    let own = call_writing_routes(&dashboard, &[("origin", &dashboard.url), ("sec-fetch-site", "same-origin")]).await;
    assert_eq!(statuses(&own[..2]), [200; 2]);

    let list = send(dashboard.request(Method::GET, LIST).header("origin", "https://other.test")).await;
    assert!(!list.headers.contains_key("access-control-allow-origin"));
}

#[tokio::test]
async fn every_page_has_a_strict_content_security_policy_and_names_no_other_origin() {
    let (_api, dashboard) = start(&[], &[]).await;
    for path in ["/", PAGE, "/no-such-page"] {
        let page = send(dashboard.request(Method::GET, path)).await;
        let policy = page.headers["content-security-policy"].to_str().unwrap();
        for required in ["default-src 'none'", "frame-ancestors 'none'", "base-uri 'none'", "form-action 'self'"] {
            assert!(policy.contains(required), "{path}: {policy}");
        }
        for forbidden in ["'unsafe-", "*", "http:", "https:"] {
            assert!(!policy.contains(forbidden), "{path}: {policy}");
        }
        assert_eq!(page.headers["x-content-type-options"], "nosniff");
        for foreign in ["=\"//", "src=\"http", "href=\"http"] {
            assert!(!page.text.contains(foreign), "{path} has {foreign}");
        }
    }
}
