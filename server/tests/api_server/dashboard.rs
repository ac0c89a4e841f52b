//! Starts the real binary on a fake API server, and calls it.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::fake::FakeApi;

pub(crate) const BEHIND_PROXY: [&str; 4] = ["--auth", "proxy", "--trusted-proxy", "127.0.0.1"];
/// Above the longest time in `docs/limits.md`, with room for a busy machine.
const WAIT_TIMEOUT: Duration = Duration::from_secs(90);

pub(crate) struct Dashboard {
    pub url: String,
    /// The token in the address that it has printed, if there is one.
    pub token: String,
    client: Client,
    folder: TempDir,
    _process: Child,
}

pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Dashboard {
    /// Returns once the first sync is done.
    pub(crate) async fn start(api: &FakeApi, arguments: &[&str]) -> Self {
        Self::start_with_env(api, arguments, &[]).await
    }

    pub(crate) async fn start_with_env(api: &FakeApi, arguments: &[&str], env: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_kubeconfig(&folder, api, &json!({"token": "first-token"}));
        let mut process = Command::new(env!("CARGO_BIN_EXE_probescope"))
            .args(["--kubeconfig", "kubeconfig", "--listen", "0", "--no-browser", "--probe-metrics", "off"])
            .args(arguments)
            .current_dir(&folder)
            .env_clear()
            .envs(env.iter().copied())
            .stdout(Stdio::piped())
            .stderr(File::create(folder.path().join("log")).unwrap())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut announcement = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut announcement).await.unwrap();
        let address = announcement.split_whitespace().last().unwrap_or_default();
        let (url, token) = address.split_once("/?token=").unwrap_or((address, ""));
        let (url, token) = (url.to_owned(), token.to_owned());
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let dashboard = Self { url, token, client, folder, _process: process };
        assert!(!dashboard.url.is_empty(), "it did not start: {}", dashboard.log());
        dashboard
            .until("it is ready", async || send(dashboard.request(Method::GET, "/readyz")).await.status == 200)
            .await;
        dashboard
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub(crate) fn post_json(&self, path: &str, body: &Value) -> RequestBuilder {
        self.request(Method::POST, path).header("content-type", "application/json").body(body.to_string())
    }

    pub(crate) async fn read(&self, path: &str) -> Value {
        send(self.request(Method::GET, path)).await.json()
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub(crate) fn log_in_again(&self, api: &FakeApi, token: &str) {
        write_kubeconfig(&self.folder, api, &json!({"token": token}));
    }

    pub(crate) async fn until(&self, what: &str, holds: impl AsyncFn() -> bool) {
        let began = Instant::now();
        while !holds().await {
            assert!(began.elapsed() < WAIT_TIMEOUT, "it never came true that {what}. The log:\n{}", self.log());
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}

impl Reply {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}

/// Reads the whole reply, or only the first message if the reply is an event stream.
pub(crate) async fn send(request: RequestBuilder) -> Reply {
    let mut response = request.send().await.unwrap();
    let is_stream = response.headers().get("content-type").is_some_and(|kind| kind == "text/event-stream");
    let mut bytes = Vec::new();
    while !(is_stream && bytes.ends_with(b"\n\n"))
        && let Some(chunk) = response.chunk().await.unwrap()
    {
        bytes.extend(chunk);
    }
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        text: String::from_utf8_lossy(&bytes).into_owned(),
    }
}

/// Returns the first message of the stream that `is_wanted`.
pub(crate) async fn message_that(stream: &mut reqwest::Response, is_wanted: impl Fn(&str) -> bool) -> String {
    let read = async {
        let mut message = Vec::new();
        loop {
            message.extend(stream.chunk().await.unwrap().unwrap());
            if message.ends_with(b"\n\n") {
                let text = String::from_utf8(std::mem::take(&mut message)).unwrap();
                if is_wanted(&text) {
                    return text;
                }
            }
        }
    };
    tokio::time::timeout(WAIT_TIMEOUT, read).await.unwrap()
}

/// Runs a subcommand in `folder`, which has a kubeconfig and may have programs. Returns its exit code and its output.
pub(crate) async fn run(folder: &TempDir, arguments: &str) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_probescope"))
        .args(arguments.split(' '))
        .args(["--kubeconfig", "kubeconfig", "--probe-metrics", "off"])
        .current_dir(folder)
        .env_clear()
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()))
        .kill_on_drop(true)
        .output();
    let output = tokio::time::timeout(WAIT_TIMEOUT, output).await.unwrap().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

pub(crate) fn write_kubeconfig(folder: &TempDir, api: &FakeApi, user: &Value) {
    let kubeconfig = json!({
        "current-context": "fake",
        "contexts": [{"name": "fake", "context": {"cluster": "fake", "user": "own"}}],
        "clusters": [{"name": "fake", "cluster": {"server": api.url}}],
        "users": [{"name": "own", "user": user}],
    });
    fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
}
