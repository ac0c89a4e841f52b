//! Advice for an error that the program has reported. It is checked against the container's spec, where that was read.

use super::error::quoted;
use super::trail;
use crate::clues::ClueKind;
use crate::diagnose::clue::ClueSource;
use crate::diagnose::facts::{Output, Quote};
use crate::model::spec::{ContainerSpec, EnvSource, EnvVariable, Mount, VolumeSource};
use crate::record::directory::Host;
use crate::text::words;

const MAX_NAMED_SECRETS: usize = 3;
const FIRST_UNPRIVILEGED_PORT: u16 = 1024;
/// A variable with one of these in its name is taken for a password, or for an address that holds one.
const PASSWORD_WORDS: [&str; 4] = ["PASS", "PWD", "AUTH", "CREDENTIAL"];
const ADDRESS_WORDS: [&str; 5] = ["URL", "URI", "DSN", "CONNECTION", "TOKEN"];

impl Output<'_> {
    pub(crate) fn remedy(&self) -> String {
        let Some(error) = self.error() else { return String::new() };
        if let Some(advice) = trail::advice(self).or_else(|| trail::advice_if_well(self).map(str::to_owned)) {
            return advice;
        }
        let is_local = error.host().is_some_and(|host| Host::read(host, "") == Host::Loopback);
        match error.fault.kind {
            ClueKind::Refused if is_local => {
                "This address is the pod itself. If the server is in another pod, set the \
                address to the name of its Service."
                    .to_owned()
            }
            ClueKind::Refused => "Check the address, and that the server runs.".to_owned(),
            ClueKind::Dns => "Check the name, and the cluster's DNS.".to_owned(),
            ClueKind::Timeout => "Check the address, and the firewalls and NetworkPolicies on the way.".to_owned(),
            ClueKind::Login => self.for_password(error),
            ClueKind::Forbidden => {
                let of_spec = self.spec.and_then(|spec| spec.service_account.as_deref());
                let account = error.fault.account.as_deref().or(of_spec).map(quoted);
                let account =
                    account.map_or("the pod's service account".to_owned(), |it| format!("service account {it}"));
                format!("Bind a Role or a ClusterRole with this permission to {account}.")
            }
            ClueKind::Tls => {
                "Check the certificate's dates and names, and that the container trusts its CA.".to_owned()
            }
            ClueKind::PortTaken => self.for_port(),
            ClueKind::Permission => for_permission(error, self.spec),
            ClueKind::DiskFull => for_full_disk(error, self.spec),
            ClueKind::Config => for_setting(error, self.spec),
            ClueKind::Missing if error.is_for_other_cpu() => {
                "Use an image that is built for the node's CPU.".to_owned()
            }
            ClueKind::Missing => "Add it to the image, or correct the command or the image's tag.".to_owned(),
            ClueKind::Heap => self.for_heap(),
            ClueKind::Lock => "Make sure that no other process holds the lock. Then release it.".to_owned(),
            ClueKind::Overloaded => "Make the connection pools smaller, or let the server accept more.".to_owned(),
            ClueKind::Listening | ClueKind::Other => String::new(),
        }
    }

    fn for_password(&self, error: &Quote) -> String {
        let sources = self.spec.map(password_sources).unwrap_or_default();
        let source = match sources.as_slice() {
            [] => String::new(),
            [one] => format!("The password most likely comes from {one}."),
            several => format!("The password may come from {}.", several.join(", or from ")),
        };
        let has_claim = |spec: &ContainerSpec| spec.mounts.iter().any(|it| matches!(it.source, VolumeSource::Claim(_)));
        let action = match () {
            () if self.fails_only_in_older_containers() => {
                "Only the older pods fail, so the password has probably changed since they started. Restart them."
            }
            () if error.source == ClueSource::ProbeOutput && self.spec.is_some_and(has_claim) => {
                "A database keeps its first password on its volume. If the Secret has changed since, put the old one back."
            }
            () => "Make the password match the server's. Then restart the pods.",
        };
        words::sentences(&[&source, action])
    }

    fn for_port(&self) -> String {
        let template = self.speaker.map(|speaker| &speaker.pod.template);
        match template {
            Some(template) if template.host_network => {
                "The pod uses its node's network. Free the port there, or use another."
            }
            Some(template) if template.containers.len() > 1 => {
                "The containers of a pod share its ports. Give each its own."
            }
            _ => "Check whether the container starts two servers on one port.",
        }
        .to_owned()
    }

    fn for_heap(&self) -> String {
        let of_template = self.speaker.and_then(|it| it.pod.template.container(&it.status.name));
        let limit = of_template.map(|it| it.memory_limit.as_deref()).or(self.spec.map(|it| it.memory_limit.as_deref()));
        match limit {
            Some(Some(limit)) => format!(
                "The container's memory limit is {}. Raise the size of the heap, and keep the limit above it. If the \
                 memory use only grows, look for a leak.",
                words::code(limit)
            ),
            Some(None) => {
                "The container has no memory limit. Raise the size of the heap, or look for a leak.".to_owned()
            }
            None => "Raise the size of the heap, and keep the memory limit above it.".to_owned(),
        }
    }
}

