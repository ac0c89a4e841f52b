//! What is hidden in logs, events and statuses, and what must stay.

use health::redact::{self, MASK};
use health::{Kind, Template, parse};
use serde_json::{Value, json};

use crate::support::{object, read};

const VALUE: &str = "tulip-harbour-42";

fn template(container: Value) -> Template {
    Template::clone(&read(Kind::Pod, &object(Kind::Pod, container)).template)
}

fn log(text: &str) -> String {
    redact::log(&text.into(), &Template::default())
}

fn event(reason: &str, message: &str, template: &Template) -> String {
    let event =
        json!({"type": "Warning", "reason": reason, "message": message, "involvedObject": {"name": "checkout-7d9-x2"}});
    redact::event(&parse::event(&event.to_string()).unwrap().unwrap().1, template)
}

#[test]
fn no_sentence_of_a_common_server_is_masked() {
    for line in [
        "failed to refresh token: connection refused",
        "cannot load key: no such file or directory",
        r#"level=error msg="failed to get token: Post \"https://id/token\": context deadline exceeded""#,
        "E0301 10:00:00.1 1 reflector.go:138] failed to read secret: secrets \"db\" is forbidden",
        "error parsing private key: x509: failed to parse",
        "oauth2: cannot fetch token: 401 Unauthorized",
        "Invalid token: signature is invalid",
        "token: expired",
        "auth: invalid credentials",
        "Could not verify signature: crypto/rsa: verification error",
        "ERROR 1045 (28000): Access denied for user 'root'@'localhost' (using password: YES)",
        "FATAL:  password authentication failed for user \"app\"",
        "ERROR:  duplicate key value violates unique constraint \"users_pkey\"",
        "nginx: [emerg] cannot load certificate key \"/etc/nginx/tls.key\": BIO_new_file() failed",
        "WRONGPASS invalid username-password pair or user is disabled.",
        "Failed to load credentials: java.io.FileNotFoundException: /etc/app/creds",
        "Error reading key: ENOENT: no such file or directory, open '/run/k'",
        "unable to read password: [Errno 13] Permission denied",
        "failed to decode session: securecookie: the value is not valid",
        "Unable to renew session: upstream returned nothing",
        "missing cookie: named cookie not present",
        "failed to read password: inappropriate ioctl for device",
        "[INFO] auth: listener is ready",
        "token: rotating in 5m",
        r#"Get "https://id/oauth/token": dial tcp: lookup id: no such host"#,
        r#"{"token": null, "auth": true}"#,
        "Basic configuration loaded",
        "WWW-Authenticate: Bearer realm=\"api\"",
        "the --token flag is deprecated",
        "starting with auth=true session=none",
        "the password is incorrect",
        "mysqld: ready for connections\nstarting -primary listener",
    ] {
        assert_eq!(log(line), line);
    }
}

#[test]
fn no_credential_in_the_log_of_a_common_server_is_shown() {
    for pattern in [
        "Using generated security password: §",
        "[Entrypoint] GENERATED ROOT PASSWORD: §",
        "login failed for user bob, password: §",
        "failed to refresh token: §",
        "invalid password: § for user bob",
        "cannot log in with password: § from 10.0.0.1",
        "token: § expired at noon",
        "api_key: § (from the environment)",
        "> Authorization: §",
        "Set-Cookie: §",
        r#"{"level":"info","accessToken":"§","msg":"ok"}"#,
        r#"{'password': '§', 'user': 'bob'}"#,
        r#"Parameters: {"user"=>"bob", "password"=>"§"}"#,
        "ts=1 client_secret=§ msg=started",
        "spring.datasource.password = §",
        r#"10.0.0.1 - - "GET /cb?access_token=§ HTTP/1.1" 200"#,
        "connecting to amqp://guest:§@queue:5672/",
        "jdbc:postgresql://db/shop?user=app&password=§",
        "Server=db;User Id=sa;Password=§;",
        "dial app:§@tcp(db:3306)/shop",
        "STATEMENT:  ALTER ROLE app PASSWORD '§'",
    ] {
        for secret in ["hunter2", "swordfish", "8e557245-73e2-4286", "Zm9vYmFy/+9="] {
            assert_eq!(log(&pattern.replace('§', secret)), pattern.replace('§', MASK));
        }
    }
    for (line, expected) in [
        ("Authorization: Bearer abcdefgh", "Authorization: §"),
        ("Authorization: Token 9944b091", "Authorization: §"),
        ("Cookie: a=1; b=2", "Cookie: §"),
        ("failed with password: correct horse battery", "failed with password: §"),
        ("the password is Tr0ub4dor", "the password is §"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nMIIEow+/\nAQAB=\n-----END RSA PRIVATE KEY-----\nready",
            "-----BEGIN RSA PRIVATE KEY-----\n§\n§\n-----END RSA PRIVATE KEY-----\nready",
        ),
        ("password=\"open\nnext line", "password=\"§\nnext line"),
    ] {
        assert_eq!(log(line), expected.replace('§', MASK));
    }
}

#[test]
fn colour_codes_are_removed_before_anything_is_read() {
    assert_eq!(log("\x1b[1;31mERROR\x1b[0m\tdown é\n\x1b]0;title\nnext"), "ERROR\tdown é\n\nnext");
    assert_eq!(log("\x1b[36mtoken\x1b[0m=hunter2"), format!("token={MASK}"));
    assert_eq!(event("Unhealthy", "Liveness probe failed: \x1b[31mdown\x1b[0m", &Template::default()), "down");
}

