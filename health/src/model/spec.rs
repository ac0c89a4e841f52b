//! The parts of a container's spec that advice refers to. The index does not keep them for every pod, so they are read
//! when a clue needs them. They hold names, and no env value.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContainerSpec {
    pub(crate) mounts: Vec<Mount>,
    pub(crate) user: Option<i64>,
    pub(crate) fs_group: Option<i64>,
    pub(crate) has_read_only_root: bool,
    pub(crate) service_account: Option<String>,
    pub(crate) memory_limit: Option<String>,
    pub(crate) variables: Vec<EnvVariable>,
    /// The Secrets of which every key becomes a variable.
    pub(crate) whole_secrets: Vec<String>,
    /// Whether `variables` may lack some, such as those of `envFrom`.
    pub(crate) may_have_more_variables: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mount {
    pub(crate) path: String,
    pub(crate) volume: String,
    pub(crate) source: VolumeSource,
    pub(crate) is_read_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum VolumeSource {
    Claim(String),
    Secret(String),
    ConfigMap(String),
    EmptyDir,
    HostPath,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EnvVariable {
    pub(crate) name: String,
    pub(crate) source: EnvSource,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum EnvSource {
    Secret {
        name: String,
        key: String,
    },
    ConfigMap {
        name: String,
        key: String,
    },
    /// The value stands in the spec, or comes from a field of the pod.
    Spec,
}

impl ContainerSpec {
    /// Returns the innermost mount that holds `path`.
    pub(crate) fn mount_of(&self, path: &str) -> Option<&Mount> {
        let holds = |mount: &&Mount| {
            let rest = path.strip_prefix(mount.path.trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.mounts.iter().filter(holds).max_by_key(|mount| mount.path.len())
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&EnvVariable> {
        self.variables.iter().rfind(|variable| variable.name == name)
    }
}