fn password_sources(spec: &ContainerSpec) -> Vec<String> {
    let named = |marks: &[&str]| -> Vec<String> {
        let is_marked = |it: &&EnvVariable| marks.iter().any(|mark| it.name.to_ascii_uppercase().contains(mark));
        let of_secret =
            |variable: &EnvVariable| matches!(variable.source, EnvSource::Secret { .. }).then(|| origin(variable));
        spec.variables.iter().filter(is_marked).filter_map(of_secret).collect()
    };
    let whole = spec.whole_secrets.iter().map(|name| format!("Secret {}", words::code(name))).collect();
    let found = [named(&PASSWORD_WORDS), named(&ADDRESS_WORDS), whole].into_iter().find(|found| !found.is_empty());
    found.into_iter().flatten().take(MAX_NAMED_SECRETS).collect()
}

fn origin(variable: &EnvVariable) -> String {
    match &variable.source {
        EnvSource::Secret { name, key } => format!("key {} of Secret {}", words::code(key), words::code(name)),
        EnvSource::ConfigMap { name, key } => format!("key {} of ConfigMap {}", words::code(key), words::code(name)),
        EnvSource::Spec => "the container's `env`".to_owned(),
    }
}

fn volume(mount: &Mount) -> String {
    let source = match &mount.source {
        VolumeSource::Claim(name) => format!(" (PersistentVolumeClaim {})", words::code(name)),
        VolumeSource::Secret(name) => format!(" (Secret {})", words::code(name)),
        VolumeSource::ConfigMap(name) => format!(" (ConfigMap {})", words::code(name)),
        VolumeSource::EmptyDir => " (an `emptyDir`)".to_owned(),
        VolumeSource::HostPath => " (a `hostPath`)".to_owned(),
        VolumeSource::Other => String::new(),
    };
    format!("The path is on volume {}{source}.", words::code(&mount.volume))
}

/// A relative path says nothing about its volume.
fn absolute_path(error: &Quote) -> Option<&str> {
    error.fault.path.as_deref().filter(|path| path.starts_with('/'))
}

fn for_permission(error: &Quote, spec: Option<&ContainerSpec>) -> String {
    if error.port().is_some_and(|port| port < FIRST_UNPRIVILEGED_PORT) {
        let user = spec.and_then(|spec| spec.user).map(|user| format!("The container runs as user {user}."));
        let rule = format!("A port below {FIRST_UNPRIVILEGED_PORT} needs the capability `NET_BIND_SERVICE`.");
        let action = "Listen on a higher port, and use it in the probes and in the Service's `targetPort`.";
        return words::sentences(&[&rule, &user.unwrap_or_default(), action]);
    }
    let Some(spec) = spec else { return "Check the container's user, and the owner and mode of the path.".to_owned() };
    let user = match spec.user {
        Some(user) => format!("The container runs as user {user}."),
        None => "The container runs as the user of its image.".to_owned(),
    };
    let path = absolute_path(error);
    let Some(mount) = path.and_then(|path| spec.mount_of(path)) else {
        let place = if path.is_some() { "The path is on no volume." } else { "" };
        return match spec.has_read_only_root && error.is_about_read_only_disk() {
            true => {
                words::sentences(&[place, "The container has `readOnlyRootFilesystem`. Mount an `emptyDir` there."])
            }
            false => words::sentences(&[place, &user, "Check that this user may do it."]),
        };
    };
    let action = match (&mount.source, spec.fs_group) {
        _ if error.is_about_read_only_disk() && mount.is_read_only => {
            return words::sentences(&[&volume(mount), "It is mounted read-only. Write to another volume."]);
        }
        _ if error.is_about_read_only_disk() => {
            return words::sentences(&[&volume(mount), "It is mounted for writing, so check the storage for a fault."]);
        }
        (VolumeSource::Secret(_) | VolumeSource::ConfigMap(_), _) => "Check the volume's `defaultMode`.".to_owned(),
        (VolumeSource::HostPath, _) => {
            "Give this user the folder on the node. `fsGroup` does not apply to it.".to_owned()
        }
        (_, None) => "The pod has no `fsGroup`. Set one, so that this user may use the volume.".to_owned(),
        (_, Some(group)) => format!("The pod has `fsGroup` {group}, so check the owner and mode of the files."),
    };
    words::sentences(&[&volume(mount), &user, &action])
}

fn for_full_disk(error: &Quote, spec: Option<&ContainerSpec>) -> String {
    match spec.zip(absolute_path(error)).map(|(spec, path)| spec.mount_of(path)) {
        Some(Some(mount)) => words::sentences(&[&volume(mount), "Free some space, or make the volume larger."]),
        Some(None) => "The path is on no volume, so check the node's disk.".to_owned(),
        None => "Free some space, or make the volume larger.".to_owned(),
    }
}

fn for_setting(error: &Quote, spec: Option<&ContainerSpec>) -> String {
    let name = error.fault.name.as_deref();
    let is_variable =
        |name: &&str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    let place = spec.and_then(|spec| match (name.filter(is_variable), absolute_path(error)) {
        (Some(name), _) => match spec.variable(name) {
            Some(variable) => Some(format!("{} comes from {}.", quoted(name), origin(variable))),
            None if spec.may_have_more_variables => None,
            None => Some(format!("The container's `env` has no {}.", quoted(name))),
        },
        (None, path) => spec.mount_of(path?).map(volume),
    });
    words::sentences(&[&place.unwrap_or_default(), "Correct the setting."])
}
