use crate::ProbeKind::{Liveness, Readiness};
use crate::record::timeline::MomentKind;
use crate::view::{Access, Detail, Summary};
use serde_json::json;

use super::build::*;
use super::examples::{NOW, looping, slow_start};

fn detail(scene: &Scene, access: Access) -> Detail {
    scene.look(NOW, |evidence, assessment| Detail::new("c", evidence, assessment, access))
}

#[test]
fn a_diagnosis_is_served_with_its_cure_as_the_body_of_an_edit() {
    insta::assert_json_snapshot!(detail(&Scene::of(&slow_start()), Access::Edit).diagnoses);
}

#[test]
fn only_a_caller_who_may_edit_gets_the_credential_in_a_cure() {
    let header = json!({"httpGet": {"httpHeaders": [{"name": "Authorization", "value": "Bearer hunter22"}]}});
    let settings = json!({"livenessProbe": with(get("/up?token=hunter22", 8080), header)});
    let scene = Scene::of(&looping(settings, &REFUSED.replace("/up", "/up?token=hunter22")));
    let served = |access| serde_json::to_string(&detail(&scene, access)).unwrap();
    assert!(!served(Access::ReadOnly).contains("hunter22"));
    let mut found = detail(&scene, Access::Edit).diagnoses.remove(0);
    assert!(found.fix.take().unwrap().changes[0].to.to_string().contains("hunter22"));
    assert!(!format!("{found:?}").contains("hunter22"));
}

#[test]
fn a_row_has_the_leading_sentence_and_the_counts_of_all_pods() {
    let scene = Scene { pods: vec![slow_start().counted(Liveness, 1, 12, 190); 2], ..Scene::of(&slow_start()) };
    let row = scene.look(NOW, |evidence, assessment| Summary::new("c", evidence, assessment));
    let leading = scene.assess(NOW).diagnoses.remove(0);
    assert_eq!((row.problem, row.cause), (Some(leading.summary), Some(leading.cause)));
    assert_eq!(row.probes.liveness.map(|it| (it.passed, it.failed)), Some((Some(2), Some(24))));
}

#[test]
fn the_timeline_merges_pods_and_puts_the_newest_first() {
    let other = looping(json!({"livenessProbe": get("/up", 8080)}), &REFUSED.replace("0.0.7", "0.0.8"));
    let scene = Scene { pods: vec![slow_start(), other], ..Scene::of(&slow_start()) };
    let moments: Vec<_> = detail(&scene, Access::Edit).timeline.iter().map(|it| (it.kind, it.count)).collect();
    assert_eq!(moments, [(MomentKind::Restart, 2), (MomentKind::Kill, 2), (MomentKind::ProbeFailed, 24)]);
}

#[test]
fn the_timeline_is_bounded() {
    let noisy = (0..90).fold(pod(json!({})), |pod, when| pod.fails(Readiness, &format!("e{when}"), 1, when, when));
    let timeline = detail(&Scene::of(&noisy), Access::Edit).timeline;
    assert_eq!((timeline.len(), timeline[0].at), (50, at(89)));
}
