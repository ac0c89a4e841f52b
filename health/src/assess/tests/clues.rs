//! What the program's own words add to a diagnosis, and when they are read.

use serde_json::{Value, json};

use super::build::{Scene, TestPod, at, get, pod};
use super::examples::{NOW, slow_start};
use crate::record::logs::LogEnd;
use crate::record::readings::{Content, Readable, Readings, Wanted};
use crate::redact::Unredacted;
use crate::{Certainty, Diagnosis, Evidence, ProbeKind, Time, assess, parse};

/// Reads all that the first pod's diagnosis wants, as the server does. Each line of `log` has its second.
fn read(scene: &Scene, log: &[(i64, &str)]) -> (Diagnosis, Readings) {
    let text: String = log.iter().map(|(second, line)| format!("{} {line}\n", at(*second))).collect();
    let mut readings = Readings::default();
    loop {
        let assessment = scene.look(NOW, |evidence, _| {
            assess(&Evidence { readings: &readings, may_read_logs: true, ..evidence.clone() }, at(NOW))
        });
        let is_due = |wanted: &&Wanted| readings.due_at(wanted).is_some_and(|due| due <= at(NOW));
        let Some(Wanted { what, .. }) = assessment.wanted.iter().find(is_due).cloned() else {
            return (assessment.diagnoses[0].clone(), readings);
        };
        let result = match &what {
            Readable::Log(wanted) => {
                let content = wanted.read(&Unredacted::new(text.clone()), &scene.workload.template);
                content.map(|content| Content::Log(Box::new(content)))
            }
            Readable::Spec(life) => {
                Ok(Content::Spec(Box::new(parse::container_spec(&scene.pods[0].json, &life.container).unwrap())))
            }
            Readable::Throttling(_) => Err("No metrics".to_owned()),
        };
        readings.add(what, at(NOW), result);
    }
}

fn crashed(container: Value, spec: Value) -> TestPod {
    pod(container).patch(json!({"spec": spec})).exited(1, 180, 183, 4)
}

fn unready_since(second: i64) -> TestPod {
    let pod = pod(json!({"readinessProbe": get("/up", 8080)})).ready(5).turns(false, second);
    pod.fails(ProbeKind::Readiness, "HTTP probe failed with statuscode: 500", 5, second - 20, NOW)
}

#[test]
fn the_advice_fits_the_spec() {
    let mounted = |mount: Value| json!({"volumeMounts": [{"name": "all", "mountPath": "/"}, mount]});
    let data = json!({"name": "data", "mountPath": "/var/data"});
    let claim = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "files"}}], "securityContext": {"runAsUser": 1001}});
    let from =
        |source: &str, name: &str| json!({"env": [{"name": name, "valueFrom": {source: {"name": "db", "key": "k"}}}]});
    let login = "FATAL: password authentication failed for user \"shop\"";
    for (line, container, spec, advice) in [
        (
            "mkdir: can't create directory '/var/data/x': Permission denied",
            mounted(data.clone()),
            claim.clone(),
            "volume `data` (PersistentVolumeClaim `files`). The container runs as user 1001. The pod has no `fsGroup`.",
        ),
        (
            "mkdir: can't create directory '/var/database': Read-only file system",
            json!({"volumeMounts": [data], "securityContext": {"readOnlyRootFilesystem": true}}),
            claim.clone(),
            "The path is on no volume. The container has `readOnlyRootFilesystem`.",
        ),
        (
            "cp: can't create '/var/data/x': No space left on device",
            mounted(data),
            claim,
            "PersistentVolumeClaim `files`",
        ),
        (login, from("secretKeyRef", "DB_PASSWORD"), json!({}), "key `k` of Secret `db`"),
        (login, from("secretKeyRef", "DATABASE_URL"), json!({}), "key `k` of Secret `db`"),
        (login, json!({"envFrom": [{"secretRef": {"name": "all"}}]}), json!({}), "from Secret `all`"),
        (
            "fatal: BUCKET_NAME is not set",
            from("configMapKeyRef", "BUCKET_NAME"),
            json!({}),
            "key `k` of ConfigMap `db`",
        ),
        ("fatal: BUCKET_NAME is not set", json!({}), json!({}), "`env` has no `BUCKET_NAME`"),
        (
            "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space",
            json!({"resources": {"limits": {"memory": "256Mi"}}}),
            json!({}),
            "memory limit is `256Mi`",
        ),
        ("listen tcp :8080: bind: address already in use", json!({}), json!({"hostNetwork": true}), "node's network"),
        ("FATAL: dial tcp 127.0.0.1:5432: connect: connection refused", json!({}), json!({}), "the pod itself"),
        ("exec /app: exec format error", json!({}), json!({}), "node's CPU"),
    ] {
        let (found, _) = read(&Scene::of(&crashed(container, spec)), &[(181, "starting"), (182, line)]);
        assert_eq!((found.certainty, found.clues[0].text.as_str()), (Certainty::Likely, line));
        assert!(found.advice.as_ref().unwrap().contains(advice), "{line}: {:?}", found.advice);
    }
}

#[test]
fn a_restart_is_the_remedy_for_a_password_only_if_newer_containers_work() {
    let line = "ERROR password authentication failed for user \"shop\"";
    for (other_started, says_older) in [(100, true), (-50, false)] {
        let mut scene = Scene::of(&unready_since(160));
        scene
            .pods
            .push(pod(json!({"readinessProbe": get("/up", 8080)})).beside("shop-2").running(other_started).ready(101));
        let (found, _) = read(&scene, &[(170, line), (180, line), (190, line)]);
        assert_eq!(found.advice.unwrap().contains("Only the older pods fail"), says_older);
    }
}

