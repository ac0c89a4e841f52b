//! A team's policy: what it requires, how severe it finds each rule, and what it waives.
//!
//! A snapshot stores these types, so their keys must keep their meaning.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Finding, Severity};
use crate::model::waiver::Waiver;
use crate::{Field, Key, Kind, Time};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Policy {
    /// The probes and hooks that every serving container must have.
    pub required: BTreeSet<Field>,
    /// The severities that take the place of the rules' own, by the name of the rule.
    pub severities: BTreeMap<String, Severity>,
    /// The exceptions for some namespaces. If several match, a later one wins.
    pub namespaces: Vec<NamespacePolicy>,
    pub waivers: Vec<PolicyWaiver>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct NamespacePolicy {
    pub name: NamePattern,
    /// This takes the place of the policy's own list.
    pub required: Option<BTreeSet<Field>>,
    pub severities: BTreeMap<String, Severity>,
}

/// A waiver for workloads that the team cannot annotate. A part that is `None` matches all.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct PolicyWaiver {
    #[serde(flatten)]
    pub waiver: Waiver,
    pub namespace: Option<NamePattern>,
    pub kind: Option<Kind>,
    pub name: NamePattern,
    pub container: Option<NamePattern>,
    /// The last moment at which the waiver holds.
    pub until: Option<Time>,
}

/// A name in which `*`, `?` and `[…]` work as they do in a shell.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(into = "String", try_from = "String")]
pub struct NamePattern(glob::Pattern);

/// What a policy says of one workload. It names no other, so it can go to a caller who sees only that one.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct WorkloadPolicy {
    pub required: BTreeSet<Field>,
    pub(super) severities: BTreeMap<String, Severity>,
    /// Each waiver, with the one container that it is for.
    pub(super) waivers: Vec<(Option<String>, Waiver)>,
}

impl Policy {
    pub(crate) const NONE: &'static Policy =
        &Policy { required: BTreeSet::new(), severities: BTreeMap::new(), namespaces: Vec::new(), waivers: Vec::new() };

    pub fn requiring(fields: impl IntoIterator<Item = Field>) -> Policy {
        Policy { required: fields.into_iter().collect(), ..Policy::default() }
    }

    /// Adds another policy. What either one requires is required, and the severities of `more` win.
    pub fn add(&mut self, more: &Policy) {
        let mut added = more.namespaces.clone();
        for (namespaces, others) in [(&mut self.namespaces, &more.required), (&mut added, &self.required)] {
            namespaces.iter_mut().flat_map(|namespace| &mut namespace.required).for_each(|own| own.extend(others));
        }
        self.namespaces.extend(added);
        self.required.extend(&more.required);
        self.severities.extend(more.severities.clone());
        self.waivers.extend(more.waivers.iter().cloned());
    }

    /// Removes the waivers that have ended. Returns whether there were any.
    pub fn expire(&mut self, now: Time) -> bool {
        let before = self.waivers.len();
        self.waivers.retain(|waiver| !waiver.has_ended(now));
        self.waivers.len() < before
    }

    /// Returns the parts that are about one of `keys`.
    pub fn about(&self, keys: &BTreeSet<Key>) -> Policy {
        let mut policy = self.clone();
        policy.namespaces.retain(|namespace| keys.iter().any(|key| namespace.name.matches(&key.namespace)));
        policy.waivers.retain(|waiver| keys.iter().any(|key| waiver.names(key)));
        policy
    }

    pub fn for_workload(&self, workload: &crate::Workload) -> WorkloadPolicy {
        let key = &workload.key;
        let mut required = &self.required;
        let mut severities = self.severities.clone();
        for namespace in self.namespaces.iter().filter(|namespace| namespace.name.matches(&key.namespace)) {
            required = namespace.required.as_ref().unwrap_or(required);
            severities.extend(namespace.severities.clone());
        }
        let mut waivers = Vec::new();
        for listed in self.waivers.iter().filter(|listed| listed.names(key)) {
            let containers = workload.template.containers.iter().map(|container| &container.name);
            let named =
                |pattern: &NamePattern| containers.filter(|name| pattern.matches(name)).cloned().map(Some).collect();
            let containers: Vec<Option<String>> = listed.container.as_ref().map_or(vec![None], named);
            waivers.extend(containers.into_iter().map(|container| (container, listed.waiver.clone())));
        }
        WorkloadPolicy { required: required.clone(), severities, waivers }
    }
}

impl PolicyWaiver {
    fn names(&self, key: &Key) -> bool {
        self.name.matches(&key.name)
            && self.kind.is_none_or(|kind| kind == key.kind)
            && self.namespace.as_ref().is_none_or(|namespace| namespace.matches(&key.namespace))
    }

    pub fn covers(&self, key: &Key, finding: &Finding) -> bool {
        let is_container = |pattern: &NamePattern| finding.container.as_ref().is_some_and(|name| pattern.matches(name));
        self.waiver.rule == finding.rule && self.names(key) && self.container.as_ref().is_none_or(is_container)
    }

    pub fn has_ended(&self, now: Time) -> bool {
        self.until.is_some_and(|until| until < now)
    }
}

impl WorkloadPolicy {
    pub(super) fn waiver_of(&self, finding: &Finding) -> Option<&Waiver> {
        let mut of_rule = self.waivers.iter().filter(|(_, waiver)| waiver.rule == finding.rule);
        of_rule.find(|(container, _)| container.is_none() || *container == finding.container).map(|(_, waiver)| waiver)
    }
}

impl NamePattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

impl TryFrom<String> for NamePattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        glob::Pattern::new(&text).map(NamePattern).map_err(|error| error.msg)
    }
}

impl From<NamePattern> for String {
    fn from(pattern: NamePattern) -> String {
        pattern.0.as_str().to_owned()
    }
}