#[test]
fn a_log_loses_the_envs_credentials_and_keeps_its_hosts() {
    let env = json!([{"name": "DB_PASSWORD", "value": VALUE}, {"name": "DB_HOST", "value": "orders-primary"}]);
    let shown = redact::log(&format!("orders-primary refused {VALUE}").as_str().into(), &template(json!({"env": env})));
    assert_eq!(shown, format!("orders-primary refused {MASK}"));
}

#[test]
fn a_literal_env_value_is_hidden_wherever_an_event_quotes_it() {
    let env = json!([
        {"name": "DSN", "value": VALUE}, {"name": "PIN_PASSWORD", "value": "4711"}, {"name": "NOTE", "value": "line one\nline two"},
        {"name": "APP", "value": "checkout"}, {"name": "PORT", "value": "8080"}, {"name": "FROM", "valueFrom": {}},
    ]);
    let template = template(json!({"env": env}));
    for (reason, message, expected) in [
        ("Unhealthy", "Readiness probe failed: sh: -x§: not found", "sh: -x§: not found"),
        (
            "FailedPostStartHook",
            "Exec lifecycle hook failed - message: \"§\"",
            "Exec lifecycle hook failed - message: \"§\"",
        ),
        ("ProbeWarning", "Response body: §", "Response body: §"),
        (
            "FailedCreate",
            "admission webhook denied the request: DSN is §",
            "admission webhook denied the request: DSN is §",
        ),
    ] {
        assert_eq!(event(reason, &message.replace('§', VALUE), &template), expected.replace('§', MASK));
    }
    let failed = |output: &str| event("Unhealthy", &format!("Liveness probe failed: {output}"), &template);
    assert_eq!(failed("bad 4711, then line two"), format!("bad {MASK}, then {MASK}"));
    assert_eq!(failed("checkout on 8080 took 147112 ms"), "checkout on 8080 took 147112 ms");
}

#[test]
fn every_line_of_a_long_env_value_is_hidden() {
    let lines = Vec::from_iter((0..20_000).map(|number| format!("- item tulip-{number}")));
    let template = template(json!({"env": [{"name": "SETTINGS", "value": lines.join("\n")}]}));
    for line in [0, 64, 1_000, 19_999].map(|number| &lines[number]) {
        let shown = event("Unhealthy", &format!("Liveness probe failed: cannot use {line}, so it stops"), &template);
        assert_eq!(shown, format!("cannot use {MASK}, so it stops"));
    }
}

#[test]
fn what_a_runtime_quotes_is_hidden_if_a_secret_could_have_been_expanded_into_it() {
    let expands = template(json!({"command": ["$(FROM_SECRET)"]}));
    for (message, expected) in [
        (
            r#"unable to start container process: exec: "a \"b\" §": executable file not found in $PATH: unknown"#,
            "unable to start container process: exec: §: executable file not found in $PATH: unknown",
        ),
        (
            r#"exec: "/opt/§": stat /opt/§: no such file or directory: unknown"#,
            "exec: §: no such file or directory: unknown",
        ),
        (r#"caused "exec: \"§\": permission denied""#, "caused \"exec: §: permission denied\""),
        (
            "container create failed: executable file `§` not found in $PATH: No such file or directory",
            "container create failed: executable file §: No such file or directory",
        ),
        ("exec /opt/§: exec format error", "exec §: exec format error"),
        ("error SubPath `/§` must not be an absolute path", "error SubPath § must not be an absolute path"),
        (r#"exec: "cut short §"#, "exec: §"),
    ] {
        assert_eq!(event("Failed", &message.replace('§', VALUE), &expands), expected.replace('§', MASK));
    }
    let plain = r#"exec: "/app/serve": permission denied"#;
    assert_eq!(event("Failed", plain, &Template::default()), plain);
    let nul = event(
        "Failed",
        r#"invalid environment variable: value contains nul byte: "DSN=tulip\x00""#,
        &Template::default(),
    );
    assert!(nul.ends_with(&format!("DSN={MASK}")), "{nul}");
}

#[test]
fn a_status_loses_env_values_as_it_is_read() {
    let waiting = |message: &str| json!([{"name": "app", "state": {"waiting": {"reason": "RunContainerError", "message": message}}}]);
    for (container, message) in [
        (json!({"args": ["$(FROM_SECRET)"]}), format!("exec: \"{VALUE}\": executable file not found in $PATH")),
        (json!({"env": [{"name": "A", "value": VALUE}]}), format!("an unknown runtime says {VALUE}")),
    ] {
        let mut pod = object(Kind::Pod, container);
        pod["status"] = json!({"containerStatuses": waiting(&message)});
        let read = format!("{:?}", parse::pod(&pod.to_string()).unwrap().pod);
        assert!(!read.contains("tulip") && read.contains(MASK), "{read}");
    }
    let mut replica_set = object(Kind::ReplicaSet, json!({"env": [{"name": "A", "value": VALUE}]}));
    replica_set["status"] =
        json!({"conditions": [{"type": "ReplicaFailure", "status": "True", "message": format!("denied: {VALUE}")}]});
    assert_eq!(read(Kind::ReplicaSet, &replica_set).status.create_failure, Some(format!("denied: {MASK}")));
}

#[test]
fn the_hashes_of_env_values_are_not_sent_to_the_browser() {
    let with_env = template(json!({"env": [{"name": "A", "value": VALUE}]}));
    assert_eq!(json!(with_env), json!(template(json!({}))));
}
