use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::examples::*;
use crate::Cause::{KilledOnStop, PrestopFailed, PrestopRunning, SidecarBlocksJob};
use crate::record::stops::{Circumstance, Ending, STOP_LIFETIME};
use crate::view::{Access, ContainerStops, Detail};
use crate::{Health, Kind, Seconds};

fn deaf() -> Value {
    json!({"command": ["sh", "-c", "migrate; serve; echo done"]})
}

fn sleeping(seconds: i64) -> Value {
    json!({"lifecycle": {"preStop": {"sleep": {"seconds": seconds}}}})
}

fn serving(settings: Value) -> TestPod {
    pod(settings).ready(1)
}

fn killed(settings: Value) -> TestPod {
    serving(settings).deleted(100).stopped(137, 130)
}

fn stops(scene: &Scene) -> Vec<ContainerStops> {
    scene.look(NOW, |evidence, assessment| Detail::new("local", evidence, assessment, Access::Edit).stops)
}

#[test]
fn these_stops_are_recorded_and_raise_nothing() {
    use Circumstance::*;
    use Ending::*;

    let base = || serving(deaf());
    let condition = |kind: &str, status: &str| json!({"type": kind, "status": status});
    let evicted = base().patch(conditions(json!([condition("Ready", "True"), condition("DisruptionTarget", "True")])));
    let lost = conditions(json!([condition("Ready", "False"), condition("ContainersReady", "True")]));
    let no_grace = base().patch(json!({"spec": {"terminationGracePeriodSeconds": 0}}));
    let forced = |pod: TestPod, grace| pod.watched(100, |pod| pod.deleting(100, grace));
    let out_of_memory = json!({"state": {"terminated": {"reason": "OOMKilled"}}});
    for (name, gone, circumstance, ending) in [
        ("slow and clean", base().deleted(100).stopped(0, 130), Ordinary, Exited),
        ("exit 143", base().deleted(100).stopped(143, 100), Ordinary, Exited),
        ("an early 137", base().deleted(100).stopped(137, 110), Ordinary, Exited),
        ("out of memory", killed(deaf()).status(out_of_memory), Ordinary, Exited),
        ("--force", forced(base(), 0), Forced, Unknown),
        ("--now", forced(base(), 1).stopped(137, 102), Forced, Unknown),
        ("forced later", forced(base().deleted(100), 1).stopped(137, 131), Forced, Unknown),
        ("no grace period", no_grace.deleted(100).stopped(137, 102), Forced, Unknown),
        ("evicted", evicted.deleted(100).stopped(137, 130), Evicted, Killed),
        ("a lost node", base().deleted(100).patch(lost), NodeLost, Unknown),
        ("never ready", pod(deaf()).deleted(100).stopped(137, 130), NeverReady, Killed),
        ("first seen stopping", base().deleting(100, 30).watched(110, |pod| pod).stopped(137, 130), Unwatched, Unknown),
        ("only its end seen", base().stopped(137, 130), Unwatched, Unknown),
    ] {
        let scene = Scene::of(&base()).after_stop(&gone);
        let stop = &stops(&scene)[0].recent[0];
        assert_eq!((stop.circumstance, stop.ending), (circumstance, ending), "{name}");
        assert_eq!((scene.causes(NOW), scene.assess(NOW).health), (vec![], Health::Healthy), "{name}");
    }
}

#[test]
fn a_pod_in_which_nothing_ran_has_no_stop() {
    let gone = pod(deaf()).pending("ErrImagePull").deleted(100).stopped(137, 130);
    assert_eq!(stops(&Scene::of(&serving(deaf())).after_stop(&gone)), []);
}

#[test]
fn a_kill_counts_until_what_caused_it_has_changed() {
    let new_image = || json!({"image": "shop:3"});
    for (name, before, change, remains) in [
        ("a new probe", json!({}), json!({"readinessProbe": up()}), true),
        ("a new image", json!({}), new_image(), true),
        ("a new image under the same shell", deaf(), new_image(), true),
        ("new arguments", json!({}), json!({"args": ["--release=3"]}), true),
        ("a new command", deaf(), json!({"command": ["sh", "-c", "migrate; exec serve"]}), false),
        ("a new image with the same long hook", sleeping(29), new_image(), true),
        ("a shorter hook", sleeping(29), sleeping(5), false),
    ] {
        let scene = Scene::of(&serving(with(before.clone(), change))).after_stop(&killed(before));
        assert_eq!(scene.causes(NOW) == [KilledOnStop], remains, "{name}");
        let saved = scene.look(NOW, |evidence, _| json!(evidence.saved_stops()));
        let restored = Scene { stops: serde_json::from_value(saved).unwrap(), ..scene.clone() };
        assert_eq!((restored.causes(NOW), stops(&restored)), (scene.causes(NOW), stops(&scene)), "{name}");
    }
}

#[test]
fn a_kill_counts_until_a_later_pod_stops_well_or_it_is_old() {
    let scene = Scene::of(&serving(json!({}))).after_stop(&killed(json!({})));
    let then = |when| scene.clone().after_stop(&serving(json!({})).deleted(when).stopped(0, when + 1)).causes(NOW);
    assert_eq!((then(105), then(140)), (vec![KilledOnStop], vec![]));
    assert_eq!(scene.causes(100 + STOP_LIFETIME.0), []);
}

