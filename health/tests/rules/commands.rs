//! Tests of the rules that read what an exec command does.

use health::rules::{Finding, Needs};
use serde_json::json;

use crate::{app, finding_of, subject, with_command};

fn found(rule: &str, key: &str, command: &[&str]) -> Option<Finding> {
    let container = json!({"ports": [{"containerPort": 8080}, {"containerPort": 6379}, {"containerPort": 80}]});
    finding_of(rule, &subject(&with_command(container, key, command), Needs::Nothing))
}

fn assert_scripts(rule: &str, key: &str, faulty: &[&str], sound: &[&str]) {
    let is_found = |script: &&&str| found(rule, key, &["/bin/sh", "-c", script]).is_some();
    assert_eq!(Vec::from_iter(faulty.iter().filter(|script| !is_found(script))), [&""; 0], "missed");
    assert_eq!(Vec::from_iter(sound.iter().filter(is_found)), [&""; 0], "found by mistake");
}

#[test]
fn a_probe_that_ignores_the_answer_cannot_fail() {
    let faulty = [
        "curl localhost:8080/fine",
        "/usr/bin/curl -sS -o /dev/null http://$HOST:8080/ || exit 1",
        "set -e\nexec timeout 2 curl -k https://localhost/\n",
        "redis-cli -h $HOST -a \"$PASSWORD\" PING",
        "pg_isready || true",
        "curl -f localhost | grep -q ok || exit 0",
        "mongosh --eval 'db.ping()' || echo down",
        "pg_isready; exit 0",
    ];
    let sound = [
        "curl -sf localhost",
        "curl -fsSL localhost || exit 1",
        "curl --fail-with-body localhost",
        "curl -s localhost | grep -q UP",
        "curl $OPTIONS localhost",
        "curl telnet://localhost:25",
        "test \"$(curl -s -w '%{http_code}' localhost || true)\" = 200",
        "code=$(curl -s localhost); [ $code = ok ]",
        "wget -q -O- localhost",
        "redis-cli ping | grep PONG",
        "redis-cli -e ping",
        "rm /tmp/old || true; pg_isready",
        "pg_isready || exit 1; touch /tmp/seen || true",
        "set -eu; pg_isready; echo ok",
        "pg_isready && echo ok",
        "if ! pg_isready; then exit 1; fi; exit 0",
        "cd /tmp; echo > /dev/tcp/localhost/80",
        "true",
    ];
    assert_scripts("cannot-fail", "readinessProbe", &faulty, &sound);
    assert!(found("cannot-fail", "readinessProbe", &["redis-cli", "ping"]).is_some());
    assert!(found("cannot-fail", "livenessProbe", &["redis-cli", "ping"]).is_none());
    assert!(found("cannot-fail", "readinessProbe", &["bash", "-ec", "pg_isready\nexit 0"]).is_none());
    assert!(found("cannot-fail", "preStop", &["sh", "-c", "curl localhost/drain || true"]).is_none());
}

#[test]
fn an_inner_timeout_must_be_shorter_than_the_probes() {
    let faulty = [
        "timeout -s 9 3 cat /tmp/up",
        "timeout 5s check",
        "timeout --signal=KILL -k 1 0.5m check",
        "timeout -t 3 check",
        "answer=$(\n  timeout -s 3 5 \\\n redis-cli ping\n)",
        "if ! LANG=C /usr/bin/timeout 4 check; then exit 1; fi",
    ];
    let sound = [
        "timeout -s 9 2 check",
        "timeout -k 9 2.5 check",
        "timeout 0 check",
        "timeout $1 check",
        "check --timeout 5",
        "echo timeout 5",
        "check # timeout 5",
    ];
    assert_scripts("inner-timeout", "livenessProbe", &faulty, &sound);
    let has_fix = |limit| found("inner-timeout", "livenessProbe", &["timeout", limit, "check"]).unwrap().fix.is_some();
    assert!(has_fix("9") && !has_fix("10") && !has_fix("1e300"));
}

#[test]
fn a_poststart_hook_must_wait_for_its_own_server() {
    let faulty = [
        "wget -q -O- http://127.0.0.1:8080/healthz",
        "echo warming; curl -X POST localhost/warm && touch /tmp/warm",
        "set -e; curl 'http://[::1]:8080?all'; echo done",
        "nc -z localhost 8080 || exit 1",
        "redis-cli -h localhost config set save ''",
    ];
    let sound = [
        "sleep 10; curl localhost:8080",
        "/wait-for-it.sh && curl localhost:8080",
        "until curl localhost:8080; do sleep 1; done",
        "for i in 1 2 3; do curl localhost:8080 && break; done",
        "curl --retry 9 --retry-connrefused localhost:8080",
        "curl localhost:8080 || true",
        "curl localhost:8080; echo done",
        "curl localhost:8080 &",
        "curl localhost:15021/healthz/ready",
        "curl http://registry:8080/add",
        "redis-cli -h main ping",
        "redis-cli -p 26379 ping",
        "psql -c 'select 1'",
    ];
    assert_scripts("poststart-calls-self", "postStart", &faulty, &sound);
    assert!(found("poststart-calls-self", "preStop", &["curl", "localhost:8080"]).is_none());
    assert!(found("poststart-calls-self", "postStart", &["curl", "localhost:8080"]).unwrap().fix.is_none());
    for (target, is_own) in [("port: web", true), ("port: 81", false), ("port: 80, host: db", false)] {
        let container =
            format!("ports: [{{name: web, containerPort: 80}}], lifecycle: {{postStart: {{httpGet: {{{target}}}}}}}");
        let subject = subject(&app("", &container), Needs::Nothing);
        assert_eq!(finding_of("poststart-calls-self", &subject).is_some(), is_own, "{target}");
    }
}
