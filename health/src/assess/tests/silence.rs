use crate::Health::{self, AtRisk, Failing, Healthy, Idle, Starting, Unknown};
use crate::ProbeKind::{Liveness, Readiness, Startup};
use crate::{Evidence, assess};
use serde_json::json;

use super::build::*;
use super::examples::{NOW, slow_start, unready};

#[test]
fn what_is_well_gets_no_diagnosis() {
    let up = || get("/up", 8080);
    let patient = || with(up(), json!({"failureThreshold": 60}));
    let ready = || json!({"readinessProbe": up()});
    let live = || json!({"livenessProbe": up()});
    let hook = json!({"lifecycle": {"postStart": {"sleep": {"seconds": 300}}}});
    let rows: [(&str, TestPod, i64, Health); 11] = [
        ("still starting", pod(ready()).fails(Readiness, REFUSED, 9, 1, 41), 45, Starting),
        ("started slowly", pod(ready()).fails(Readiness, REFUSED, 25, 1, 121).ready(190), NOW, Healthy),
        (
            "started slowly behind a startup probe",
            pod(json!({"startupProbe": patient()})).fails(Startup, REFUSED, 25, 1, 121).ready(190),
            NOW,
            Healthy,
        ),
        (
            "started slowly under a patient liveness probe",
            pod(json!({"livenessProbe": patient()})).fails(Liveness, REFUSED, 25, 1, 121).ready(1),
            NOW,
            Healthy,
        ),
        ("one outage, over", pod(ready()).fails(Readiness, NOT_FOUND, 10, 140, 185).ready(190), NOW, Healthy),
        ("one outage that was watched", pod(ready()).turns(true, 5).turns(false, 150).turns(true, 190), NOW, Healthy),
        ("one blip", pod(live()).ready(1).fails(Liveness, NOT_FOUND, 1, 198, 198), NOW, Healthy),
        ("near misses long ago", pod(live()).ready(1).fails(Liveness, NOT_FOUND, 8, 20, 180), 900, Healthy),
        ("one crash at boot", pod(ready()).exited(1, 0, 2, 1).running(3).ready(8), NOW, Healthy),
        (
            "shutting down",
            unready(up(), REFUSED).patch(json!({"metadata": {"deletionTimestamp": at(220)}})),
            NOW,
            Starting,
        ),
        (
            "a postStart that is meant to be long",
            pod(hook).pending("ContainerCreating").event("Started", "Started container web", 1, 2, 2),
            50,
            Starting,
        ),
    ];
    for (name, pod, now, health) in rows {
        assert_eq!((pod.causes(now), pod.assess(now).health), (vec![], health), "{name}");
    }
}

#[test]
fn an_old_pod_that_has_been_replaced_gets_no_diagnosis() {
    let mut scene = Scene::of(&pod(json!({})).ready(190));
    scene.pods.push(TestPod { outdated: true, ..slow_start() });
    assert_eq!(scene.causes(NOW), []);
}

#[test]
fn a_refusal_to_create_pods_is_forgotten_once_they_exist() {
    let events = Vec::from_iter(event("FailedCreate", "exceeded quota", 1, 5, 5));
    assert_eq!(Scene { events, ..Scene::of(&pod(json!({})).ready(9)) }.causes(NOW), []);
}

#[test]
fn health_is_the_first_that_fits() {
    let well = Scene::of(&pod(json!({})).ready(1));
    assert_eq!(assess(&Evidence::new(&well.workload, None), at(NOW)).health, Unknown);
    let with_error = Scene::of(&pod(json!({"lifecycle": {"preStop": {"tcpSocket": {"port": 8080}}}})).ready(1));
    assert_eq!((well.assess(NOW).health, with_error.assess(NOW).health), (Healthy, AtRisk));
    let empty = Scene { pods: Vec::new(), ..with_error };
    assert_eq!((empty.assess(5).health, empty.assess(NOW).health), (Starting, Failing));
    let mut idle = Scene::of(&slow_start());
    idle.workload.wanted = 0;
    assert_eq!((idle.assess(NOW).health, idle.causes(NOW)), (Idle, vec![]));
}
