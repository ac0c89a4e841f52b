//! Describes what the index lacks, and why. A gap stays a typed value until it is shown, so no code has to parse its
//! message.

use health::text::words;
use health::view::Gap;

use super::{Objects, Resource};

pub(super) enum WatchGap {
    NothingListable,
    /// Every list had to fall back to this namespace.
    OnlyNamespace(String),
    Restricted {
        restriction: Restriction,
        resources: Vec<Resource>,
    },
    Failing {
        resource: Resource,
        error: String,
    },
}

/// What RBAC forbids for a resource. A `namespace` of `None` means all namespaces.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Restriction {
    /// The resource may be listed only in this namespace. `loss` comes from [`Resource::loss`].
    ListOnlyIn {
        namespace: String,
        loss: &'static str,
    },
    NoList {
        namespace: Option<String>,
        loss: &'static str,
    },
    NoWatch {
        namespace: Option<String>,
    },
}

/// Whose rights the watches use. This decides whether a message says "You" or "probescope".
#[derive(Clone, Copy)]
pub(super) enum Grantee {
    /// The reader owns the kubeconfig, so the watches use the reader's rights.
    Reader,
    /// The reader has signed in and has separate rights. The watches use probescope's rights.
    Server,
}

impl WatchGap {
    /// Returns the one namespace that this gap concerns. The gap is shown only to callers who may see that namespace.
    pub(crate) fn namespace(&self) -> Option<&str> {
        match self {
            WatchGap::Restricted {
                restriction: Restriction::NoList { namespace, .. } | Restriction::NoWatch { namespace },
                ..
            } => namespace.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn describe(&self, grantee: Grantee) -> Gap {
        let who = match grantee {
            Grantee::Reader => "You",
            Grantee::Server => "probescope",
        };
        let message = match self {
            WatchGap::NothingListable => format!(
                "{who} may not list any workloads, pods or events here. If you have rights in a namespace, name it with -n."
            ),
            WatchGap::OnlyNamespace(namespace) => {
                format!("{who} may not list all namespaces, so only {namespace} is shown. Name others with -n.")
            }
            WatchGap::Restricted { restriction, resources } => {
                let what = resources.iter().map(|resource| resource.label()).collect::<Vec<_>>().join(", ");
                let place = self.namespace().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
                match restriction {
                    Restriction::ListOnlyIn { namespace, loss } => {
                        format!("{who} may not list {what} outside {namespace}, so elsewhere {loss}.")
                    }
                    Restriction::NoList { loss, .. } => format!("{who} may not list {what}{place}, so {loss}."),
                    Restriction::NoWatch { .. } => {
                        format!("{who} may not watch {what}{place}, so they are refreshed only every 20 s.")
                    }
                }
            }
            WatchGap::Failing { resource, error } => {
                format!("{} cannot be read, so they may be missing or stale: {error}.", resource.label())
            }
        };
        Gap { message }
    }
}

/// Counts the objects that could not be parsed, and names one. `is_shown` takes a resource and a namespace.
pub(super) fn unreadable(objects: &Objects, is_shown: impl Fn(Resource, &str) -> bool) -> Option<Gap> {
    let mut objects = objects.unreadable().filter(|(resource, namespace, _)| is_shown(*resource, namespace));
    let (resource, namespace, name) = objects.next()?;
    let count = words::count(i64::try_from(objects.count() + 1).unwrap_or(i64::MAX), "object");
    let message = format!("{count} could not be read, such as {namespace}/{name} among the {}.", resource.label());
    Some(Gap { message })
}
