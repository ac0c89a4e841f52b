//! Try: what is sent, by which way, and how the answer is judged.
#![cfg(test)]

use std::time::Duration;

use health::model::template::{NamedPort, Protocol};
use health::probe_check::Outcome::{Errored, Failed, Inconclusive, Passed};
use health::probe_check::Transport::{Exec, PortForward, Proxy};
use health::probe_check::*;
use health::redact::MASK;
use health::redact::Unredacted;
use health::{Container, Field, Seconds, Setting, Template};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const ADDRESS: &str = "192.0.2.7";

fn setting(probe: &Value) -> Setting {
    Setting::from_value(probe).unwrap()
}

fn target() -> Target {
    let container = Container {
        ports: vec![NamedPort { name: Some("http".into()), number: 8080, protocol: Protocol::Tcp }],
        ..Default::default()
    };
    Target {
        address: Some(ADDRESS.into()),
        running: container.clone(),
        template: Template { containers: vec![container.clone()], ..Default::default() }.into(),
        container,
        ..Default::default()
    }
}

fn way(probe: &Value, target: &Target) -> Result<Transport, Outcome> {
    plan(&setting(probe), target, &Env::default()).map(|(_, transport)| transport).map_err(|it| it.outcome)
}

fn request(path: &str, headers: &[(&str, &str)]) -> Request {
    let headers: Vec<Value> = headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let probe = setting(&json!({"httpGet": {"path": path, "port": "http", "httpHeaders": headers}}));
    let Ok((Call::Http(request), _)) = plan(&probe, &target(), &Env::default()) else { unreachable!() };
    request
}

fn env() -> Env {
    let env = json!([{"name": "DB", "value": "orders-primary"}, {"name": "pass", "valueFrom": {}}]);
    Env::of(&json!({"spec": {"containers": [{"name": "app", "env": env}]}}), "app")
}

#[test]
fn an_answer_is_judged_as_the_kubelet_would() {
    let http = |status| Answer::Http { status, location: None, body: Unredacted::default() };
    let exited = |code| Answer::Exited { code, output: Unredacted::new(b"connection refused".into()) };
    for (answer, millis, timeout, expected) in [
        (http(199), 5, 1, Failed),
        (http(200), 5, 1, Passed),
        (http(302), 5, 1, Passed),
        (http(399), 5, 1, Passed),
        (http(400), 5, 1, Failed),
        (http(200), 1_000, 1, Passed),
        (http(200), 1_200, 1, Inconclusive),
        (http(503), 1_200, 1, Failed),
        (Answer::Connected, 1_001, 1, Passed),
        (Answer::Serving(1), 5, 1, Passed),
        (Answer::Serving(0), 5, 1, Failed),
        (Answer::Serving(2), 5, 1, Failed),
        (Answer::GrpcError { code: 12, message: String::new() }, 5, 1, Failed),
        (exited(0), 5, 1, Passed),
        (exited(1), 5, 1, Failed),
        (Answer::Fault(Fault::Refused), 5, 1, Failed),
        (Answer::Fault(Fault::NotTls), 5, 1, Failed),
        (Answer::Fault(Fault::TooManyRedirects), 5, 1, Failed),
        (Answer::Fault(Fault::TimedOut), 1_750, 1, Failed),
        (Answer::Fault(Fault::TimedOut), 30_750, 60, Inconclusive),
        (Answer::Fault(Fault::BodyCutOff(200)), 5, 1, Errored),
        (Answer::Fault(Fault::CannotStart("not found".into())), 5, 1, Errored),
        (Answer::Fault(Fault::NoWay("no agent".into())), 5, 1, Inconclusive),
    ] {
        assert_eq!(
            judge(&answer, Duration::from_millis(millis), Seconds(timeout)).outcome,
            expected,
            "{answer:?} in {millis} ms"
        );
    }
    assert_eq!(max_wait(Seconds(i64::MAX)), max_wait(Seconds(30)));
}

