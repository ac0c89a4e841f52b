//! Defines the watched resources and their slim forms. Parsing happens here, before the index is locked.

use health::model::edit_record::ChangeRecord;
use health::model::kind::CustomFacts;
use health::model::service::Service;
use health::parse::{self, ReadPod};
use health::{Event, Key, Kind, Workload};

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Resource {
    Workload(Kind),
    Event,
    Service,
}

pub enum SlimObject {
    Workload(Box<Workload>),
    /// A custom resource, and the workloads in it.
    Custom(Key, Vec<Workload>),
    Pod(Box<ReadPod>),
    Event(String, Box<Event>),
    Service(Service),
    /// The edit that one of probescope's own Events tells of.
    Edit(Box<ChangeRecord>),
    /// A routine event, which the index does not keep.
    Routine,
    Unreadable {
        resource: Resource,
        namespace: String,
        name: String,
    },
}

impl Resource {
    pub const POD: Resource = Resource::Workload(Kind::Pod);

    pub fn all() -> impl Iterator<Item = Resource> {
        Kind::stored().map(Resource::Workload).chain([Resource::Event, Resource::Service])
    }

    pub fn custom(self) -> Option<&'static CustomFacts> {
        match self {
            Resource::Workload(kind) => kind.facts().custom,
            _ => None,
        }
    }

    /// Returns the resource's API version and plural name.
    pub fn api(self) -> (String, &'static str) {
        match self {
            Resource::Workload(kind) => (kind.api_version(), kind.facts().plural),
            Resource::Event => ("v1".to_owned(), "events"),
            Resource::Service => ("v1".to_owned(), "services"),
        }
    }

    /// Returns the resource of an object in a file. The retired group `extensions` is accepted, because its Deployments
    /// keep their probes in the same place.
    pub fn of_object(api_version: &str, kind: &str) -> Option<Resource> {
        match (api_version, kind) {
            ("v1" | "events.k8s.io/v1", "Event") => Some(Resource::Event),
            ("v1", "Service") => Some(Resource::Service),
            ("extensions/v1beta1", _) => Kind::of_object("apps/v1", kind).map(Resource::Workload),
            _ => Kind::of_object(api_version, kind).map(Resource::Workload),
        }
    }

    /// Returns the name that metric labels use for the resource.
    pub(crate) fn slug(self) -> &'static str {
        match self {
            Resource::Workload(kind) => kind.slug(),
            Resource::Event => "event",
            Resource::Service => "service",
        }
    }

    /// Returns the `kind` as a manifest spells it.
    pub(crate) fn kind_name(self) -> &'static str {
        match self {
            Resource::Workload(kind) => kind.name(),
            Resource::Event => "Event",
            Resource::Service => "Service",
        }
    }

    pub fn label(self) -> String {
        match self {
            Resource::POD | Resource::Event => self.api().1.to_owned(),
            Resource::Service => "Services".to_owned(),
            Resource::Workload(kind) => format!("{}s", kind.title()),
        }
    }

    /// Describes what the pages cannot show without this resource.
    pub(crate) fn loss(self) -> &'static str {
        match self {
            Resource::POD => "health and probe states are unknown",
            Resource::Event => "probe messages and liveness failures are not shown",
            Resource::Service => "the rules about traffic are not checked",
            Resource::Workload(kind) if kind.is_custom() => "only the built-in workloads made from them are shown",
            Resource::Workload(_) => "they are not shown",
        }
    }
}

impl SlimObject {
    pub fn read(resource: Resource, json: &str) -> SlimObject {
        let read = match resource {
            Resource::POD => parse::pod(json).map(|pod| SlimObject::Pod(Box::new(pod))),
            Resource::Workload(kind) if kind.is_custom() => parse::identity(json).and_then(|identity| {
                let key = Key { namespace: identity.namespace.into_owned(), kind, name: identity.name.into_owned() };
                let writers = parse::writers(json);
                let with_writers = |row| Workload { writers: writers.clone(), ..row };
                Ok(SlimObject::Custom(key, parse::workloads(kind, json)?.into_iter().map(with_writers).collect()))
            }),
            Resource::Workload(kind) => parse::workload(kind, json).map(|mut workload| {
                // Most objects are old ReplicaSets and Jobs, whose writer is only their controller.
                if workload.owner.is_none() || ![Kind::ReplicaSet, Kind::Job].contains(&kind) {
                    workload.writers = parse::writers(json);
                }
                SlimObject::Workload(Box::new(workload))
            }),
            Resource::Service => parse::service(json).map(SlimObject::Service),
            Resource::Event => parse::event(json).map(|event| match event {
                Some((namespace, event)) => SlimObject::Event(namespace, Box::new(event)),
                None => parse::change_record(json).map_or(SlimObject::Routine, |edit| SlimObject::Edit(Box::new(edit))),
            }),
        };
        read.unwrap_or_else(|error| {
            let identity = parse::identity(json).unwrap_or_default();
            let namespace = identity.namespace.into_owned();
            let name = identity.name.into_owned();
            tracing::warn!(resource = resource.label(), namespace, name, %error, "an object could not be read");
            SlimObject::Unreadable { resource, namespace, name }
        })
    }
}
