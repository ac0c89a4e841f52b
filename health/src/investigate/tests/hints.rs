//! Tries the ports and prefixes that the log, the arguments and the env name.

use super::*;
use crate::clues::Address;

/// Each line is `NAME=value` for a variable, or else a part of the command line.
fn env_of(lines: &[&str]) -> Env {
    let variable = |line: &&str| {
        let (name, value) = line.split_once('=').filter(|_| line.starts_with(|c: char| c.is_ascii_uppercase()))?;
        Some(json!({"name": name, "value": value}))
    };
    let arguments = Vec::from_iter(lines.iter().filter(|line| variable(line).is_none()));
    let container = json!({"name": "web", "args": arguments, "env": Vec::from_iter(lines.iter().filter_map(variable))});
    Env::of(&json!({"spec": {"containers": [container]}}), "web")
}

fn hinted(pod: &TestPod, lines: &[&str]) -> String {
    Scene::of(pod).look(NOW, |evidence, assessment| {
        let suspect = Suspect::all(evidence, "shop-1", at(NOW)).remove(0).1.unwrap();
        let target = Target::new(evidence, assessment, "shop-1", "web", at(NOW)).unwrap();
        let hints = Hints::new(&suspect, &target, &[], &env_of(lines));
        Vec::from_iter(hints.ports.iter().map(|port| port.number.to_string()).chain(hints.prefixes)).join(" ")
    })
}

fn logged(host: &str, port: u16, prefix: Option<&str>) -> Vec<Listener> {
    let address = Address { host: Some(host.to_owned()), port: Some(port) };
    vec![Listener { text: "Listening".to_owned(), address, prefix: prefix.map(str::to_owned) }]
}

#[test]
fn only_a_setting_about_the_programs_own_address_is_a_hint() {
    let pod = unready(up(), NOT_FOUND);
    for (lines, expected) in [
        (&["PORT=3000", "HOST=shop.example.com"][..], "3000"),
        (&["SHOP_PORT=3000", "GF_SERVER_HTTP_PORT=3001"], "3001 3000"),
        (&["ASPNETCORE_URLS=http://+:5000;https://+:5001"], "5000"),
        (&["JAVA_TOOL_OPTIONS=-Xmx1g -Dserver.port=9000 -Dserver.servlet.context-path=/shop/"], "9000 /shop"),
        (&["--port", "$(OWN)", "OWN=3000"], "3000"),
        (&["gunicorn -b 0.0.0.0:8000 shop:app"], "8000"),
        (&["manage.py runserver 0.0.0.0:8000"], "8000"),
        (&["--web.listen-address=[::]:9100", "--web.route-prefix=/prom"], "9100 /prom"),
        (&["--httpPort=8081", "--prefix=/jenkins"], "8081 /jenkins"),
        (&["GF_SERVER_ROOT_URL=https://example.com/grafana/"], "/grafana"),
        (&["PORT=8080", "CONTEXT_PATH=/"], ""),
        (&["DB_PORT=5433", "SEARCH_PORT=9200", "SEARCH_API_PORT=9201", "SEARCH_API_HOST=search"], ""),
        (&["API_ADDR=billing:9000", "API_BASE_URL=https://billing/v1", "S3_PATH_PREFIX=/files"], ""),
        (&["--metrics-bind-address 0.0.0.0:9090", "--debug-port=5005"], ""),
        (&["BASE_PATH=/a/../../secrets", "ROOT_PATH=/a?token=1", "SCRIPT_NAME=/%2e%2e", "URL_PREFIX=/a//b"], ""),
    ] {
        assert_eq!(hinted(&pod, lines), expected, "{lines:?}");
    }
}

#[test]
fn a_port_of_the_node_or_of_another_container_is_no_hint() {
    let pod = unready(up(), NOT_FOUND);
    assert_eq!(hinted(&pod.clone().patch(json!({"spec": {"hostNetwork": true}})), &["PORT=3000"]), "");
    let mut shared = pod.beside("other");
    shared.json["spec"]["containers"][1]["ports"] = json!([{"containerPort": 3000}]);
    assert_eq!(hinted(&shared, &["PORT=3000"]), "");
}

#[test]
fn a_port_and_a_prefix_from_the_log_give_a_verified_fix() {
    let server = FakePod::http(&[9203], only(&["/shop/up"]));
    let mut fake = FakePod { listeners: logged("shop.example.com", 9203, Some("/shop")), ..server };
    let fix = run(&unready(get("/up", 80), REFUSED), &[], &mut fake).unwrap().fix.unwrap();
    assert_eq!((&fix.changes[0].to["httpGet"], fix.verified), (&json!({"path": "/shop/up", "port": 9203}), true));
}

#[test]
fn a_probe_does_not_leave_its_closed_declared_port_for_a_hinted_management_port() {
    let mut fake = FakePod { env: env_of(&["MANAGEMENT_SERVER_PORT=9000"]), ..FakePod::http(&[9000], only(&["/up"])) };
    let found = run(&unready(up(), REFUSED), &[], &mut fake).unwrap();
    assert!(found.fix.is_none() && found.summary.contains("9000 is open"), "{found:?}");
}

#[test]
fn a_hinted_port_is_kept_only_if_it_answers() {
    let inside = FakePod::new(|call, on_loopback| plain_http(if on_loopback { &[9203] } else { &[] }, call, only(&[])));
    for (server, is_kept) in [(FakePod::http(&[], only(&[])), false), (inside, true)] {
        let mut fake = FakePod { listeners: logged("127.0.0.1", 9203, None), ..server };
        let (_, look) = Scene::of(&unready(up(), REFUSED)).look(NOW, |evidence, _| look(evidence, &mut fake)).unwrap();
        assert!(fake.sent.iter().any(|call| call.port() == Some(9203)));
        assert_eq!(format!("{look:?}").contains("9203"), is_kept);
    }
}
