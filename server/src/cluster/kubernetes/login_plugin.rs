//! Runs a kubeconfig's exec plugin. kube would run it with no deadline and send its errors to the terminal, so the page
//! could never show a hung or expired login. This module can be removed when kube has a deadline and returns those
//! errors.

use std::io::{IsTerminal, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use health::text::words;
use health::{Time, redact};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, Command};
use tokio::time::timeout;

/// A plugin that is still running after this long is reported as slow.
const REPORT_AFTER: Duration = Duration::from_secs(10);
/// A person may need minutes to sign in, and a device code is usually valid for this long.
const KILL_AFTER: Duration = Duration::from_secs(15 * 60);
/// A browser that the plugin has started can keep its standard error open, so the last words get only this long.
const LAST_WORDS_WITHIN: Duration = Duration::from_millis(100);
const OUTPUT_LIMIT: u64 = 1 << 20;
const MESSAGE_LIMIT: usize = 1_000;

/// The plugins of several contexts take turns at the terminal, so that each answer reaches the right one.
static TERMINAL: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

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
    pub(super) fn of_token(expires: Option<Time>, token: String) -> Self {
        Self { token: Some(token), client_certificate_data: None, client_key_data: None, expires }
    }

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
    let mode = plugin.interactive_mode.as_ref().unwrap_or(&ExecInteractiveMode::IfAvailable);
    let is_interactive = *mode != ExecInteractiveMode::Never && std::io::stdin().is_terminal();
    ensure!(
        is_interactive || *mode != ExecInteractiveMode::Always,
        "the login plugin {program} needs a terminal, and standard input is not one"
    );
    let _terminal = if is_interactive { Some(TERMINAL.lock().await) } else { None };
    let mut child = command(program, plugin, is_interactive).spawn().map_err(|error| {
        anyhow!(
            "cannot run the login plugin {program}: {error}. {}",
            plugin.install_hint.as_deref().unwrap_or_default()
        )
    })?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("the login plugin has no output")?;
    let mut printed = Vec::new();
    let said = Arc::new(Mutex::new(Vec::new()));
    let words_so_far = || words::shorten(&redact::text(String::from_utf8_lossy(&said.lock()).trim()), MESSAGE_LIMIT);
    let hearing = tokio::spawn(hear(stderr, is_interactive, said.clone()));
    let status = {
        let mut stdout = stdout.take(OUTPUT_LIMIT);
        let mut finished = std::pin::pin!(async { tokio::join!(child.wait(), stdout.read_to_end(&mut printed)).0 });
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
    if !status.success() {
        _ = timeout(LAST_WORDS_WITHIN, hearing).await;
        bail!("the login plugin {program} failed ({status}): {}", words_so_far());
    }
    // The plugin's output is a credential, so no error may quote it.
    let printed: Printed = serde_json::from_slice(&printed)
        .map_err(|_| anyhow!("the login plugin {program} printed no ExecCredential"))?;
    Ok(printed.status)
}

/// Collects the plugin's messages. It goes on after the plugin has ended, because a closed pipe could end a program
/// that the plugin has started.
async fn hear(mut stderr: ChildStderr, is_interactive: bool, said: Arc<Mutex<Vec<u8>>>) {
    let mut piece = Vec::new();
    while let Ok(1..) = stderr.read_buf(&mut piece).await {
        // A prompt has no line break, so each piece is passed on as it comes.
        if is_interactive {
            _ = std::io::stderr().write_all(&piece);
        }
        let mut said = said.lock();
        if (said.len() as u64) < OUTPUT_LIMIT {
            said.extend_from_slice(&piece);
        }
        piece.clear();
    }
}

fn command(program: &str, plugin: &ExecConfig, is_interactive: bool) -> Command {
    let mut spec = json!({"interactive": is_interactive});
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
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    command
}