/// The life ran from second 150, and its kill began at 162.
#[test]
fn a_log_decides_whether_more_time_helps() {
    let retry = "WARN dial tcp db.example.com:5432: i/o timeout, will retry";
    for (log, certainty, offers_time) in [
        (vec![(150, "starting"), (158, "loading the index")], Certainty::Likely, true),
        (vec![(150, "starting"), (151, "loading the index")], Certainty::Possible, true),
        (vec![(150, "starting"), (153, retry), (157, retry), (161, retry)], Certainty::Likely, false),
        (vec![(150, "starting"), (151, "listening on 127.0.0.1:8080")], Certainty::Likely, false),
        (vec![(150, "starting"), (151, "metrics server listening on :9090")], Certainty::Possible, true),
        // What follows the kill is no reason for it.
        (vec![(150, "starting"), (163, "FATAL interrupted: connection refused")], Certainty::Possible, true),
    ] {
        let (found, _) = read(&Scene::of(&slow_start()), &log);
        let has_time = found.fix.is_some_and(|fix| fix.summary.contains("starts slowly"));
        assert_eq!(
            (found.cause.slug(), found.certainty, has_time),
            ("killed-while-starting", certainty, offers_time),
            "{log:?}"
        );
    }
}

#[test]
fn an_error_from_long_before_the_failure_is_not_blamed() {
    let line = "ERROR dial tcp db.example.com:5432: connect: connection refused";
    for (second, is_blamed) in [(20, false), (150, true)] {
        let (found, _) = read(&Scene::of(&unready_since(170)), &[(second, line), (second + 1, line)]);
        assert_eq!((!found.clues.is_empty(), !found.summary.contains("read the log")), (is_blamed, is_blamed));
    }
}

#[test]
fn the_log_of_another_life_is_not_taken_for_the_wanted_one() {
    let (found, _) = read(&Scene::of(&crashed(json!({}), json!({}))), &[(195, "FATAL: out of memory")]);
    assert!(found.clues.is_empty() && found.advice.unwrap().contains("Read the log"));
}

#[test]
fn a_running_container_is_read_again_only_after_a_new_failure_and_a_pause() {
    let (found, readings) = read(&Scene::of(&unready_since(170)), &[(1, "started")]);
    let wanted = found.leads.wanted[0].clone();
    let failed_again = Wanted { changed_at: at(NOW + 5), ..wanted.clone() };
    let pause = at(NOW) - wanted.since;
    assert_eq!([readings.due_at(&wanted), readings.due_at(&failed_again)], [None, Some(at(NOW) + pause)]);
}

#[test]
fn of_many_pods_that_fail_alike_two_are_read_in_a_pause() {
    let (found, mut readings) = read(&Scene::of(&unready_since(170)), &[(1, "started")]);
    let first = found.leads.wanted[0].clone();
    let of_pod = |pod: &str, end: LogEnd| {
        let Readable::Log(mut log) = first.what.clone() else { panic!("no log is wanted") };
        (log.life.pod, log.life.end) = (pod.to_owned(), end);
        Wanted { what: Readable::Log(log), ..first.clone() }
    };
    let deleted = LogEnd::Deleted { at: at(NOW) };
    assert_eq!(readings.due_at(&of_pod("second", LogEnd::Running)), Some(Time(0)));
    for (pod, end) in [("second", LogEnd::Running), ("gone-1", deleted), ("gone-2", deleted)] {
        readings.add(of_pod(pod, end).what, at(NOW + 1), Ok(Content::Log(Box::default())));
    }
    for (case, wanted, due) in [
        ("the same trouble", of_pod("third", LogEnd::Running), at(NOW + 15)),
        ("a newer trouble", Wanted { since: at(NOW + 2), ..of_pod("third", LogEnd::Running) }, Time(0)),
        ("another ending", of_pod("third", LogEnd::Exited { code: 1, at: at(NOW) }), Time(0)),
        ("a log that will soon be gone", of_pod("third", deleted), Time(0)),
    ] {
        assert_eq!(readings.due_at(&wanted), Some(due), "{case}");
    }
}

#[test]
fn a_termination_message_is_a_clue_but_the_end_of_a_sound_log_in_its_place_is_not() {
    for (message, policy, clues) in
        [("the licence has expired", "File", 1), ("starting\nloaded 3 plugins", "FallbackToLogsOnError", 0)]
    {
        let pod = crashed(json!({"terminationMessagePolicy": policy}), json!({}));
        let scene = Scene::of(&pod.status(json!({"lastState": {"terminated": {"message": message}}})));
        assert_eq!(
            (read(&scene, &[]).0.clues.len(), scene.assess(NOW).diagnoses[0].clues.len()),
            (clues, 0),
            "{message}"
        );
    }
}

#[test]
fn a_hooks_output_outlasts_the_status_that_showed_it() {
    let hook = json!({"lifecycle": {"postStart": {"exec": {"command": ["setup", "--password=hunter22"]}}}});
    let message = r#"Exec lifecycle hook ([setup --password=hunter22]) for Container "web" in Pod "shop-1_ns(u1)" failed - error: command 'setup --password=hunter22' exited with 1: , message: "setup: unknown flag --colour, with hunter22\n""#;
    let in_back_off = pod(hook).exited(0, 180, 181, 1);
    let shown =
        in_back_off.clone().status(json!({"state": {"waiting": {"reason": "PostStartHookError", "message": message}}}));
    let mut later = in_back_off.read();
    later.recall(&shown.read());
    assert_eq!(later.statuses[0].hook_output.as_deref(), Some("setup: unknown flag --colour, with ••••••"));
    let found = &shown.assess(NOW).diagnoses[0];
    assert_eq!(json!([found.clues[0].source, found.clues[0].kind]), json!(["hook", "config"]));
    assert!(!found.advice.as_ref().unwrap().contains("listens"));
}
