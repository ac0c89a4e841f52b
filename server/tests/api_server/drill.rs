//! When a drill refuses to evict a pod, and what it reports. The tests play the kubelet and the balancer.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::StatusCode;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::process::Child;

use crate::dashboard::{Dashboard, finish, home, probescope, send, signal};
use crate::fake::{FakeApi, Fault, Request};
use crate::objects::{app, deployment, pod, unready_pod};

/// A Deployment that has rolled out these pods.
fn rolled_out(name: &str, replicas: usize, pod: Value) -> Vec<Value> {
    let mut owner = deployment("default", name);
    owner["spec"]["replicas"] = replicas.into();
    owner["status"] = json!({"observedGeneration": 1, "replicas": replicas, "updatedReplicas": replicas});
    let pods = (0..replicas).map(|number| {
        let mut pod = pod.clone();
        pod["metadata"]["name"] = format!("{name}-h4sh-p{number}").into();
        pod["metadata"]["uid"] = format!("uid-{name}-{number}").into();
        pod
    });
    pods.chain([owner]).collect()
}

async fn answering(status: StatusCode) -> String {
    serve(Router::new().fallback(status)).await
}

/// Returns the URL.
async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn drill(folder: &TempDir, arguments: &str, answer: &str) -> Child {
    let mut process = probescope(folder).arg("drill").args(arguments.split(' ')).stdin(Stdio::piped()).spawn().unwrap();
    // It may exit without reading.
    _ = process.stdin.take().unwrap().write_all(answer.as_bytes()).await;
    process
}

fn is_eviction(request: &Request) -> bool {
    request.uri.path().ends_with("/eviction")
}

#[tokio::test]
async fn one_that_is_unsafe_or_not_allowed_evicts_nothing() {
    let mut paused = rolled_out("paused", 2, pod("default", "paused"));
    paused[2]["spec"]["paused"] = true.into();
    paused[2]["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 9.into();
    let others = [
        rolled_out("web", 2, pod("default", "web")),
        rolled_out("single", 1, pod("default", "single")),
        rolled_out("unready", 2, unready_pod("default", "unready")),
    ];
    let api = FakeApi::start([others.concat(), paused].concat()).await;
    let folder = home(&api, &json!({"token": "own"}));
    let (well, down) = (answering(StatusCode::OK).await, answering(StatusCode::SERVICE_UNAVAILABLE).await);
    let refusal = async |arguments: &str, url: &str, reason: &str| {
        let (code, out, error) = finish(drill(&folder, &format!("{arguments} --url {url}"), "no\n").await).await;
        assert!(code == 2 && out.is_empty() && error.contains(reason), "{arguments}: {out}{error}");
    };
    refusal("single --yes", &well, "It has one ready pod").await;
    refusal("unready --yes", &well, "It is not well").await;
    refusal("paused --yes", &well, "Its rollout has not ended").await;
    refusal("web", &well, "may be a port-forward").await;
    refusal("web", &well, "nothing was done").await;
    refusal("web --yes --read-only", &well, "--read-only does not allow").await;
    refusal("web --yes", &down, "the URL fails before the drill (status 503)").await;
    assert!(api.requests(is_eviction).is_empty());

    api.inject(|request| is_eviction(request).then_some(Fault::Status(403)));
    refusal("web --yes", &well, "refused to evict web-h4sh-p0: refused with 403").await;
}

#[tokio::test]
async fn ctrl_c_gives_what_has_been_measured_so_far() {
    let api = FakeApi::start(rolled_out("web", 2, pod("default", "web"))).await;
    let folder = home(&api, &json!({"token": "own"}));
    let mut process = drill(&folder, &format!("web -o json --url {}", answering(StatusCode::OK).await), "y\n").await;
    let mut progress = BufReader::new(process.stderr.take().unwrap()).lines();
    while !progress.next_line().await.unwrap().unwrap().contains("requests so far") {}
    signal(process.id().unwrap(), "INT").await;

    let (code, out, _) = finish(process).await;
    let result: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(json!([code, result["complete"], result["failed"], result["fix"]]), json!([2, false, 0, null]));
    assert!(result["sent"].as_u64().unwrap() > 0);
    assert!(result["moments"].as_array().unwrap().iter().all(|moment| moment["kind"] != "exit"), "{out}");
    assert_eq!(api.requests(is_eviction).len(), 1);
}

#[tokio::test]
async fn failures_that_begin_with_the_eviction_are_counted_and_their_fix_can_be_applied() {
    let mut objects = rolled_out("web", 3, pod("default", "web"));
    objects[3]["spec"]["replicas"] = 2.into();
    let replacement = objects.remove(2);
    let spec = json!({"selector": {"app": "web"}, "ports": [{"port": 8080}]});
    objects.push(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "default", "name": "web"}, "spec": spec}));
    objects[2]["spec"]["template"]["metadata"] = json!({"labels": {"app": "web"}});
    let api = FakeApi::start(objects).await;
    let folder = home(&api, &json!({"token": "own"}));

    // The first five requests after the eviction fail. The pod then goes, and later another is ready.
    let (cluster, since_eviction) = (api.clone(), Arc::new(AtomicUsize::new(0)));
    let balancer = async move || {
        if cluster.requests(is_eviction).is_empty() {
            return StatusCode::OK;
        }
        match since_eviction.fetch_add(1, Ordering::Relaxed) {
            0..5 => return StatusCode::BAD_GATEWAY,
            5 => cluster.delete("pods", "default", "web-h4sh-p0"),
            100 => cluster.put(replacement.clone()),
            _ => {}
        }
        StatusCode::OK
    };
    let url = serve(Router::new().fallback(balancer)).await;
    let (code, out, error) = finish(drill(&folder, &format!("web --yes -o json --url {url}"), "").await).await;
    assert_eq!(code, 1, "{out}{error}");
    let result: Value = serde_json::from_str(&out).unwrap();
    let failures = result["moments"].as_array().unwrap().iter().filter(|moment| moment["kind"] == "request-failed");
    let by_kind = result["failures"].as_object().unwrap().values().map(|count| count.as_u64().unwrap());
    assert_eq!((&result["failed"], failures.count(), by_kind.sum::<u64>()), (&json!(5), 5, 5), "{out}");

    let dashboard = Dashboard::start(&api, &[]).await;
    let edit = send(dashboard.post_json("/api/v1/workloads/default/deployment/web/edits", &result["fix"])).await;
    assert_eq!(edit.status, 200, "{} for {out}", edit.text);
    assert!(app(&mut api.get("deployments", "default", "web").unwrap())["lifecycle"]["preStop"].is_object());
}
