//! The service as one signed-in person has it: reads limited by access reviews, and all else done in their name.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use health::Key;
use parking_lot::Mutex;

use super::rights::Rights;
use super::{Service, ServiceError};
use crate::cluster::{Permission, Person};
use crate::identity::{Caller, Identity};
use crate::index::{EVIDENCE, Resource, Resources, Visibility};

/// By then every answer about a person has expired.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(30);
const MAX_USERS: usize = 5_000;

/// What the installer has said of groups.
#[derive(Clone, Debug, Default)]
pub struct GroupPolicy {
    pub read_only: Vec<String>,
    /// If there are any, the only ones that are impersonated.
    pub impersonated: Vec<String>,
}

#[derive(Default)]
pub struct Users {
    policy: GroupPolicy,
    rights: Mutex<HashMap<Arc<Identity>, Seen>>,
}

struct Seen {
    at: Instant,
    rights: Arc<Rights>,
}

/// What a request is about, and so which questions are worth asking.
#[derive(Clone, Debug)]
pub enum Focus {
    Status,
    Fleet,
    Workload(Key),
}

impl Service {
    pub fn with_groups(self, policy: GroupPolicy) -> Self {
        Self { users: Arc::new(Users { policy, ..Users::default() }), ..self }
    }

    /// It holds the rights of this moment, so it serves one request, or one redraw of a live page.
    pub async fn for_caller(self: &Arc<Self>, caller: &Caller, focus: &Focus) -> Arc<Service> {
        let Caller::Person { identity, .. } = caller else { return self.clone() };
        let is_auditor = identity.groups().iter().any(|group| self.users.policy.read_only.contains(group));
        let mut service = Service { read_only: self.read_only || is_auditor, ..Service::clone(self) };
        if let Some(rights) = self.rights_of(identity) {
            (service.cluster, service.rights) = (rights.cluster(), rights);
            service.visibility = Some(Arc::new(service.survey(focus).await));
        }
        Arc::new(service)
    }

    /// The same answer whether or not the workload exists.
    pub fn check_may_see(&self, key: &Key) -> Result<(), ServiceError> {
        match self.limited_visibility().filter(|visibility| !visibility.shows(key, &self.source(key))) {
            None => Ok(()),
            Some(Visibility { failure: Some(why), .. }) => {
                Err(ServiceError::Unavailable(format!("Your rights could not be checked: {why}")))
            }
            Some(_) => {
                let (kind, Key { namespace, name, .. }) = (key.kind.title(), key);
                Err(ServiceError::Forbidden(format!("You may not read the {kind} {namespace}/{name}.")))
            }
        }
    }

    /// For what is drawn from pods but not kept in the index.
    pub fn may_list(&self, resource: Resource, namespace: &str) -> bool {
        self.limited_visibility().is_none_or(|visibility| visibility.within(namespace).has(resource))
    }

    /// `None` where there is no RBAC to ask: in the demo, and for files.
    fn rights_of(&self, identity: &Arc<Identity>) -> Option<Arc<Rights>> {
        let mut known = self.users.rights.lock();
        if let Some(seen) = known.get_mut(identity) {
            seen.at = Instant::now();
            return Some(seen.rights.clone());
        }
        let allowed = &self.users.policy.impersonated;
        let acting_groups = identity.groups().iter().filter(|group| allowed.is_empty() || allowed.contains(group));
        let person = Person { identity: identity.clone(), acting_groups: acting_groups.cloned().collect() };
        let rights = Rights::new(self.cluster.for_person(person)?);
        known.retain(|_, seen| seen.at.elapsed() < FORGOTTEN_AFTER);
        if known.len() < MAX_USERS {
            known.insert(identity.clone(), Seen { at: Instant::now(), rights: rights.clone() });
        }
        Some(rights)
    }

    /// Asks from the broadest question down, so that rights in all namespaces cost the same however many there are.
    async fn survey(&self, focus: &Focus) -> Visibility {
        let mut visibility = Visibility::default();
        let held = self.store.read(|index| index.watches.open_resources());
        let granted = self.ask_to_list(&mut visibility, held.iter().map(|resource| ("", resource))).await;
        visibility.everywhere = granted.into_iter().map(|(_, resource)| resource).collect();
        visibility.is_whole = visibility.everywhere == held && held != Resources::default();
        let places = match focus {
            _ if visibility.is_whole => return visibility,
            Focus::Status => return visibility,
            Focus::Fleet => self.store.read(|index| index.kinds_in_use()),
            Focus::Workload(key) => {
                let kinds = [key.kind, self.source(key).kind].map(Resource::Workload);
                BTreeMap::from([(key.namespace.clone(), Resources::from_iter(kinds))])
            }
        };
        let kinds = places.iter().flat_map(|(name, kinds)| kinds.iter().map(move |kind| (name.as_str(), kind)));
        self.widen(&mut visibility, kinds.collect()).await;
        if let Focus::Workload(key) = focus {
            self.ask_by_name(&mut visibility, key).await;
        }
        let seen: Vec<String> = visibility.namespaces.keys().cloned().collect();
        let evidence = seen.iter().flat_map(|name| EVIDENCE.map(|resource| (name.as_str(), resource)));
        self.widen(&mut visibility, evidence.collect()).await;
        visibility
    }

    async fn widen(&self, visibility: &mut Visibility, wanted: Vec<(&str, Resource)>) {
        let (settled, open): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|(_, it)| visibility.everywhere.has(*it));
        for (namespace, resource) in settled.into_iter().chain(self.ask_to_list(visibility, open.into_iter()).await) {
            let own = visibility.namespaces.entry(namespace.to_owned()).or_default();
            *own = own.with(resource);
        }
    }

    async fn ask_by_name(&self, visibility: &mut Visibility, key: &Key) {
        let source = self.source(key);
        if !visibility.shows(key, &source) && self.ask(visibility, vec![Permission::get(&source)]).await == [true] {
            visibility.namespaces.entry(key.namespace.clone()).or_default();
            visibility.named = Some(source);
        }
    }

    async fn ask_to_list<'a>(
        &self,
        visibility: &mut Visibility,
        wanted: impl Iterator<Item = (&'a str, Resource)>,
    ) -> Vec<(&'a str, Resource)> {
        let wanted: Vec<_> = wanted.collect();
        let questions = wanted.iter().map(|(namespace, resource)| Permission::list(*resource, namespace)).collect();
        let answers = self.ask(visibility, questions).await;
        wanted.into_iter().zip(answers).filter_map(|(pair, allowed)| allowed.then_some(pair)).collect()
    }

    /// A review that fails denies. After one has, no more are waited for.
    async fn ask(&self, visibility: &mut Visibility, questions: Vec<Permission>) -> Vec<bool> {
        let reachable = visibility.failure.is_none() && self.is_reachable();
        let answers = self.rights.recent(questions, reachable).await;
        let failure = answers.iter().find_map(|answer| answer.as_ref().err());
        visibility.failure = visibility.failure.take().or(failure.map(|error| format!("{error}.")));
        answers.into_iter().map(|answer| answer == Ok(true)).collect()
    }
}
