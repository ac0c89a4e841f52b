//! A workload whose settings are stored in a custom resource, and the built-in workloads that are made of it.

use std::sync::Arc;

use crate::model::limits::{Bar, Limits, Why};
use crate::model::schema::Schema;
use crate::model::workload::Strategy;
use crate::{Field, Key, Kind, Workload};

/// Where a workload of a custom kind is stored, and what its owner makes of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// The name of the custom resource. A workload that is one entry of it has another.
    pub object: String,
    /// A JSON pointer to the entry of a list that this workload is, and that entry's `name`.
    pub entry: Option<(String, String)>,
    pub layout: Layout,
    /// The object that holds the template, if it is not the custom resource.
    pub reference: Option<Reference>,
    /// What the owner refuses or ignores, whatever its schema says.
    pub limits: Limits,
    /// `None` until it has been read from the cluster.
    pub schema: Option<Arc<Schema>>,
    /// A name that must change whenever the template does.
    pub rename: Option<Rename>,
    /// To be said of every edit.
    pub cautions: Vec<String>,
    /// The owner passes its strategy and its count of pods on to its children, which tell them best.
    pub follows_children: bool,
}

/// The text of each is a JSON pointer.
#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// To the object that holds `template`, as a Deployment's `spec` does.
    Template(String),
    /// To one container's settings, with the pod's beside them.
    LoneContainer(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// `None` for a kind that probescope does not list.
    pub kind: Option<Kind>,
    pub kind_name: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rename {
    pub pointer: &'static str,
    pub from: String,
    pub to: String,
}

impl Origin {
    pub(crate) fn new(object: &str, layout: Layout) -> Origin {
        Origin {
            object: object.to_owned(),
            entry: None,
            layout,
            reference: None,
            limits: Limits::default(),
            schema: None,
            rename: None,
            cautions: Vec::new(),
            follows_children: false,
        }
    }
}

impl Workload {
    /// The object that an edit patches.
    pub fn source(&self) -> Key {
        let (kind, name) = match (self.reference(), &self.origin) {
            (Some(key), _) => return key,
            (None, Some(origin)) => (self.key.kind, &origin.object),
            (None, None) => (self.key.kind, &self.key.name),
        };
        Key { namespace: self.key.namespace.clone(), kind, name: name.clone() }
    }

    /// The other object that holds its template, if it is of a kind that can be read.
    pub fn reference(&self) -> Option<Key> {
        let Reference { kind, name, .. } = self.origin.as_ref()?.reference.as_ref()?;
        Some(Key { namespace: self.key.namespace.clone(), kind: (*kind)?, name: name.clone() })
    }

    /// The workload of a custom kind that this one claims to be made from. It may not exist.
    pub fn parent(&self) -> Option<Key> {
        Kind::custom().find_map(|kind| {
            let custom = kind.facts().custom.filter(|custom| custom.children.contains(&self.key.kind))?;
            Some(Key { namespace: self.key.namespace.clone(), kind, name: (custom.parent)(self)? })
        })
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn is_owned_by(&self, kind: Kind) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.kind == Some(kind))
    }

    pub fn with_schema(mut self, schema: Option<Arc<Schema>>) -> Workload {
        if let Some(origin) = &mut self.origin {
            origin.schema = schema;
        }
        self
    }

    /// Takes the template, and all that guards an edit of it, from the object that [`Workload::reference`] names.
    pub fn with_template_of(&self, holder: &Workload) -> Workload {
        let mut origin = self.origin.clone();
        if let Some(origin) = &mut origin {
            origin.limits.bars.retain(|bar| bar.field == Field::ProgressDeadline);
        }
        Workload {
            origin,
            uid: holder.uid.clone(),
            generation: holder.generation,
            owner: holder.owner.clone(),
            managed_by: holder.managed_by.or(self.managed_by),
            template: holder.template.clone(),
            template_hash: holder.template_hash,
            labels: holder.labels.clone(),
            waivers: self.waivers.iter().chain(&holder.waivers).cloned().collect(),
            ..self.clone()
        }
    }

    /// Adds what only the objects made from it can tell. The order of `children` does not matter.
    pub fn with_children(mut self, children: &[&Workload]) -> Workload {
        let newest = children.iter().max_by_key(|child| (child.wanted > 0, child.created, &child.key));
        let (Some(newest), Some(origin)) = (newest, &self.origin) else { return self };
        if origin.follows_children {
            self.wanted = children.iter().fold(0, |sum, child| sum.saturating_add(child.wanted));
            self.status.ready = children.iter().fold(0, |sum, child| sum.saturating_add(child.status.ready));
            self.status.current &= newest.status.current;
            self.status.deadline_exceeded = newest.status.deadline_exceeded;
            if self.strategy != Strategy::NewRevision {
                self.strategy = newest.strategy;
            }
        }
        self.status.create_failure = newest.status.create_failure.clone();
        if self.labels.is_empty() {
            self.labels = newest.labels.clone();
        }
        if self.template.containers.is_empty() {
            self.template = newest.template.clone();
        } else if self.template.containers.iter().any(|container| container.has_unknown_ports) {
            for container in &mut Arc::make_mut(&mut self.template).containers {
                let Some(made) = newest.template.container(&container.name) else { continue };
                (container.ports, container.has_unknown_ports) = (made.ports.clone(), false);
                for (field, injected) in &mut container.injected {
                    // While a setting of the user's own is in the child, the port of the injected one is unknown.
                    let is_injected = |made: &&crate::Setting| made.probe().is_like(injected.probe());
                    *injected = made.setting(*field).filter(is_injected).unwrap_or(injected).clone();
                }
            }
        }
        self
    }

    /// Why `field` cannot be set at all, if it cannot.
    pub fn cannot_hold(&self, container: Option<&str>, field: Field) -> Option<String> {
        self.key.kind.cannot_hold(field).or_else(|| self.limits().reason(container, field, None).map(str::to_owned))
    }

    /// All that it may not hold.
    pub fn limits(&self) -> Limits {
        let mut limits = self.origin.as_ref().map(|origin| origin.limits.clone()).unwrap_or_default();
        if let Some(origin) = self.origin.as_ref().filter(|origin| origin.reference.is_none()) {
            limits.bars.extend(Schema::bars(self.key.kind, origin.schema.as_deref()));
        }
        for container in &self.template.containers {
            limits.bars.extend(container.relays.iter().map(|(field, relay)| {
                let reason = format!(
                    "{} has rewritten this in the stored template. Change the manifest that it was injected into.",
                    relay.name()
                );
                Bar { container: Some(container.name.clone()), ..Bar::new(*field, Why::Elsewhere, reason) }
            }));
        }
        limits
    }
}