#[test]
fn a_longer_grace_is_offered_only_for_a_hook_that_used_it_up_and_ends_the_diagnosis() {
    for (settings, grace) in
        [(sleeping(25), Some(55)), (sleeping(5), None), (with(deaf(), sleeping(25)), None), (json!({}), None)]
    {
        let gone = killed(settings.clone());
        let found = Scene::of(&serving(settings.clone())).after_stop(&gone).assess(NOW).diagnoses.remove(0);
        assert_eq!(found.fix.map(|cure| cure.changes[0].to.clone()), grace.map(Value::from), "{settings}");
        assert_eq!(found.advice.is_none(), grace.is_some());
        let fixed = serving(settings).patch(json!({"spec": {"terminationGracePeriodSeconds": grace}}));
        assert_eq!(Scene::of(&fixed).after_stop(&gone).causes(NOW).is_empty(), grace.is_some());
    }
}

#[test]
fn a_native_sidecar_is_not_blamed_for_the_time_that_the_app_took() {
    let sidecar = |state: Value| json!({"status": {"initContainerStatuses": [{"name": "proxy", "state": state}]}});
    let base = (serving(json!({})).patch(sidecar(json!({"running": {"startedAt": at(0)}}))))
        .patch(json!({"spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]}}));
    let blamed = |code, when| {
        let exit = sidecar(json!({"terminated": {"exitCode": 137, "finishedAt": at(132)}}));
        let scene = Scene::of(&base).after_stop(&base.clone().deleted(100).patch(exit).stopped(code, when));
        scene.assess(NOW).diagnoses.into_iter().filter_map(|found| found.container).collect::<Vec<_>>()
    };
    assert_eq!((blamed(137, 130), blamed(0, 101)), (vec!["web".to_owned()], vec!["proxy".to_owned()]));
}

#[test]
fn the_summary_counts_kills_exits_and_unknown_stops() {
    let base = || serving(deaf());
    let nine = (0..9).fold(Scene::of(&base()), |scene, _| scene.after_stop(&killed(deaf())));
    assert_eq!(stops(&nine)[0].summary, "9 of 9 pods used the whole 30 s and were killed.");
    let mixed = (Scene::of(&base()).after_stop(&base().deleted(10).stopped(0, 12)))
        .after_stop(&base().deleted(20).stopped(143, 27))
        .after_stop(&base().stopped(0, 50));
    let expected = "2 pods exited after 2 to 7 s, of a grace period of 30 s. It is not known how 1 pod stopped.";
    assert_eq!(stops(&mixed)[0].summary, expected);
    assert_eq!(mixed.look(NOW, |evidence, _| evidence.for_rules().measured_stops["web"]), Seconds(7));
}

#[test]
fn a_hook_is_reported_only_while_it_may_still_run() {
    let waiting = waiting_in_hook();
    assert_eq!((waiting.causes(159), waiting.assess(159).look_again), (vec![], Some(at(160))));
    assert_eq!((waiting.causes(160), waiting.assess(160).health), (vec![PrestopRunning], Health::Failing));
    assert_eq!(waiting.assess(160).diagnoses[0].until, Some(at(604_900)));
    assert_eq!(waiting.clone().event("FailedPreStopHook", "failed", 1, 150, 150).causes(NOW), [PrestopFailed]);
    assert_eq!(waiting.clone().patch(json!({"status": {"phase": "Unknown"}})).causes(NOW), [crate::Cause::NodeProblem]);
    let long_sleep = serving(sleeping(500)).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}}));
    assert_eq!(long_sleep.deleting(100, 600).causes(400), []);
}

#[test]
fn a_hook_that_the_kill_cut_off_is_no_fault_of_its_own() {
    for (sleep, expected) in [("45", vec![KilledOnStop]), ("5", vec![PrestopFailed, KilledOnStop])] {
        let pod = failed_pre_stop(&["sleep", sleep]);
        let scene = Scene::of(&pod).after_stop(&pod.clone().deleted(100).stopped(137, 132));
        assert_eq!(scene.causes(NOW), expected, "{sleep}");
    }
}

#[test]
fn a_hook_that_waits_for_the_process_it_has_stopped_is_at_fault_only_if_it_stops_it_at_once() {
    let titles = |script: &str| {
        let pod = failed_pre_stop(&["sh", "-c", script]).event("Killing", "Stopping container web", 1, 90, 90);
        Vec::from_iter(Scene::of(&pod).assess(NOW).diagnoses.into_iter().map(|found| found.title))
    };
    assert_eq!(titles("kill -QUIT 1; sleep 25"), ["preStop hook stops the main process at once"]);
    assert_eq!(titles("sleep 5; kill -QUIT 1; sleep 20"), [""; 0]);
}

#[test]
fn a_second_container_blocks_only_a_job_and_only_after_a_while() {
    assert_eq!((job_with("proxy", 3).causes(62), job_with("proxy", 3).causes(63)), (vec![], vec![SidecarBlocksJob]));
    assert_eq!(
        (job_with("upload", 500).causes(999), job_with("upload", 500).causes(1_000)),
        (vec![], vec![SidecarBlocksJob])
    );
    let mut of_operator = job_with("proxy", 3);
    of_operator.workload.key.kind = Kind::Controller;
    assert_eq!(of_operator.causes(NOW), []);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn only_a_137_at_the_end_of_the_grace_period_is_a_kill(
        grace in 1..100_i64,
        took in -5..110_i64,
        code in prop::sample::select(vec![0, 1, 137, 143]),
        sleep in prop_oneof![0..100_i64, Just(i64::MAX)],
    ) {
        let base = serving(sleeping(sleep)).patch(json!({"spec": {"terminationGracePeriodSeconds": grace}}));
        let scene = Scene::of(&base).after_stop(&base.deleted(10).stopped(code, 10 + took));
        prop_assert_eq!(scene.causes(NOW) == [KilledOnStop], code == 137 && took.max(0) >= grace - 1);
    }
}
