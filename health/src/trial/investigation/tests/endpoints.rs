//! Looks for the health paths of simulated servers that have no probe yet.

use super::*;
use crate::edit::Endpoints;
use crate::trial::investigation::find_endpoints;

#[test]
fn only_a_path_that_speaks_of_health_is_found() {
    let sick = |request: &Request| match request.path() {
        "/readyz" => says(503, "database down"),
        "/health" => says(200, "ok"),
        _ => says(404, ""),
    };
    for (name, mut fake, expected) in [
        ("both paths", FakePod::http(&[8080], only(&["/readyz", "/livez"])), "open /readyz /livez"),
        ("one general path", FakePod::http(&[8080], only(&["/health"])), "open /health -"),
        ("every path passes", FakePod::http(&[8080], |_| says(200, "ok")), "open - -"),
        ("no path passes", FakePod::http(&[8080], only(&[])), "open - -"),
        ("a path reports a fault", FakePod::http(&[8080], sick), "open - -"),
        ("another port", FakePod::http(&[9090], only(&["/readyz"])), "closed - -"),
    ] {
        let mut found = Endpoints { port: 8080, ..Endpoints::default() };
        let result = pin!(find_endpoints(&mut found, false, &mut fake)).poll(&mut Context::from_waker(Waker::noop()));
        assert!(matches!(result, Poll::Ready(Ok(()))), "{name}");
        let path = |handler: &Option<Value>| {
            handler.as_ref().map_or("-", |to| to["httpGet"]["path"].as_str().unwrap()).to_owned()
        };
        let port = if found.is_open {
            "open"
        } else if found.is_closed {
            "closed"
        } else {
            "unknown"
        };
        assert_eq!(format!("{port} {} {}", path(&found.readiness), path(&found.liveness)), expected, "{name}");
        assert!(fake.sent.len() <= REQUEST_LIMIT, "{name}");
    }
}
