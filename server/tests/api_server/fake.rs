//! As much of an API server as probescope uses: discovery, lists, watches, JSON patches and access reviews.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures::{StreamExt, stream};
use json_patch::PatchOperation;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;

/// A bearer token that begins with this is that of the user whose name follows. Any other is probescope's own.
pub(crate) const TOKEN_OF: &str = "token-of-";

/// What every kubelet has counted.
const COUNTERS: &str = r#"prober_probe_total{container="app",namespace="shop",pod="cart-h4sh-p0d",probe_type="Liveness",result="successful"} 7
"#;

const THROTTLING: &str = r#"container_cpu_cfs_periods_total{container="app",namespace="shop",pod="cart-h4sh-p0d"} 133 1
container_memory_rss{container="app",namespace="shop",pod="cart-h4sh-p0d"} 5 1
container_cpu_cfs_throttled_periods_total{container="app",namespace="shop",pod="cart-h4sh-p0d"} 131 1
"#;

/// One request, as the server received it.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
    pub at: Instant,
}

/// What the server does in place of its usual answer.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Status(u16),
    /// A 429 with this `Retry-After`.
    Throttle(u32),
    /// It never answers.
    Hang,
    /// It sends the headers, and then nothing.
    StallBody,
    /// It does what was asked, and then answers 504.
    LoseReply,
    /// It closes the connection without an answer.
    HangUp,
    /// It waits for [`FakeApi::recover`], and then does what was asked.
    Hold,
}

