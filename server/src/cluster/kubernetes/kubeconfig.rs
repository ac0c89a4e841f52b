//! Finds the cluster as kubectl does.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use health::ClusterFlags;
use kube::Config;
use kube::config::{KubeConfigOptions, KubeconfigError};

use super::proxy;

const POD_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

/// The location of the credentials, which are read again at each sign-in. The context is fixed at startup, so that
/// `kubectl config use-context` never points an open dashboard at another cluster.
#[derive(Clone, Debug)]
pub struct Kubeconfig {
    /// The kubeconfig files. The list is empty inside a cluster, where the service account is used.
    files: Vec<PathBuf>,
    named_by_flag: bool,
    context: Option<String>,
    namespace: String,
    uses_pod_token: bool,
}

impl Kubeconfig {
    /// Returns a kubeconfig for each of `contexts`, or for the current context. The list is empty if no kubeconfig
    /// exists.
    pub async fn find_each(file: Option<PathBuf>, contexts: &[String]) -> Result<Vec<Self>> {
        if contexts.is_empty() {
            return Ok(Self::find(file, None).await?.into_iter().collect());
        }
        let mut found = Vec::new();
        for given in contexts {
            // An environment variable cannot be repeated, so it separates contexts with commas. A context name can hold
            // a comma too, so the whole text is tried first.
            let whole = Self::find(file.clone(), Some(given.clone())).await;
            if whole.is_ok() || !given.contains(',') {
                found.extend(whole?);
                continue;
            }
            for name in given.split(',').map(str::trim).filter(|name| !name.is_empty()) {
                found.extend(Self::find(file.clone(), Some(name.to_owned())).await?);
            }
        }
        let mut names = HashSet::new();
        found.retain(|kubeconfig: &Self| names.insert(kubeconfig.context.clone()));
        ensure!(!found.is_empty(), "--context names no context");
        Ok(found)
    }

    /// Finds the kubeconfig for one context. Returns `None` if no kubeconfig exists.
    pub(crate) async fn find(file: Option<PathBuf>, context: Option<String>) -> Result<Option<Self>> {
        let named_by_flag = file.is_some();
        let files = file.map_or_else(usual_files, |file| vec![file]);
        if files.is_empty() {
            if let Some(context) = context {
                bail!("there is no kubeconfig to find the context {context} in");
            }
            if env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
                return Ok(None);
            }
        }
        let mut found = Self { files, named_by_flag, context, namespace: String::new(), uses_pod_token: false };
        if !found.files.is_empty() {
            let merged = found.read()?;
            let names = merged.contexts.iter().map(|context| context.name.as_str()).collect::<Vec<_>>();
            let choices = if names.is_empty() {
                "it has none, but --demo needs none".to_owned()
            } else {
                format!("it has {}", names.join(", "))
            };
            match found.context.take().or(merged.current_context.clone()).filter(|name| !name.is_empty()) {
                Some(name) if names.contains(&name.as_str()) => found.context = Some(name),
                Some(name) => bail!("the kubeconfig has no context named {name}: {choices}"),
                None => bail!("the kubeconfig has no current context. Choose one with --context: {choices}"),
            }
        }
        let config = found.load().await?;
        found.uses_pod_token = config.auth_info.token_file.as_deref() == Some(POD_TOKEN);
        found.namespace = config.default_namespace;
        Ok(Some(found))
    }

    pub(crate) fn name(&self) -> &str {
        self.context.as_deref().unwrap_or("in-cluster")
    }

    /// Returns whether this is the cluster that probescope runs in. That includes a context that uses this pod's token.
    pub(crate) fn is_in_cluster(&self) -> bool {
        self.files.is_empty() || self.uses_pod_token
    }

    pub(crate) fn namespace(&self) -> &str {
        &self.namespace
    }

    pub(crate) fn cluster_flags(&self) -> ClusterFlags {
        let file = self.files.first().filter(|_| self.named_by_flag).and_then(|file| std::path::absolute(file).ok());
        ClusterFlags { kubeconfig: file.map(|file| file.display().to_string()), context: self.context.clone() }
    }

    /// Returns the file from which the context's user comes.
    pub(super) fn file_of_user(&self) -> Option<&Path> {
        let user = self.context_in(&self.read().ok()?)?.user.clone()?;
        let has_user = |file: &&Path| {
            let read = kube::config::Kubeconfig::read_from(file);
            read.is_ok_and(|read| read.auth_infos.iter().any(|named| named.name == user))
        };
        self.files.iter().map(PathBuf::as_path).find(has_user)
    }

    pub(super) async fn load(&self) -> Result<Config> {
        let mut config = if self.files.is_empty() {
            Config::incluster().context("cannot use this pod's service account")?
        } else {
            let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
            let merged = self.read()?;
            let own_proxy = self.own_proxy(&merged);
            let mut config = Config::from_custom_kubeconfig(merged, &options).await.map_err(first_line)?;
            config.proxy_url = proxy::choose(own_proxy, &config.cluster_url, |name| env::var(name).ok())?;
            config
        };
        // kube would retry a PATCH after a 503 or 504, although the first request may have been applied.
        config.default_retry = false;
        Ok(config)
    }

    fn context_in<'a>(&self, merged: &'a kube::config::Kubeconfig) -> Option<&'a kube::config::Context> {
        merged.contexts.iter().find(|context| Some(&context.name) == self.context.as_ref())?.context.as_ref()
    }

    fn own_proxy(&self, merged: &kube::config::Kubeconfig) -> Option<String> {
        let name = &self.context_in(merged)?.cluster;
        merged.clusters.iter().find(|cluster| cluster.name == *name)?.cluster.as_ref()?.proxy_url.clone()
    }

    fn read(&self) -> Result<kube::config::Kubeconfig> {
        self.files.iter().try_fold(kube::config::Kubeconfig::default(), |mut merged, file| {
            // kubectl takes the first current context that is not empty.
            merged.current_context.take_if(|name| name.is_empty());
            let read = kube::config::Kubeconfig::read_from(file).and_then(|next| merged.merge(next));
            read.map_err(first_line).with_context(|| format!("cannot use the kubeconfig {}", file.display()))
        })
    }
}

/// Returns the default kubeconfig files. Like kubectl, it skips files in `$KUBECONFIG` that do not exist.
fn usual_files() -> Vec<PathBuf> {
    let listed: Vec<PathBuf> = match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).collect(),
        None => env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
    };
    listed.into_iter().filter(|file| file.is_file()).collect()
}

/// Keeps only the first line of an error. The rest of a parse error quotes the file, which holds credentials.
fn first_line(error: KubeconfigError) -> anyhow::Error {
    anyhow!("{}", error.to_string().lines().next().unwrap_or_default())
}
