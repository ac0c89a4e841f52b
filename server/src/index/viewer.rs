//! One caller's view of the index, with logs and other workloads as far as the caller may see them.

use std::collections::BTreeSet;
use std::sync::Arc;

use health::Workload;

use super::{EVIDENCE, Resource, Visibility};

/// Where a caller is known to have `get` on `pods/log`.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(crate) struct LogRights {
    pub(crate) everywhere: bool,
    pub(crate) namespaces: BTreeSet<String>,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct Viewer {
    /// This is `None` for a caller who may list all that the index holds.
    pub(crate) visibility: Option<Arc<Visibility>>,
    pub(crate) log_rights: LogRights,
}

impl Viewer {
    pub(crate) const WHOLE: Viewer =
        Viewer { visibility: None, log_rights: LogRights { everywhere: true, namespaces: BTreeSet::new() } };

    /// A live list may confirm only the rights behind its rows. A row must then tell of no other namespace.
    pub(crate) fn confirmed_for(&self, namespace: &str) -> Viewer {
        let Some(visibility) = self.visibility.as_ref().filter(|it| it.is_unconfirmed) else { return self.clone() };
        let namespaces = [(namespace.to_owned(), visibility.within(namespace))].into();
        let own = Visibility { everywhere: visibility.everywhere, namespaces, ..Visibility::default() };
        Viewer { visibility: Some(Arc::new(own)), log_rights: self.log_rights.clone() }
    }

    pub(super) fn may_read_logs(&self, namespace: &str) -> bool {
        self.log_rights.everywhere || self.log_rights.namespaces.contains(namespace)
    }

    pub(super) fn may_list(&self, resource: Resource, namespace: &str) -> bool {
        self.visibility.as_ref().is_none_or(|visibility| visibility.within(namespace).has(resource))
    }

    /// Returns whether the caller may list all that the row's summary is made from.
    pub(super) fn sees_all_of(&self, workload: &Workload) -> bool {
        let shows = |visibility: &Arc<Visibility>| visibility.shows(&workload.key, &workload.source());
        self.visibility.as_ref().is_none_or(shows)
            && EVIDENCE.into_iter().all(|resource| self.may_list(resource, &workload.key.namespace))
    }
}
