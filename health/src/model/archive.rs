//! The earlier pod templates that a controller keeps.

use crate::{Kind, Template, Time};

/// The kind of object in which a controller keeps its earlier pod templates.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Archive {
    ReplicaSets,
    ControllerRevisions,
}

impl Archive {
    /// Returns where the revisions of `kind` are kept, or `None` if they are not kept.
    pub fn of(kind: Kind) -> Option<Archive> {
        let facts = kind.facts();
        if facts.through == Some(Kind::ReplicaSet)
            || facts.custom.is_some_and(|custom| custom.children == [Kind::ReplicaSet])
        {
            return Some(Archive::ReplicaSets);
        }
        facts.has_controller_revisions.then_some(Archive::ControllerRevisions)
    }

    pub const fn plural(self) -> &'static str {
        match self {
            Archive::ReplicaSets => "replicasets",
            Archive::ControllerRevisions => "controllerrevisions",
        }
    }
}

/// One ReplicaSet or ControllerRevision.
#[derive(Clone, Debug, PartialEq)]
pub struct Archived {
    pub(crate) name: String,
    pub(crate) created: Time,
    /// The revision numbers, oldest first. A rollback reuses the old object under a new number.
    pub(crate) numbers: Vec<i64>,
    pub(crate) template: Template,
}
