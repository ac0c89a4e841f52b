//! Defines the command line. Each flag can also be set with a `PROBESCOPE_*` variable.

pub(crate) mod commands;
mod connect;
mod serve;
mod shutdown;
mod sign_in;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Parser, ValueEnum};
use health::Field;
use health::rules::Policy;
use health::view::fleet::LACKS;

use crate::cli::commands::Command;
use crate::prometheus::Prometheus;
use crate::repository::{DEFAULT_TIME_LIMIT_SECONDS, Options, PolicyFile, Renderers};
use crate::service::GroupPolicy;

/// A dashboard for the probes, lifecycle hooks and grace periods of Kubernetes workloads.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The kubeconfig to use, in place of $KUBECONFIG or ~/.kube/config
    #[arg(long, env = "PROBESCOPE_KUBECONFIG", value_name = "FILE", global = true)]
    pub(crate) kubeconfig: Option<PathBuf>,

    /// The context to use, in place of the current one; may be repeated, for one fleet of several clusters
    #[arg(long = "context", env = "PROBESCOPE_CONTEXT", value_name = "CONTEXT", global = true)]
    pub(crate) contexts: Vec<String>,

    /// Watch only this namespace; may be repeated [default: all, or the context's own if that is forbidden]
    #[arg(short, long, env = "PROBESCOPE_NAMESPACE", value_delimiter = ',', value_parser = namespace, global = true)]
    namespace: Vec<String>,

    /// Read all namespaces, whatever --namespace and the context say
    #[arg(short = 'A', long, env = "PROBESCOPE_ALL_NAMESPACES", value_parser = BoolishValueParser::new(), global = true)]
    pub(crate) all_namespaces: bool,

    /// The address to serve on. Any but loopback needs sign-in, or --read-only and --auth none
    #[arg(long, env = "PROBESCOPE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = address)]
    pub(crate) listen: SocketAddr,

    /// A second address, for kubelets and Prometheus: /startz, /readyz, /healthz and /metrics, with no sign-in
    #[arg(long, env = "PROBESCOPE_OPS_LISTEN", value_name = "ADDRESS", value_parser = address)]
    pub(crate) ops_listen: Option<SocketAddr>,

    /// Name each failing or at-risk workload in /metrics, also on --ops-listen, where nobody signs in
    #[arg(long, env = "PROBESCOPE_WORKLOAD_METRICS", value_parser = BoolishValueParser::new())]
    pub(crate) workload_metrics: bool,

    /// The form of the log, which goes to standard error
    #[arg(long, env = "PROBESCOPE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: crate::telemetry::logging::LogFormat,

    /// A host name to answer to, besides localhost and IP addresses; may be repeated
    #[arg(long, env = "PROBESCOPE_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    pub(crate) allow_host: Vec<String>,

    /// The path under which a proxy or an ingress serves the dashboard, such as /probes
    #[arg(long, env = "PROBESCOPE_BASE_PATH", value_name = "PATH", default_value = "", hide_default_value = true, value_parser = base_path)]
    pub(crate) base_path: String,

    /// Do not open a browser
    #[arg(long, env = "PROBESCOPE_NO_BROWSER", value_parser = BoolishValueParser::new())]
    pub(crate) no_browser: bool,

    /// Refuse every edit, also of files, and hide credentials in probes
    #[arg(long, env = "PROBESCOPE_READ_ONLY", value_parser = BoolishValueParser::new(), global = true)]
    pub(crate) read_only: bool,

    /// Make the signed-in members of this group read-only, whatever RBAC allows them; may be repeated
    #[arg(long, env = "PROBESCOPE_READ_ONLY_GROUP", value_name = "GROUP", value_delimiter = ',')]
    read_only_group: Vec<String>,

    /// Impersonate only these of a user's groups, where probescope may impersonate no others; may be repeated
    #[arg(long, env = "PROBESCOPE_IMPERSONATE_GROUP", value_name = "GROUP", value_delimiter = ',')]
    impersonate_group: Vec<String>,

    /// Let Try run the command of an exec probe in a pod
    #[arg(long, env = "PROBESCOPE_ALLOW_EXEC", value_parser = BoolishValueParser::new())]
    pub(crate) allow_exec: bool,

    /// Show a simulated shop in place of a cluster
    #[arg(long, env = "PROBESCOPE_DEMO", value_parser = BoolishValueParser::new(), global = true)]
    pub(crate) demo: bool,

    /// Where to read the kubelets' counts of probe passes and failures
    #[arg(long, env = "PROBESCOPE_PROBE_METRICS", value_name = "SOURCE", default_value = "auto", global = true)]
    pub(crate) probe_metrics: crate::counters::Mode,

    #[command(flatten)]
    prometheus: crate::prometheus::Flags,

    /// Send the credentials to kubelets without checking their certificates against the cluster's CA
    #[arg(long, env = "PROBESCOPE_KUBELET_INSECURE_TLS", value_parser = BoolishValueParser::new(), global = true)]
    pub(crate) kubelet_insecure_tls: bool,

    /// Show a snapshot, a dump or manifests in place of a cluster, read-only; may be repeated
    #[arg(long, env = "PROBESCOPE_FROM", value_name = "PATH", conflicts_with = "demo", global = true)]
    pub from: Vec<PathBuf>,

    /// What every serving container must have: any of startup, liveness, readiness, prestop
    #[arg(long, env = "PROBESCOPE_REQUIRE", value_name = "SETTINGS", value_delimiter = ',', value_parser = requirement, global = true)]
    require: Vec<Field>,

    /// The file with the team's requirements, waivers and charts [default: for files, the nearest .probescope.yaml]
    #[arg(long, env = "PROBESCOPE_POLICY", value_name = "FILE", global = true)]
    policy: Option<PathBuf>,

    /// The most seconds that one run of helm or kustomize may take
    #[arg(long, env = "PROBESCOPE_RENDER_TIMEOUT", value_name = "SECONDS", default_value_t = DEFAULT_TIME_LIMIT_SECONDS, value_parser = clap::value_parser!(u64).range(1..), global = true)]
    render_timeout: u64,

    /// Let Kustomize download a remote base, and Helm a schema that a chart refers to
    #[arg(long, env = "PROBESCOPE_ALLOW_REMOTE_BASES", value_parser = BoolishValueParser::new(), global = true)]
    allow_remote_bases: bool,

    /// Let every kustomization use any file of its repository, as Flux does
    #[arg(long, env = "PROBESCOPE_AS_FLUX", value_parser = BoolishValueParser::new(), global = true)]
    as_flux: bool,

    /// How visitors sign in [default: nobody does. On Linux only your own OS user may connect; elsewhere, token]
    #[arg(long, env = "PROBESCOPE_AUTH")]
    pub(crate) auth: Option<Auth>,

    #[command(flatten)]
    pub(crate) sign_in: sign_in::SignInFlags,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub(crate) enum Auth {
    /// Nobody signs in: every visitor, of any OS user, acts with the kubeconfig's rights
    None,
    /// Nobody signs in, but a visitor needs the token in the address that is printed. PROBESCOPE_TOKEN can set it
    Token,
    /// A proxy in front signs users in, and names them in headers
    Proxy,
    /// probescope signs users in with an OpenID Connect provider
    Oidc,
}

