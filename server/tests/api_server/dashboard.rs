//! Starts the real binary on a fake API server, and calls it.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::fake::FakeApi;

pub(crate) const BEHIND_PROXY: [&str; 4] = ["--auth", "proxy", "--trusted-proxy", "127.0.0.1"];
/// Above the longest time in `docs/limits.md`, with room for a busy machine.
const WAIT_TIMEOUT: Duration = Duration::from_secs(90);

pub(crate) struct Dashboard {
    pub url: String,
    /// The token in the address that it has printed, if there is one.
    pub token: String,
    pub folder: TempDir,
    client: Client,
    process: Child,
    printed: Lines<BufReader<ChildStdout>>,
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
        let dashboard = Self::launch(home(api, &json!({"token": "first-token"})), arguments, env).await;
        dashboard.until("it is ready", async || dashboard.get("/readyz").await.status == 200).await;
        dashboard
    }

    /// Returns as soon as it listens. `folder` has its kubeconfig.
    pub(crate) async fn launch(folder: TempDir, arguments: &[&str], env: &[(&str, &str)]) -> Self {
        let mut process = probescope(&folder)
            .args(["--listen", "0", "--no-browser"])
            .args(arguments)
            .envs(env.iter().copied())
            .stderr(File::create(folder.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let mut printed = BufReader::new(process.stdout.take().unwrap()).lines();
        let address = next_address(&mut printed).await;
        let (url, token) = address.split_once("/?token=").unwrap_or((&address, ""));
        let (url, token) = (url.to_owned(), token.to_owned());
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let dashboard = Self { url, token, folder, client, process, printed };
        assert!(!dashboard.url.is_empty(), "it did not start: {}", dashboard.log());
        dashboard
    }

    /// Returns the address of `--ops-listen`, which is printed once.
    pub(crate) async fn ops_url(&mut self) -> String {
        next_address(&mut self.printed).await
    }

    /// Such as `127.0.0.1:41234`.
    pub(crate) fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id().unwrap()
    }

    pub(crate) async fn exit_code(&mut self) -> Option<i32> {
        tokio::time::timeout(WAIT_TIMEOUT, self.process.wait()).await.unwrap().unwrap().code()
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path)).await
    }

    /// Also takes the whole URL of another listener.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, if path.starts_with('/') { format!("{}{path}", self.url) } else { path.to_owned() })
    }

    pub(crate) fn post_json(&self, path: &str, body: &Value) -> RequestBuilder {
        self.request(Method::POST, path).header("content-type", "application/json").body(body.to_string())
    }

    pub(crate) async fn read(&self, path: &str) -> Value {
        self.get(path).await.json()
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub(crate) fn log_in_again(&self, api: &FakeApi, token: &str) {
        write_kubeconfig(&self.folder, api, &json!({"token": token}));
    }

    pub(crate) async fn until(&self, what: &str, holds: impl AsyncFn() -> bool) {
        assert!(eventually(holds).await, "it never came true that {what}. The log:\n{}", self.log());
    }

    /// Returns the names in a list, in its order.
    pub(crate) async fn names(&self, query: &str) -> Vec<String> {
        let list = self.read(&format!("/api/v1/workloads?{query}")).await;
        list["items"].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
    }

    /// `part` is a key of the status, such as `outage` or `gaps`.
    pub(crate) async fn until_status_says(&self, part: &str, words: &str) {
        let says = async || self.read("/api/v1/status").await[part].to_string().contains(words);
        self.until(&format!("the status says {words} in {part}"), says).await;
    }

    pub(crate) async fn until_live_with(&self, expected: &[&str]) {
        let is_live = async || {
            let status = self.read("/api/v1/status").await;
            let is_whole = status["gaps"] == json!([]) && status["loading"] == json!([]);
            status["outage"].is_null() && is_whole && self.names("sort=name").await == expected
        };
        self.until(&format!("it is live, with {expected:?}"), is_live).await;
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

async fn next_address(printed: &mut Lines<BufReader<ChildStdout>>) -> String {
    let line = printed.next_line().await.unwrap().unwrap_or_default();
    line.split_whitespace().last().unwrap_or_default().to_owned()
}

/// The binary, to be run in `folder`, which has a kubeconfig and may have programs.
pub(crate) fn probescope(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probescope"));
    command.current_dir(folder).env_clear().kill_on_drop(true);
    command.env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()));
    command.env("KUBECONFIG", folder.path().join("kubeconfig")).env("PROBESCOPE_PROBE_METRICS", "off");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs a subcommand in `folder`. Returns its exit code and its output.
pub(crate) async fn run(folder: &TempDir, arguments: &str) -> (i32, String) {
    let (code, out, error) = finish(probescope(folder).args(arguments.split(' ')).spawn().unwrap()).await;
    (code, out + &error)
}

/// Returns the exit code, the standard output and the standard error.
pub(crate) async fn finish(process: Child) -> (i32, String, String) {
    let output = tokio::time::timeout(WAIT_TIMEOUT, process.wait_with_output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

/// `name` is such as `TERM`.
pub(crate) async fn signal(pid: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().await.unwrap().success());
}

/// Waits for a condition, and returns whether it came true in time.
pub(crate) async fn eventually(holds: impl AsyncFn() -> bool) -> bool {
    let began = Instant::now();
    while !holds().await {
        if began.elapsed() > WAIT_TIMEOUT {
            return false;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    true
}

/// A new folder with a kubeconfig.
pub(crate) fn home(api: &FakeApi, user: &Value) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_kubeconfig(&folder, api, user);
    folder
}

fn write_kubeconfig(folder: &TempDir, api: &FakeApi, user: &Value) {
    let kubeconfig = json!({
        "current-context": "fake",
        "contexts": [{"name": "fake", "context": {"cluster": "fake", "user": "own"}}],
        "clusters": [{"name": "fake", "cluster": {"server": api.url}}],
        "users": [{"name": "own", "user": user}],
    });
    fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
}