#[test]
fn only_a_plain_path_goes_through_the_proxy() {
    for (path, sent, transport) in [
        ("healthz", "/healthz", Proxy),
        ("/readyz/?verbose&exclude=db#top", "/readyz/?verbose&exclude=db", Proxy),
        ("http://other.example/a", "/a", Proxy),
        ("//other.example", "/", Proxy),
        ("/../log", "/../log", PortForward),
        ("/a/%2e%2e%2Fb", "/a/%2e%2e%2Fb", PortForward),
        ("/a//b", "/a//b", PortForward),
        ("/..;/b", "/..;/b", PortForward),
        ("/a b\r\n\\é%", "/a%20b%0D%0A%5C%C3%A9%25", PortForward),
        ("/a?timeout=1s", "/a?timeout=1s", PortForward),
        ("/a?token=hunter2hunter2", "/a?token=hunter2hunter2", PortForward),
    ] {
        let request = request(path, &[]);
        assert_eq!((request.target.as_str(), request.transport()), (sent, transport), "{path}");
    }
}

#[test]
fn a_header_that_the_api_server_could_act_on_never_goes_to_it() {
    for name in ["Host", "authorization", "Impersonate-User", "X-Remote-Group", "Cookie", "Upgrade", "X-Custom"] {
        assert_eq!(request("/", &[(name, "x")]).transport(), PortForward, "{name}");
    }
    let plain = request("/", &[("User-Agent", "mine"), ("Accept", ""), ("Content-Length", "9")]);
    assert_eq!((plain.transport(), plain.headers), (Proxy, vec![("user-agent".into(), "mine".into())]));
}

#[test]
fn a_probe_that_leads_out_of_the_pod_or_cannot_run_is_not_sent() {
    let on_node =
        Target { template: Template { host_network: true, ..(*target().template).clone() }.into(), ..target() };
    for (probe, target, expected) in [
        (json!({"httpGet": {"port": 8080, "host": ADDRESS}}), &target(), Ok(Proxy)),
        (json!({"httpGet": {"port": 8080, "host": "other.example"}}), &target(), Err(Inconclusive)),
        (json!({"tcpSocket": {"port": 8080, "host": "127.0.0.1"}}), &target(), Err(Inconclusive)),
        (json!({"httpGet": {"port": 8080, "host": "127.0.0.1"}}), &on_node, Ok(PortForward)),
        (json!({"httpGet": {"port": 9000}}), &on_node, Err(Inconclusive)),
        (json!({"httpGet": {"port": "web"}}), &target(), Err(Errored)),
        (
            json!({"httpGet": {"port": 80, "httpHeaders": [{"name": "A", "value": "1\r\nB: 2"}]}}),
            &target(),
            Err(Failed),
        ),
        (json!({"grpc": {"port": 9000}}), &target(), Ok(PortForward)),
        (json!({"grpc": {"port": 9000, "mode": "TLS"}}), &target(), Err(Inconclusive)),
        (json!({"exec": {"command": ["true"]}}), &target(), Ok(Exec)),
        (json!({"exec": {"command": ["echo", "$(UNREAD)"]}}), &target(), Err(Inconclusive)),
    ] {
        assert_eq!(way(&probe, target), expected, "{probe}");
    }
}

#[test]
fn a_redirect_is_followed_only_within_the_pod() {
    for (location, expected) in [
        ("/login?a=b", Some((false, 8080, "/login?a=b"))),
        ("next", Some((false, 8080, "/a/next"))),
        ("../../../up", Some((false, 8080, "/up"))),
        ("?page=2", Some((false, 8080, "/a/b?page=2"))),
        ("https://192.0.2.7:8443", Some((true, 8443, "/"))),
        ("//192.0.2.7/x", Some((false, 80, "/x"))),
        ("http://other.example/", None),
        ("//other.example/", None),
        ("http://192.0.2.7@other.example/", None),
        ("http://192.0.2.70:8080/", None),
        ("ftp://192.0.2.7/", None),
    ] {
        let next = match request("/a/b", &[]).follow(location, Some(ADDRESS)) {
            Hop::Within(next) => Some(next),
            Hop::Elsewhere => None,
        };
        assert_eq!(next.as_ref().map(|it| (it.https, it.port, it.target.as_str())), expected, "{location}");
    }
}

#[test]
fn a_passing_probe_vouches_only_for_the_same_check_with_as_much_time() {
    let probe = |path: &str, timeout: i64| {
        setting(&json!({"httpGet": {"path": path, "port": 8080}, "timeoutSeconds": timeout}))
    };
    let target =
        Target { witnesses: vec![Witness { field: Field::ReadinessProbe, setting: probe("/a", 3) }], ..target() };
    for (path, timeout, vouched) in [("/a", 3, true), ("/a", 9, true), ("/a", 1, false), ("/b", 3, false)] {
        assert_eq!(target.twin_of(probe(path, timeout).probe()).is_some(), vouched, "{path} in {timeout} s");
    }
}