pub async fn run(cli: Cli) -> Result<ExitCode> {
    // A subcommand reports problems in its own output, so it logs only errors.
    crate::telemetry::logging::start(if cli.command.is_some() { "error" } else { "info" }, cli.log_format);
    match &cli.command {
        Some(command) => {
            let _watch = command.renders(&cli).then(|| shutdown::remove_drafts_on_signal(true)).transpose()?;
            command.run(&cli).await
        }
        None => serve::run(cli).await.map(|()| ExitCode::SUCCESS),
    }
}

impl Cli {
    pub(crate) fn namespaces(&self) -> Vec<String> {
        let mut namespaces = if self.all_namespaces { Vec::new() } else { self.namespace.clone() };
        namespaces.sort();
        namespaces.dedup();
        namespaces
    }

    /// Returns the policy for groups. A group may be named with or without the `--group-prefix`.
    pub(crate) fn group_policy(&self) -> GroupPolicy {
        let both_forms = |names: &[String]| {
            let names = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
            names.flat_map(|name| [name.to_owned(), format!("{}{name}", self.sign_in.group_prefix())]).collect()
        };
        GroupPolicy { read_only: both_forms(&self.read_only_group), impersonated: both_forms(&self.impersonate_group) }
    }

    /// Returns the policy for `paths`, with `--require` added. With no paths, it is the policy for a cluster.
    pub(crate) fn policy(&self, paths: &[PathBuf]) -> Result<PolicyFile> {
        let start = paths.first().map(|path| if path.as_os_str() == "-" { Path::new(".") } else { path });
        let mut policy = PolicyFile::find(self.policy.as_deref(), start)?;
        policy.rules.add(&Policy::requiring(self.require.clone()));
        Ok(policy)
    }