type Faults = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;
/// Takes the user and the `resourceAttributes` of a review. It also decides each list and watch.
type Rbac = Box<dyn Fn(&str, &Value) -> bool + Send>;
/// Takes the path that a pod is asked for, and returns the status and the body.
type PodServer = fn(&str) -> (u16, &'static str);

#[derive(Clone)]
pub(crate) struct FakeApi {
    pub url: String,
    state: Arc<Mutex<Stored>>,
    changed: watch::Sender<()>,
    recovered: watch::Sender<()>,
}

struct Stored {
    /// By plural, namespace and name.
    objects: BTreeMap<[String; 3], Value>,
    /// Every watch event, with its plural. A resource version is a place in this list.
    history: Vec<(String, Value)>,
    requests: Vec<Request>,
    faults: Faults,
    rbac: Rbac,
    pod_server: PodServer,
    /// Takes the name of a pod.
    logs: fn(&str) -> &'static str,
    /// A watch ends when this changes.
    epoch: u32,
    /// The `Date` header of the answers to `/version`.
    date: Option<&'static str>,
    /// The user of a request that has no credentials.
    added_user: Option<&'static str>,
    /// The user whose token no review accepts.
    deleted_user: Option<&'static str>,
}

impl Request {
    pub(crate) fn query(&self, name: &str) -> Option<String> {
        let pairs: HashMap<_, _> = form_urlencoded::parse(self.uri.query()?.as_bytes()).collect();
        pairs.get(name).map(ToString::to_string)
    }

    pub(crate) fn header(&self, name: &str) -> Vec<&str> {
        self.headers.get_all(name).iter().map(|value| value.to_str().unwrap()).collect()
    }

    pub(crate) fn user(&self) -> Option<&str> {
        let token = self.header("authorization").first()?.strip_prefix("Bearer ")?;
        Some(token.strip_prefix(TOKEN_OF).unwrap_or("own"))
    }

    pub(crate) fn is_about(&self, plural: &str) -> bool {
        self.method == Method::GET && self.uri.path().ends_with(&format!("/{plural}"))
    }

    pub(crate) fn is_watch_of(&self, plural: &str) -> bool {
        self.is_about(plural) && self.query("watch").is_some()
    }

    pub(crate) fn is_list_of(&self, plural: &str) -> bool {
        self.is_about(plural) && self.query("watch").is_none()
    }

    /// A patch that is no dry run.
    pub(crate) fn is_write(&self) -> bool {
        self.method == Method::PATCH && self.query("dryRun").is_none()
    }
}

impl FakeApi {
    pub(crate) async fn start(objects: impl IntoIterator<Item = Value>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stored = Stored {
            objects: BTreeMap::new(),
            history: Vec::new(),
            requests: Vec::new(),
            faults: Box::new(|_| None),
            rbac: Box::new(|_, _| true),
            pod_server: |_| (200, "a line\n"),
            logs: |_| "a line\n",
            epoch: 0,
            date: None,
            added_user: None,
            deleted_user: None,
        };
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(stored));
        let api = Self { url, state, changed: watch::Sender::new(()), recovered: watch::Sender::new(()) };
        objects.into_iter().for_each(|object| api.put(object));
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle).with_state(api.clone())).into_future());
        api
    }

    pub(crate) fn put(&self, mut object: Value) {
        let mut state = self.state.lock();
        object["metadata"]["resourceVersion"] = (state.history.len() + 1).to_string().into();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let plural = text(&object["kind"]).to_lowercase() + "s";
        state.history.push((plural.clone(), json!({"type": "MODIFIED", "object": object})));
        state
            .objects
            .insert([plural, text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"])], object);
        self.changed.send_replace(());
    }

    pub(crate) fn delete(&self, plural: &str, namespace: &str, name: &str) {
        let mut state = self.state.lock();
        let mut object = state.objects.remove(&[plural, namespace, name].map(str::to_owned)).unwrap();
        object["metadata"]["resourceVersion"] = (state.history.len() + 1).to_string().into();
        state.history.push((plural.to_owned(), json!({"type": "DELETED", "object": object})));
        self.changed.send_replace(());
    }

    /// No watch hears of it, so only a new list can tell.
    pub(crate) fn delete_unseen(&self, plural: &str, namespace: &str, name: &str) {
        self.state.lock().objects.remove(&[plural, namespace, name].map(str::to_owned));
    }

    pub(crate) fn get(&self, plural: &str, namespace: &str, name: &str) -> Option<Value> {
        self.state.lock().objects.get(&[plural, namespace, name].map(str::to_owned)).cloned()
    }

    pub(crate) fn requests(&self, is_wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.state.lock().requests.iter().filter(|request| is_wanted(request)).cloned().collect()
    }

    pub(crate) fn authorize(&self, rbac: impl Fn(&str, &Value) -> bool + Send + 'static) {
        self.state.lock().rbac = Box::new(rbac);
    }

    pub(crate) fn serve_from_pods(&self, server: PodServer) {
        self.state.lock().pod_server = server;
    }

    pub(crate) fn serve_logs(&self, logs: fn(&str) -> &'static str) {
        self.state.lock().logs = logs;
    }

    /// It also ends every open watch, so that the fault need not wait for one to expire.
    pub(crate) fn inject(&self, faults: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        let mut state = self.state.lock();
        state.faults = Box::new(faults);
        state.epoch += 1;
        self.changed.send_replace(());
    }

    pub(crate) fn stop_clock_at(&self, date: &'static str) {
        self.state.lock().date = Some(date);
    }

    /// Acts as if it stood behind `kubectl proxy`.
    pub(crate) fn add_credentials_of(&self, user: &'static str) {
        self.state.lock().added_user = Some(user);
    }

    pub(crate) fn delete_user(&self, user: &'static str) {
        self.state.lock().deleted_user = Some(user);
    }

    pub(crate) fn recover(&self) {
        self.state.lock().faults = Box::new(|_| None);
        self.recovered.send_replace(());
    }

    fn answer(&self, request: &Request) -> Response {
        let steps: Vec<&str> = request.uri.path().split('/').skip(1).collect();
        let within_group = match steps[..] {
            ["version"] => {
                return (self.state.lock().date.map(|date| [("date", date)]), Json(json!({}))).into_response();
            }
            ["apis"] => {
                let version = json!({"groupVersion": "apps.kruise.io/v1alpha1", "version": "v1alpha1"});
                return Json(json!({"groups": [{"name": "apps.kruise.io", "versions": [version]}]})).into_response();
            }
            ["api", _, ref rest @ ..] | ["apis", _, _, ref rest @ ..] => rest,
            _ => return refusal(404),
        };
        match (request.method.as_str(), within_group) {
            ("GET", []) => Json(json!({"resources": [{"name": "clonesets"}]})).into_response(),
            ("GET", [plural]) => self.collection(request, plural, None),
            ("GET", ["namespaces", namespace, plural]) => self.collection(request, plural, Some(namespace)),
            ("GET", ["namespaces", _, "pods", pod, "log"]) => (self.state.lock().logs)(pod).into_response(),
            ("GET", ["namespaces", _, "pods", _, "proxy", path @ ..]) => {
                let (status, body) = (self.state.lock().pod_server)(&format!("/{}", path.join("/")));
                (StatusCode::from_u16(status).unwrap(), body).into_response()
            }
            ("GET", ["nodes", _, "proxy", "metrics", "probes"]) => COUNTERS.into_response(),
            ("GET", ["nodes", _, "proxy", "metrics", "cadvisor"]) => THROTTLING.into_response(),
            ("POST", ["namespaces", _, "pods", _, "eviction"]) => Json(json!({"status": "Success"})).into_response(),
            ("GET" | "PATCH", ["namespaces", namespace, plural, name]) => match self.get(plural, namespace, name) {
                Some(object) if request.method == Method::PATCH => self.patch(request, object),
                Some(object) => Json(object).into_response(),
                None => refusal(404),
            },
            ("POST", ["subjectaccessreviews" | "selfsubjectaccessreviews"]) => {
                let spec = &request.body["spec"];
                let user = spec["user"].as_str().or(request.user()).unwrap_or_default();
                let allowed = (self.state.lock().rbac)(user, &spec["resourceAttributes"]);
                Json(json!({"spec": {}, "status": {"allowed": allowed}})).into_response()
            }
            ("POST", ["selfsubjectreviews"]) => match request.user().or(self.state.lock().added_user) {
                Some(user) => Json(json!({"status": {"userInfo": {"username": user}}})).into_response(),
                None => refusal(401),
            },
            ("POST", ["tokenreviews"]) => {
                let user = request.body["spec"]["token"].as_str().unwrap().strip_prefix(TOKEN_OF);
                let user = user.filter(|_| user != self.state.lock().deleted_user);
                let status =
                    json!({"authenticated": user.is_some(), "user": {"username": user, "groups": ["scripts"]}});
                Json(json!({"spec": {}, "status": status})).into_response()
            }
            ("GET", ["namespaces", name]) if name.starts_with("empty") => Json(json!({})).into_response(),
            ("POST", ["namespaces", _, "events"]) => Json(request.body.clone()).into_response(),
            _ => refusal(404),
        }
    }

    fn collection(&self, request: &Request, plural: &str, namespace: Option<&str>) -> Response {
        let attributes = json!({"verb": "list", "resource": plural, "namespace": namespace});
        if !(self.state.lock().rbac)(request.user().unwrap_or_default(), &attributes) {
            return refusal(403);
        }
        if request.query("watch").is_some() {
            return self.watch(request, plural.to_owned(), namespace.map(str::to_owned));
        }
        let state = self.state.lock();
        let is_listed = |key: &[String; 3]| key[0] == plural && namespace.is_none_or(|namespace| key[1] == namespace);
        let items: Vec<&Value> = state.objects.iter().filter(|(key, _)| is_listed(key)).map(|(_, item)| item).collect();
        Json(json!({"metadata": {"resourceVersion": state.history.len().to_string()}, "items": items})).into_response()
    }

    fn watch(&self, request: &Request, plural: String, namespace: Option<String>) -> Response {
        let number = |name: &str| request.query(name).unwrap().parse::<usize>().unwrap();
        let expiry = tokio::time::sleep(Duration::from_secs(number("timeoutSeconds") as u64));
        let state = self.state.clone();
        let epoch = state.lock().epoch;
        let mut seen = number("resourceVersion");
        let changes = stream::unfold(self.changed.subscribe(), async |mut changes| {
            changes.changed().await.ok().map(|()| ((), changes))
        });
        let lines = stream::iter([()]).chain(changes).scan((), move |(), ()| {
            let state = state.lock();
            let news = state.history[seen..].iter().filter(|(its_plural, event)| {
                let its_namespace = &event["object"]["metadata"]["namespace"];
                *its_plural == plural && namespace.as_ref().is_none_or(|namespace| its_namespace == namespace)
            });
            let lines: String = news.map(|(_, event)| format!("{event}\n")).collect();
            seen = state.history.len();
            std::future::ready((state.epoch == epoch).then_some(Ok::<_, Infallible>(lines)))
        });
        Body::from_stream(lines.take_until(expiry)).into_response()
    }

    fn patch(&self, request: &Request, mut object: Value) -> Response {
        let patch: json_patch::Patch = serde_json::from_value(request.body.clone()).unwrap();
        let before = object["spec"].clone();
        // Unlike the RFC, the API server lets a test for null pass on a field that is missing.
        let fails = |step: &PatchOperation| match step {
            PatchOperation::Test(test) if test.value.is_null() => {
                object.pointer(test.path.as_str()).is_some_and(|it| !it.is_null())
            }
            _ => json_patch::patch(&mut object, std::slice::from_ref(step)).is_err(),
        };
        if patch.iter().any(fails) {
            let status = json!({"message": "the server rejected our request due to an error in our request"});
            return (StatusCode::UNPROCESSABLE_ENTITY, Json(status)).into_response();
        }
        if object["spec"] != before {
            object["metadata"]["generation"] = (object["metadata"]["generation"].as_i64().unwrap() + 1).into();
        }
        if request.is_write() {
            self.put(object.clone());
        }
        Json(object).into_response()
    }
}

async fn handle(State(api): State<FakeApi>, method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let request =
        Request { method, uri, headers, body: serde_json::from_slice(&body).unwrap_or_default(), at: Instant::now() };
    let mut recovered = api.recovered.subscribe();
    let fault = {
        let mut state = api.state.lock();
        state.requests.push(request.clone());
        (state.faults)(&request)
    };
    match fault {
        None => api.answer(&request),
        Some(Fault::Status(code)) => refusal(code),
        Some(Fault::Throttle(seconds)) => ([("retry-after", seconds.to_string())], refusal(429)).into_response(),
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::StallBody) => Body::from_stream(stream::pending::<Result<Bytes, Infallible>>()).into_response(),
        Some(Fault::LoseReply) => {
            api.answer(&request);
            refusal(504)
        }
        // A handler has no other way to drop its connection. Unlike a panic, this prints nothing.
        Some(Fault::HangUp) => std::panic::resume_unwind(Box::new(())),
        Some(Fault::Hold) => {
            recovered.changed().await.unwrap();
            api.answer(&request)
        }
    }
}

fn refusal(code: u16) -> Response {
    (StatusCode::from_u16(code).unwrap(), Json(json!({"message": format!("refused with {code}")}))).into_response()
}
