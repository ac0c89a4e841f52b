//! Describes a workload whose settings are stored in a custom resource, and the built-in workloads created from it.

use std::sync::Arc;

use crate::model::limits::{Bar, Limits, Why};
use crate::model::schema::Schema;
use crate::model::workload::Strategy;
use crate::{Container, Field, Key, Kind, Seconds, Setting, Workload};

/// The place where a workload of a custom kind is stored, and how its owner treats it.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// The name of the custom resource. A workload that is one entry of the resource has a different name.
    pub(crate) object: String,
    /// The JSON pointer and the `name` of the list entry, if the workload is one entry of a list.
    pub entry: Option<(String, String)>,
    pub(crate) layout: Layout,
    /// The object that holds the template, if it is not the custom resource.
    pub(crate) reference: Option<Reference>,
    /// The settings that the owner rejects or ignores, whatever its schema says.
    pub(crate) limits: Limits,
    /// The schema of the CRD. This is `None` until it has been read from the cluster.
    pub schema: Option<Arc<Schema>>,
    /// A name that must change whenever the template does.
    pub rename: Option<Rename>,
    /// The warnings that are shown for every edit.
    pub(crate) cautions: Vec<String>,
    /// Whether the owner passes its strategy and pod count on to its children, so that they are best read from there.
    pub(crate) follows_children: bool,
    /// The reason why the rollout waits for a person, as a sentence.
    pub(crate) hold: Option<String>,
    /// The revisions that get traffic. The list is empty if the owner does not say.
    pub(crate) routed: Vec<String>,
    /// The seconds after which the owner removes the pods of a revision that has not become ready.
    pub(crate) gives_up_after: Option<Seconds>,
}

/// The layout of the settings in the custom resource. Each variant holds a JSON pointer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Layout {
    /// Points to the object that holds `template`, as a Deployment's `spec` does.
    Template(String),
    /// Points to an object that holds the settings of one container together with those of the pod.
    LoneContainer(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reference {
    /// The kind of the referenced object, or `None` for a kind that probescope does not list.
    pub(crate) kind: Option<Kind>,
    pub(crate) kind_name: String,
    pub(crate) name: String,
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
            hold: None,
            routed: Vec::new(),
            gives_up_after: None,
        }
    }
}

impl Workload {
    /// Returns the key of the object that an edit patches.
    pub fn source(&self) -> Key {
        let (kind, name) = match (self.reference(), &self.origin) {
            (Some(key), _) => return key,
            (None, Some(origin)) => (self.key.kind, &origin.object),
            (None, None) => (self.key.kind, &self.key.name),
        };
        Key { namespace: self.key.namespace.clone(), kind, name: name.clone() }
    }

    /// Returns the other object that holds the workload's template, if it is of a kind that can be read.
    pub fn reference(&self) -> Option<Key> {
        let Reference { kind, name, .. } = self.origin.as_ref()?.reference.as_ref()?;
        Some(Key { namespace: self.key.namespace.clone(), kind: (*kind)?, name: name.clone() })
    }

