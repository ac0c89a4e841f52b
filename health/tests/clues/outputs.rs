//! Termination messages, the output of probes and hooks, and the bodies of responses.

use health::clues::{ClueKind, read_output};

#[test]
fn an_output_gives_its_own_words() {
    for (output, kind, text) in [
        (
            "admin: connect failed\nerror: Access denied for user 'root'",
            ClueKind::Login,
            "error: Access denied for user 'root'",
        ),
        ("The server is in maintenance mode", ClueKind::Other, "The server is in maintenance mode"),
        ("[+]ping ok\n[+]log ok\n[-]etcd failed\n[+]hooks ok\nhealthz check failed", ClueKind::Other, "[-]etcd failed"),
        (r#"{"ok":false,"db":"connection refused","cache":"ok"}"#, ClueKind::Refused, "db: connection refused"),
        (
            r#"{"status":"DOWN","components":{"redis":{"status":"DOWN"},"ping":{"status":"UP"}}}"#,
            ClueKind::Other,
            "redis: DOWN",
        ),
        (
            r#"{"status":"DOWN","components":{"db":{"status":"DOWN","details":{"error":"Read timed out"}}}}"#,
            ClueKind::Timeout,
            "db: Read timed out",
        ),
        (
            "<html><style>.error { }</style><pre>Error: can&#39;t find module <b>pg</b><br> &nbsp;at a.js</pre></html>",
            ClueKind::Missing,
            "Error: can't find module pg",
        ),
    ] {
        assert_eq!(read_output(output).map(|fault| (fault.kind, fault.text)), Some((kind, text.to_owned())));
    }
}

#[test]
fn an_output_that_only_repeats_the_status_tells_nothing() {
    for output in [
        "",
        "Unhealthy",
        "404 page not found",
        "<h1>Server Error (500)</h1>",
        "<html><title>504 Gateway Time-out</title><hr><center>nginx</center></html>",
        r#"{"status":"DOWN"}"#,
        r#"{"timestamp":"2027-01-04T10:00:00Z","status":500,"error":"Internal Server Error","path":"/health"}"#,
        "INFO starting\nINFO listening on :80",
    ] {
        assert_eq!(read_output(output), None, "{output}");
    }
}
