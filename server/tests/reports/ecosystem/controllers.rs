use health::edit::cautions;
use health::{Change, Field, parse};

use super::*;

fn app() -> Value {
    json!([{"name": "app", "image": "app:1", "readinessProbe": get("/ready", 8080)}])
}

fn ready_pod(owner: &Value) -> Value {
    pod(owner, &app(), &[running("app", true, 900)], 900)
}

fn with_conditions(object: Value, conditions: &[Value]) -> Value {
    with(object, json!({"status": {"conditions": conditions}}))
}

fn csv(status: Value) -> Value {
    let install = json!({"spec": {"deployments": [with(spec(1, &app()), json!({"name": "manager"}))]}});
    let rest = json!({"spec": {"install": install}, "status": status});
    with(object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "shop.v1", None), rest)
}

#[tokio::test]
async fn a_failed_csv_gives_its_reason() {
    let detail =
        only_row([csv(json!({"phase": "Failed", "reason": "NoOperatorGroup", "message": "no group here"}))]).await;
    assert_eq!(verdict(&detail), "failing stalled owner-failed");
    assert!(says(&detail["diagnoses"][0]["summary"], "no group here"));
}

#[test]
fn an_edit_of_a_csv_that_is_installing_is_said_to_wait() {
    for (phase, waits) in [("Installing", true), ("Succeeded", false)] {
        let workload = parse::workloads(Kind::Csv, &csv(json!({"phase": phase})).to_string()).unwrap().remove(0);
        let changes = [Change::of(&workload, None, Field::Grace, json!(9))];
        assert_eq!(says(&json!(cautions(&workload, &changes)), "up to 5 minutes late"), waits);
    }
}

#[tokio::test]
async fn a_paused_canary_is_held_and_an_aborted_one_has_failed() {
    for (status, reason, expected) in
        [("Unknown", "RolloutPaused", "healthy held"), ("False", "RolloutAborted", "at-risk stalled owner-failed")]
    {
        let canary = json!({"spec": {"strategy": {"canary": {}}}, "status": {"currentPodHash": "new"}});
        let rollout = with(with(object("argoproj.io/v1alpha1", "Rollout", "web", None), spec(1, &app())), canary);
        let labels = json!({"spec": {"template": {"metadata": {"labels": {"rollouts-pod-template-hash": "old"}}}}});
        let stable = with(with(object("apps/v1", "ReplicaSet", "web-old", Some(&rollout)), spec(1, &app())), labels);
        let rollout = with_conditions(rollout, &[condition("Progressing", status, reason)]);
        let detail = only_row([rollout, ready_pod(&stable), stable]).await;
        assert_eq!(verdict(&detail), expected);
        assert!(!says(&detail["rollout"], "deadline"));
    }
}

#[tokio::test]
async fn a_deployment_config_takes_in_its_replication_controllers() {
    let config = with(object("apps.openshift.io/v1", "DeploymentConfig", "web", None), spec(1, &app()));
    let controller = |version: u32, replicas: u32| {
        let name = format!("web-{version}");
        let labels = json!({"spec": {"template": {"metadata": {"labels": {"deployment": name}}}}});
        with(with(object("v1", "ReplicationController", &name, Some(&config)), spec(replicas, &app())), labels)
    };
    let made = [controller(1, 0), controller(2, 1), ready_pod(&controller(2, 1))];
    for (latest, expected) in [(2, "healthy complete"), (3, "healthy rolling")] {
        let detail = only_row(
            made.clone().into_iter().chain([with(config.clone(), json!({"status": {"latestVersion": latest}}))]),
        )
        .await;
        assert_eq!((detail["kind"].as_str().unwrap(), verdict(&detail).as_str()), ("deploymentconfig", expected));
    }
}

#[tokio::test]
async fn the_pods_of_an_unknown_controller_are_one_row() {
    let database = object("postgresql.cnpg.io/v1", "Cluster", "db", None);
    let replica = |name: &str| with(ready_pod(&database), json!({"metadata": {"name": name, "uid": name}}));
    let namesake =
        with(ready_pod(&object("example.com/v1", "Pooler", "db", None)), json!({"metadata": {"name": "pool"}}));
    let cluster = cluster([replica("db-1"), replica("db-2"), namesake]);
    let rows = rows(&cluster);
    assert_eq!(
        rows.iter().map(|key| (key.kind, key.name.as_str())).collect::<Vec<_>>(),
        [(Kind::Controller, "Cluster:db"), (Kind::Controller, "Pooler:db")]
    );
    let detail = json!(cluster.workload(&rows[0]).await.unwrap());
    assert_eq!(
        json!([detail["health"], detail["ready"], detail["controlledBy"]]),
        json!(["healthy", 2, {"kind": "Cluster", "name": "db"}])
    );
    assert_eq!(cluster.fleet(&Query { search: "Cluster".to_owned(), ..Query::default() }).total, 1);
}

#[tokio::test]
async fn a_container_that_has_finished_is_no_failure() {
    let steps = json!([{"name": "clone"}, {"name": "build"}]);
    for (policy, code, health) in [("Never", 0, "healthy"), ("Never", 1, "failing"), ("Always", 0, "failing")] {
        let statuses = [json!({"name": "clone", "state": exit(code, 900, 600)}), running("build", true, 900)];
        let task = pod(&object("tekton.dev/v1", "TaskRun", "build", None), &steps, &statuses, 900);
        assert_eq!(
            only_row([with(task, json!({"spec": {"restartPolicy": policy}}))]).await["health"],
            health,
            "{policy} {code}"
        );
    }
}

#[tokio::test]
async fn a_job_that_failed_says_so_until_its_cron_job_succeeds() {
    let job = |name: &str, owner: Option<&Value>, ending: &str, age: i64| {
        let job = with(object("batch/v1", "Job", name, owner), json!({"metadata": {"creationTimestamp": ago(age)}}));
        with_conditions(with(job, spec(1, &app())), &[condition(ending, "True", "BackoffLimitExceeded")])
    };
    assert_eq!(verdict(&only_row([job("once", None, "Failed", 900)]).await), "failing complete owner-failed");
    let cron = with(object("batch/v1", "CronJob", "tick", None), json!({"spec": {"jobTemplate": spec(1, &app())}}));
    for (first, last, expected) in
        [("Complete", "Failed", "failing complete owner-failed"), ("Failed", "Complete", "idle complete")]
    {
        let jobs = [job("tick-1", Some(&cron), first, 900), job("tick-2", Some(&cron), last, 300), cron.clone()];
        assert_eq!(verdict(&only_row(jobs).await), expected);
    }
}