    /// Returns the workload of a custom kind that this one claims to be created from. That workload may not exist.
    pub fn parent(&self) -> Option<Key> {
        Kind::custom().find_map(|kind| {
            let custom = kind.facts().custom.filter(|custom| custom.children.contains(&self.key.kind))?;
            Some(Key { namespace: self.key.namespace.clone(), kind, name: (custom.parent)(self)? })
        })
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key)
    }

    pub(crate) fn is_owned_by(&self, kind: Kind) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.kind == Some(kind))
    }

    /// Returns the name of the workload's controller, if that is of `kind`.
    pub(crate) fn owner_name(&self, kind: Kind) -> Option<String> {
        self.owner.as_ref().filter(|_| self.is_owned_by(kind)).map(|owner| owner.name.clone())
    }

    pub fn with_schema(mut self, schema: Option<Arc<Schema>>) -> Workload {
        if let Some(origin) = &mut self.origin {
            origin.schema = schema;
        }
        self
    }

    /// Takes the template, and the fields that guard an edit, from the object that [`Workload::reference`] names.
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
            unmarked_owner: holder.unmarked_owner.clone(),
            managed_by: holder.managed_by.or(self.managed_by),
            writers: holder.writers.clone(),
            template: holder.template.clone(),
            template_hash: holder.template_hash,
            labels: holder.labels.clone(),
            waivers: self.waivers.iter().chain(&holder.waivers).cloned().collect(),
            ..self.clone()
        }
    }

    /// Returns the revision of this custom workload that `child` runs, if its kind labels revisions.
    pub(crate) fn revision_of<'a>(&self, child: &'a Workload) -> Option<&'a str> {
        child.label(self.key.kind.facts().custom?.revision_label?)
    }

    /// Returns whether `child` runs an older revision that gets no traffic. Its pods can stay for minutes.
    fn has_retired(&self, child: &Workload) -> bool {
        let routed = self.origin.as_ref().map(|origin| origin.routed.as_slice()).unwrap_or_default();
        let is_in_use = |own: &str| routed.iter().chain(&self.status.revision).any(|name| name == own);
        !routed.is_empty() && self.revision_of(child).is_some_and(|own| !is_in_use(own))
    }

    /// Returns whether the owner says that only its current revision gets traffic.
    pub(crate) fn routes_only_to_current(&self) -> bool {
        let routed = self.origin.as_ref().map(|origin| origin.routed.as_slice()).unwrap_or_default();
        !routed.is_empty() && routed.iter().all(|name| Some(name) == self.status.revision.as_ref())
    }

    /// Adds the facts that only the workload's children show. The order of `children` does not matter.
    pub fn with_children(mut self, children: &[&Workload]) -> Workload {
        let is_current =
            |child: &Workload| self.revision_of(child).is_some_and(|own| Some(own) == self.status.revision.as_deref());
        let newest =
            children.iter().max_by_key(|child| (is_current(child), child.wanted > 0, child.created, &child.key));
        let (Some(newest), Some(origin)) = (newest, &self.origin) else { return self };
        if origin.follows_children {
            let in_use = children.iter().filter(|child| !self.has_retired(child));
            self.wanted = in_use.fold(0, |sum, child| sum.saturating_add(child.wanted));
            self.status.ready = children.iter().fold(0, |sum, child| sum.saturating_add(child.status.ready));
            self.status.current &= newest.status.current;
            self.status.deadline_exceeded = newest.status.deadline_exceeded;
            if self.strategy != Strategy::NewRevision {
                self.strategy = newest.strategy;
            }
        }
        if let Some(origin) = self.origin.as_mut().filter(|_| self.strategy == Strategy::NewRevision) {
            origin.gives_up_after = newest.progress_deadline.as_ref().and_then(Setting::seconds);
        }
        self.status.create_failure = newest.status.create_failure.clone();
        if self.labels.is_empty() {
            self.labels = newest.labels.clone();
        }
        // With multi-container probing, a newer Knative keeps a liveness probe's port number.
        let port_is_kept = |container: &Container| {
            let port = |of: &Container| of.setting(Field::LivenessProbe)?.handler().port().cloned();
            container.liveness_as_run.is_some()
                && newest.template.container(&container.name).is_some_and(|made| port(made) == port(container))
        };
        if self.template.containers.iter().any(port_is_kept) {
            Arc::make_mut(&mut self.template)
                .containers
                .iter_mut()
                .for_each(|container| container.liveness_as_run = None);
        }
        if self.template.containers.is_empty() {
            self.template = newest.template.clone();
        } else if self.template.containers.iter().any(|container| container.has_unknown_ports) {
            for container in &mut Arc::make_mut(&mut self.template).containers {
                let Some(made) = newest.template.container(&container.name) else { continue };
                (container.ports, container.has_unknown_ports) = (made.ports.clone(), false);
                container.non_tcp_ports.clone_from(&made.non_tcp_ports);
                for (field, injected) in &mut container.injected {
                    // While the child has the user's own setting, the port of the injected setting is unknown.
                    let is_injected = |made: &&Setting| made.probe().is_like(injected.probe());
                    *injected = made.setting(*field).filter(is_injected).unwrap_or(injected).clone();
                }
            }
        }
        self
    }

    /// Returns the reason why `field` cannot be set at all, or `None` if it can.
    pub fn cannot_hold(&self, container: Option<&str>, field: Field) -> Option<String> {
        self.key.kind.cannot_hold(field).or_else(|| self.limits().reason(container, field, None).map(str::to_owned))
    }

    /// Returns all the limits on what the workload can store.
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