    pub(crate) fn repository_options(&self, paths: &[PathBuf]) -> Result<Options> {
        let namespaces = self.namespaces();
        Ok(Options {
            policy: self.policy(paths)?,
            namespace: namespaces.first().cloned(),
            namespaces,
            renderers: Renderers {
                time_limit: Duration::from_secs(self.render_timeout),
                may_download: self.allow_remote_bases,
            },
            builds_as_flux: self.as_flux,
            ..Options::default()
        })
    }

    pub(crate) fn prometheus_of(&self, context: &str) -> Result<Option<Arc<Prometheus>>> {
        let prometheus = self.prometheus.connect(context, &self.contexts)?;
        ensure!(
            prometheus.is_some() || self.probe_metrics != crate::counters::Mode::Prometheus,
            "--probe-metrics prometheus needs a --prometheus-url for {context}"
        );
        Ok(prometheus)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.read_only || !self.from.is_empty()
    }

    pub(crate) fn signs_in(&self) -> bool {
        matches!(self.auth, Some(Auth::Proxy | Auth::Oidc))
    }

    /// Returns whether others than this machine's users can reach the dashboard without signing in.
    pub(crate) fn is_open_to_strangers(&self) -> bool {
        self.command.is_none() && !self.signs_in() && !self.listen.ip().is_loopback()
    }

    pub(crate) fn check_exposure(&self) -> Result<()> {
        let signs_in = self.signs_in();
        ensure!(
            self.group_policy().read_only.is_empty() || signs_in,
            "--read-only-group would have no effect, since nobody signs in. Pass --auth proxy or --auth oidc"
        );
        ensure!(
            self.listen.ip().is_loopback() || signs_in || (self.is_read_only() && self.auth == Some(Auth::None)),
            "{} is not loopback, and anyone who reaches it would act with your rights. \
             Use --auth oidc or --auth proxy or, to serve there without sign-in, pass both --read-only and --auth none",
            self.listen
        );
        Ok(())
    }
}

fn namespace(text: &str) -> Result<String, String> {
    let name = text.trim();
    let valid = !name.is_empty() && name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
    valid
        .then(|| name.to_owned())
        .ok_or_else(|| "a namespace has only lower-case letters, digits and hyphens".to_owned())
}

fn requirement(text: &str) -> Result<Field, String> {
    PolicyFile::requirement(text).ok_or_else(|| format!("expected any of {}", LACKS.map(|(slug, _)| slug).join(", ")))
}

/// Parses a base path. The result is empty, or has a slash at the start and none at the end.
fn base_path(text: &str) -> Result<String, String> {
    let segments = || text.trim().split('/').filter(|segment| !segment.is_empty());
    let is_plain = |segment: &str| {
        !segment.starts_with('.') && segment.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._~".contains(&b))
    };
    match segments().all(is_plain) {
        true => Ok(segments().map(|segment| format!("/{segment}")).collect()),
        false => Err("expected a path of letters, digits, hyphens and slashes, such as /probes".to_owned()),
    }
}

/// Parses an address to listen on. A port without a host means that port on loopback.
fn address(text: &str) -> Result<SocketAddr, String> {
    let full = match text.trim().parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => text.trim().to_owned(),
    };
    let addresses = full.to_socket_addrs().into_iter().flatten();
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "expected HOST:PORT, such as 127.0.0.1:8080".to_owned())
}
