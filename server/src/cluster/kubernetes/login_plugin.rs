//! Runs a kubeconfig's exec plugin. kube would run it with no deadline and send its errors to the terminal, so the page
//! could never show a hung or expired login. This module can be removed when kube has a deadline and returns those
//! errors.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use health::text::words;
use health::{Time, redact};
use kube::config::{AuthInfo, ExecConfig};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::time::timeout;

/// A plugin that is still running after this long is reported as slow.
const REPORT_AFTER: Duration = Duration::from_secs(10);
const KILL_AFTER: Duration = Duration::from_secs(30);
const OUTPUT_LIMIT: u64 = 1 << 20;
const MESSAGE_LIMIT: usize = 1_000;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    #[serde(rename = "expirationTimestamp")]
    pub(crate) expires: Option<Time>,
}

#[derive(Deserialize)]
struct Printed {
    status: Credential,
}

impl Credential {
    pub(crate) fn put_into(self, user: &mut AuthInfo) {
        user.token = self.token.map(Into::into);
        if let Some((certificate, key)) = self.client_certificate_data.zip(self.client_key_data) {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
    }
}

/// Runs the plugin. If it is slow, `report_slow` gets its messages so far, which may hold a sign-in link.
pub(crate) async fn run(plugin: &ExecConfig, report_slow: impl Fn(String)) -> Result<Credential> {
    let program = plugin.command.as_deref().context("the kubeconfig's login plugin has no command")?;
    let mut child = command(program, plugin).spawn().map_err(|error| {
        anyhow!(
            "cannot run the login plugin {program}: {error}. {}",
            plugin.install_hint.as_deref().unwrap_or_default()
        )
    })?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("the login plugin has no output")?;
    let mut printed = Vec::new();
    let said = Mutex::new(String::new());
    let words_so_far = || words::shorten(&redact::text(said.lock().trim()), MESSAGE_LIMIT);
    let status = {
        let hear = async {
            let mut lines = BufReader::new(stderr.take(OUTPUT_LIMIT)).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                *said.lock() += &(String::from_utf8_lossy(&line) + "\n");
            }
        };
        let mut stdout = stdout.take(OUTPUT_LIMIT);
        let mut finished =
            std::pin::pin!(async { tokio::join!(child.wait(), stdout.read_to_end(&mut printed), hear).0 });
        match timeout(REPORT_AFTER, &mut finished).await {
            Ok(status) => status?,
            Err(_) => {
                let hung = || {
                    format!(
                        "the login plugin {program} has not answered, and may be waiting for you to log in. {}",
                        words_so_far()
                    )
                };
                report_slow(hung());
                let Ok(status) = timeout(KILL_AFTER - REPORT_AFTER, finished).await else { bail!(hung()) };
                status?
            }
        }
    };
    ensure!(status.success(), "the login plugin {program} failed ({status}): {}", words_so_far());
    // The plugin's output is a credential, so no error may quote it.
    let printed: Printed = serde_json::from_slice(&printed)
        .map_err(|_| anyhow!("the login plugin {program} printed no ExecCredential"))?;
    Ok(printed.status)
}

fn command(program: &str, plugin: &ExecConfig) -> Command {
    let mut spec = json!({"interactive": false});
    if plugin.provide_cluster_info {
        spec["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let mut command = Command::new(program);
    command
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env(
            "KUBERNETES_EXEC_INFO",
            json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}).to_string(),
        )
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    command
}
