//! Tests the port to which a Service sends traffic.

use super::*;
use crate::investigate::ServicePorts;
use crate::model::service::{Harm, Miss, MissedPort};

/// Returns whether the port was found open on the pod's address and on its loopback address.
fn tested(pod: &TestPod, port: u16, fake: FakePod) -> Option<(Option<bool>, Option<bool>)> {
    let mut service = crate::parse::service(&json!({"spec": {"ports": [{"port": port}]}}).to_string()).unwrap();
    let missed = MissedPort { position: 0, port: service.ports[0].clone(), harm: Harm::All };
    service.miss = Some(Box::new(Miss::Ports([missed].into())));
    let mut fake = fake.running(pod, &[]);
    Scene::of(pod).look(NOW, |evidence, _| {
        let mut ports = ServicePorts::of(&Evidence { services: Some(vec![&service]), ..evidence.clone() }, None)?;
        _ = at_once(ports.test(&mut fake));
        let kept = ports.keep(origin());
        let evidence = Evidence { investigations: vec![&kept], ..evidence.clone() };
        evidence.check_of_service_port(port).map(|check| (check.outside, check.inside))
    })
}

#[test]
fn a_port_is_tested_only_in_ways_that_can_tell() {
    let ready = pod(json!({})).ready(1);
    let meshed = ready.clone().beside("istio-proxy");
    let on_node = ready.clone().patch(json!({"spec": {"hostNetwork": true}}));
    let serving = |ports| FakePod::http(ports, only(&[]));
    for (name, pod, port, fake, expected) in [
        ("open", &ready, 8000, serving(&[8000]), Some((Some(true), None))),
        ("closed", &ready, 8000, serving(&[8080]), Some((Some(false), Some(false)))),
        ("no port-forward", &ready, 8000, FakePod { may_forward: false, ..serving(&[]) }, Some((Some(false), None))),
        ("a sandbox", &ready, 8000, serving(&[]).in_sandbox(), Some((Some(false), None))),
        ("a mesh", &meshed, 8000, serving(&[]), Some((None, Some(false)))),
        ("a data store", &ready, 6379, serving(&[6379]), Some((None, Some(true)))),
        ("a data store in a sandbox", &ready, 6379, serving(&[6379]).in_sandbox(), None),
        ("the node's network", &on_node, 8000, serving(&[]), None),
    ] {
        assert_eq!(tested(pod, port, fake), expected, "{name}");
    }
}
