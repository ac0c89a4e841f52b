//! Builds every command that is shown for a user to run, so that each one names its cluster.

use crate::Key;

/// The flags that point kubectl and probescope at one cluster.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct ClusterFlags {
    pub kubeconfig: Option<String>,
    /// This is `None` for a pod's own service account, which has no context.
    pub context: Option<String>,
}

impl ClusterFlags {
    pub(crate) const NONE: &ClusterFlags = &ClusterFlags { kubeconfig: None, context: None };

    pub fn of_context(name: &str) -> ClusterFlags {
        ClusterFlags { kubeconfig: None, context: Some(name.to_owned()) }
    }

    pub(crate) fn kubectl(&self, namespace: &str, arguments: &[&str]) -> String {
        let start = ["kubectl"].into_iter().chain(self.words()).chain(["--namespace", namespace]);
        shell_words::join(start.chain(arguments.iter().copied()))
    }

    /// Returns a subcommand of probescope for the workload `key`.
    pub(crate) fn probescope(&self, subcommand: &str, key: &Key, arguments: &[&str]) -> String {
        let target = format!("{}/{}", key.kind.slug(), key.name);
        let start = ["probescope", subcommand, &target, "-n", &key.namespace].into_iter().chain(self.words());
        shell_words::join(start.chain(arguments.iter().copied()))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let flags = [("--kubeconfig", &self.kubeconfig), ("--context", &self.context)];
        flags.into_iter().filter_map(|(flag, value)| Some([flag, value.as_deref()?])).flatten()
    }
}
