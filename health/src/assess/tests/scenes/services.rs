//! The scenes of a Service that misses its port.

use std::collections::BTreeMap;

use crate::assess::tests::examples::*;
use crate::model::labels::Labels;
use crate::model::service::Survey;
use crate::model::waiver::Waiver;
use crate::record::checks::{Asked, Check, ProbeInvestigation, Seen};
use crate::{Field, Health, Service, parse};

fn behind(target: Value) -> Scene {
    let mut scene = Scene::of(&pod(json!({"readinessProbe": up()})).ready(1));
    scene.workload.labels = Labels::from(&BTreeMap::from([("app".to_owned(), "shop".to_owned())]));
    let spec = json!({"selector": {"app": "shop"}, "ports": [{"port": 80, "targetPort": target}]});
    let service = json!({"metadata": {"name": "shop", "namespace": "ns"}, "spec": spec});
    let service = parse::service(&service.to_string()).unwrap();
    let survey = Survey {
        services: &[&service],
        workloads: &[&scene.workload],
        is_row: &|_| true,
        are_together: &|_, _| true,
        pod_templates: &mut |_| Vec::new(),
    };
    let miss = survey.misses().remove(0);
    Scene { services: Some(vec![Service { miss, ..service }]), ..scene }
}

/// The arguments say whether port 8000 was open on the pod's address, and on its loopback address.
fn tested(outside: Option<bool>, inside: Option<bool>) -> Scene {
    let check = |(on_loopback, is_open): (bool, Option<bool>)| {
        let reply = Seen { symptom: (!is_open?).then_some(Symptom::Refused), ..Seen::default() };
        Some(Check { field: Field::Service, asked: Asked::ServicePort { port: 8000, on_loopback }, reply })
    };
    let kept = ProbeInvestigation {
        origin: origin(),
        container: "web".to_owned(),
        kind: Readiness,
        reported: Symptom::Unknown,
        was_outdated: false,
        checks: [(false, outside), (true, inside)].into_iter().filter_map(check).collect(),
    };
    Scene { investigations: vec![kept], ..behind(json!(8000)) }
}

pub(super) fn service_misses_port() -> Vec<Example> {
    vec![
        Example::of_scene("a Service with an unknown port name", behind(json!("web"))),
        Example::of_scene("a Service whose port is closed", tested(Some(false), Some(false))),
        Example::of_scene("a Service whose port is only on loopback", tested(Some(false), Some(true))),
        Example::of_scene("a Service whose port could be tested only on loopback", tested(None, Some(false))),
    ]
}

#[test]
fn a_port_number_is_no_diagnosis_until_it_is_found_closed() {
    for scene in [behind(json!(8000)), tested(Some(true), None), tested(None, Some(true))] {
        assert_eq!((scene.causes(NOW), scene.assess(NOW).health), (vec![], Health::Healthy));
    }
}

#[test]
fn a_port_name_is_no_diagnosis_while_an_older_pod_has_it_or_the_rule_is_waived() {
    let mut rolling = behind(json!("web"));
    let older = pod(json!({"ports": [{"name": "web", "containerPort": 8080}]})).ready(1);
    rolling.pods.push(TestPod { outdated: true, ..older.patch(json!({"metadata": {"name": "shop-0"}})) });
    assert_eq!(rolling.causes(NOW), []);

    let mut waived = behind(json!("web"));
    waived.workload.waivers.push(Waiver { rule: "service-misses-port".to_owned(), reason: String::new() });
    assert_eq!((waived.causes(NOW), waived.assess(NOW).health), (vec![], Health::Healthy));
}
