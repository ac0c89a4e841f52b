//! Tries probes on simulated servers that answer the API server's proxy, a port-forward and the kubelet differently.

use super::*;
use crate::probe_check::Outcome::{self, Failed, Inconclusive, Passed};
use crate::probe_check::{Judgement, cross_check};
use crate::{Field, Seconds, Setting};

fn tried(probe: &Value, fake: &mut FakePod) -> Judgement {
    let question = Question::new(probe, false, "").unwrap();
    let first = at_once(fake.send(&question)).unwrap();
    let setting = Setting::from_value(probe).unwrap();
    Judgement::of(&at_once(cross_check(fake, Field::ReadinessProbe, &setting, first)), Seconds(1))
}

/// A server on 8080 that gives `outer` on the pod's own address, and `inner` through a port-forward.
fn split(outer: Answer, inner: Answer) -> FakePod {
    FakePod::new(move |call, on_loopback| match (call, if on_loopback { inner.clone() } else { outer.clone() }) {
        (Call::Tcp { .. }, Answer::Http { .. }) => Answer::Connected,
        (Call::Http(request), _) if request.headers.iter().any(|(_, value)| value.ends_with(".invalid")) => {
            outer.clone()
        }
        (_, answer) => answer,
    })
}

fn meshed(settings: Value) -> TestPod {
    pod(settings).beside("istio-proxy").ready(1)
}

#[test]
fn the_outcome_is_the_kubelets_or_else_inconclusive() {
    let (http, tcp) = (get("/up", 8080), json!({"tcpSocket": {"port": 8080}}));
    let (ok, refused, silence) =
        (|| says(200, "ok"), || Answer::Fault(Fault::Refused), || Answer::Fault(Fault::TimedOut));
    let elsewhere = || Answer::Http { status: 301, location: None, body: Default::default() };
    let local = || Network { is_api_server_local: true, ..Network::default() };
    let without_forward = |fake| FakePod { may_forward: false, ..fake };
    let probed = json!({"readinessProbe": get("/old", 8080)});
    let cases: [(&str, &Value, FakePod, Outcome); 18] = [
        ("a plain server", &http, split(ok(), ok()), Passed),
        ("a plain server, by TCP", &tcp, split(ok(), ok()), Passed),
        ("a closed port", &tcp, split(refused(), refused()), Failed),
        ("loopback only, by TCP", &tcp, split(refused(), ok()), Failed),
        ("loopback only, by gRPC", &grpc(), split(refused(), Answer::Serving(1)), Failed),
        ("loopback only, by HTTP", &http, split(refused(), ok()), Failed),
        ("the pod's address only, by TCP", &tcp, split(ok(), refused()), Passed),
        ("only localhost is an allowed host", &http, split(ok(), says(400, "")).on(local()), Failed),
        (
            "the same, with no port-forward",
            &http,
            without_forward(split(ok(), says(400, "")).on(local())),
            Inconclusive,
        ),
        ("only the pod's address is an allowed host", &http, split(says(400, ""), ok()), Passed),
        ("the same, with no port-forward", &http, without_forward(split(says(400, ""), ok())), Inconclusive),
        ("a redirect to https://$host", &http, split(elsewhere(), redirect("https://pod/up")), Failed),
        ("a network policy", &http, split(silence(), ok()), Inconclusive),
        ("strict mTLS", &http, split(garbled(), ok()).running(&meshed(json!({})), &[]), Inconclusive),
        (
            "strict mTLS, on a port that the kubelet reaches",
            &http,
            split(garbled(), ok()).running(&meshed(probed), &[]),
            Passed,
        ),
        ("a sandbox, by TCP", &tcp, split(ok(), ok()).in_sandbox(), Passed),
        ("a sandbox, by gRPC", &grpc(), split(garbled(), Answer::Serving(1)).in_sandbox(), Inconclusive),
        ("Windows", &tcp, split(silence(), ok()).on(Network { is_windows: true, ..Network::default() }), Passed),
    ];
    let mut wording = Vec::new();
    for (name, probe, mut fake, expected) in cases {
        let Judgement { outcome, summary } = tried(probe, &mut fake);
        assert_eq!(outcome, expected, "{name}: {summary}");
        assert!(fake.sent.len() <= 4, "{name}");
        wording.push(format!("{name}: {summary}"));
    }
    insta::assert_snapshot!(wording.join("\n"));
}

#[test]
fn a_tcp_probe_of_a_data_store_is_not_cross_checked_with_http() {
    let mut fake = FakePod::http(&[6379], |_| garbled());
    assert_eq!(tried(&json!({"tcpSocket": {"port": 6379}}), &mut fake).outcome, Inconclusive);
    assert!(matches!(fake.sent[..], [Call::Tcp { .. }]), "{:?}", fake.steps);
}