#[test]
fn a_command_is_expanded_as_the_kubelet_would() {
    for (argument, expanded) in [
        ("--db=$(DB)", "--db=orders-primary"),
        ("$$(DB) $DB $", "$(DB) $DB $"),
        ("$(date) [$(pass)]", "$(date) []"),
        ("$(DB", "$(DB"),
    ] {
        assert_eq!(env().expand(argument).unwrap(), expanded);
    }
}

#[test]
fn env_values_are_kept_out_of_the_output() {
    for (script, uses) in [("echo $(DB)", true), ("echo ${pass}", true), ("echo $(date) $?", false)] {
        assert_eq!(env().is_used_by(&[script.to_owned()]), uses, "{script}");
    }
    let masked = env().mask("at orders-primary\npass=abc\nIMPORTED=1\nup=1".to_owned());
    assert_eq!(masked, format!("at {MASK}\npass={MASK}\nIMPORTED={MASK}\nup=1"));
}

#[test]
fn a_reply_shows_no_secret_in_its_message_its_redirects_or_its_body() {
    let said = "no route to orders-primary";
    let answers = [
        Answer::GrpcError { code: 14, message: said.to_owned() },
        Answer::Fault(Fault::Broken(said.to_owned())),
        Answer::Fault(Fault::CannotStart(said.to_owned())),
        Answer::Fault(Fault::NoWay(said.to_owned())),
        Answer::Http { status: 302, location: Some(said.into()), body: Unredacted::new(said.into()) },
        Answer::Exited { code: 1, output: Unredacted::new(said.into()) },
    ];
    let redactor = Redactor { containers: &[], env: &env() };
    for answer in answers.map(Unredacted::new) {
        let reply = redactor.reply(&answer, &["/orders-primary".into()], Duration::ZERO, Transport::Proxy);
        let printed = format!("{reply:?}");
        assert!(printed.contains(&format!("no route to {MASK}")) && !printed.contains("orders"), "{printed}");
    }
}

#[test]
fn output_is_cut_to_the_limit_and_leaves_no_half_of_a_secret() {
    let excerpt = |output: &[u8]| Redactor { containers: &[], env: &env() }.excerpt(&Unredacted::new(output.into()));
    assert_eq!(excerpt(b"ok\n"), Excerpt { text: "ok\n".to_owned(), truncated: false });
    for padding in OUTPUT_LIMIT - 8..OUTPUT_LIMIT {
        let Excerpt { text, truncated } = excerpt(format!("{}orders-pri", " ".repeat(padding)).as_bytes());
        assert!(truncated && !text.contains('o'));
    }
    assert!(excerpt(&[0xff; OUTPUT_LIMIT]).text.len() <= OUTPUT_LIMIT);
}

#[test]
fn a_verbose_readyz_is_read_as_named_checks() {
    let body = "[+]cache ok\n[-]db failed: reason withheld\n[+]leader excluded: ok\nwarn: no such check\nhealthz check failed\n";
    let read: Vec<_> = checks(body).into_iter().map(|it| (it.name, it.state, it.reason)).collect();
    let expected = [
        ("cache".to_owned(), CheckState::Ok, None),
        ("db".to_owned(), CheckState::Failed, Some("reason withheld".to_owned())),
        ("leader".to_owned(), CheckState::Excluded, None),
    ];
    assert_eq!(read, expected);
    for other in ["ok", "", "[+]cache ok", "[+]cache ok\nhello\nhealthz check passed"] {
        assert_eq!(checks(other), [], "{other}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_path_or_redirect_can_climb_out_of_the_proxy(path in r"(/|\.\.|\.|%2e|%2F|\\|\?|#|a|é| |://|;){0,8}") {
        let mut requests = vec![request(&path, &[])];
        if let Hop::Within(next) = request("/a/b", &[]).follow(&path, Some(ADDRESS)) {
            requests.push(next);
        }
        for request in requests {
            prop_assert!(request.target.starts_with('/') && request.target.bytes().all(|it| it.is_ascii_graphic()));
            let climbs = request.path().split('/').any(|it| it == "..") || request.path().contains(['%', '\\', ';']);
            prop_assert!(!climbs || request.transport() == PortForward);
        }
    }
}
