//! Looks up the address in a program's error among the Services and pods, and follows the failures from there.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use health::clues::Address;
use health::record::directory::{Dependent, Directory, Hop, Host, Provider, Target, nearest_service};
use health::{Health, Key, Pod, Service, Workload};

use super::{Index, Namespace, Resource, Row, Viewer};

pub(crate) const MAX_HOPS: usize = 6;
/// A page lists no more workloads than this as failing because of one.
const MAX_DEPENDENTS: usize = 100;
/// No more Services than this are compared with a name that is missing.
const MAX_COMPARED: usize = 5_000;

pub(crate) struct IndexDirectory<'a> {
    index: &'a Index,
    viewer: Viewer,
}

impl Index {
    pub(crate) fn directory(&self, viewer: Viewer) -> IndexDirectory<'_> {
        IndexDirectory { index: self, viewer }
    }
}

impl fmt::Debug for IndexDirectory<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("IndexDirectory")
    }
}

impl Directory for IndexDirectory<'_> {
    fn follow(&self, from: &Key, address: &Address) -> Vec<Hop> {
        let mut hops = Vec::from_iter(self.hop(from, address));
        let mut passed = vec![from.clone()];
        while let Some(key) = hops.last().and_then(Hop::needed_workload).cloned() {
            let blocked = self
                .index
                .explanations
                .get(&key)
                .filter(|it| it.is_blocked && self.viewer.may_read_logs(&key.namespace));
            let next = blocked.filter(|_| !passed.contains(&key) && hops.len() < MAX_HOPS);
            let Some(next) = next.and_then(|it| self.hop(&key, it.address.as_ref()?)) else { break };
            hops.push(next);
            passed.push(key);
        }
        hops
    }

    fn others_timing_out(&self, own: &Key, node: &str) -> usize {
        self.index.explanations.timing_out_on(node).filter(|key| *key != own && self.sees(key)).count()
    }

    fn dependents(&self, key: &Key) -> Vec<Dependent> {
        let mut found: Vec<Dependent> = Vec::new();
        let mut through = key.clone();
        for next in 0.. {
            let is_shown = |its: &&Key| *its != key && self.sees(its) && self.viewer.may_read_logs(&its.namespace);
            for dependent in
                self.index.explanations.blocked_by(&through).filter(is_shown).take(MAX_DEPENDENTS - found.len())
            {
                let health = self.index.rows.get(dependent).map_or(Health::Unknown, |row| row.summary.health);
                found.push(Dependent {
                    key: dependent.clone(),
                    health,
                    through: (next > 0).then(|| through.name.clone()),
                });
            }
            let Some(nearer) = found.get(next) else { break };
            through = nearer.key.clone();
        }
        found
    }
}

impl<'a> IndexDirectory<'a> {
    /// Returns the namespaces that a page about `key` may tell of, besides its own.
    pub(crate) fn related_namespaces(&self, key: &Key) -> BTreeSet<String> {
        let address = self.index.explanations.get(key).and_then(|explanation| explanation.address.as_ref());
        let hops = address.into_iter().flat_map(|address| self.follow(key, address)).map(|hop| hop.namespace);
        hops.chain(self.dependents(key).into_iter().map(|dependent| dependent.key.namespace)).collect()
    }

    /// Returns the namespace in which the trail from `key` goes on, if its Services are not watched.
    pub(crate) fn unwatched_namespace(&self, key: &Key) -> Option<String> {
        let address_of = |key: &Key| self.index.explanations.get(key)?.address.as_ref();
        let hops = self.follow(key, address_of(key)?);
        let last = hops.last().map_or(Some(key), Hop::needed_workload)?;
        let host = address_of(last)?.host.as_ref()?.to_ascii_lowercase();
        let namespace = Host::read(&host, &last.namespace).likely_namespace()?;
        (!self.index.watches.covers(Resource::Service, namespace)).then(|| namespace.to_owned())
    }

    /// Returns `None` if the address is outside the cluster, or if the caller may not see all that is there.
    pub(super) fn hop(&self, from: &Key, address: &Address) -> Option<Hop> {
        let host = address.host.as_ref()?.to_ascii_lowercase();
        let has =
            |namespace: &str, name: &str| self.space(namespace).is_some_and(|space| space.service(name).is_some());
        let (namespace, name, pod) = match Host::read(&host, &from.namespace) {
            Host::Ip(ip) => return self.at_ip(from, ip, address.port),
            Host::Service { namespace, name, pod } => (namespace, name, pod),
            Host::TwoLabels(pod, name) if has(&from.namespace, name) && !has(name, pod) => {
                (&*from.namespace, name, Some(pod))
            }
            Host::TwoLabels(name, namespace) if self.space(namespace).is_some() => (namespace, name, None),
            Host::ThreeLabels(pod, name, namespace) if has(namespace, name) => (namespace, name, Some(pod)),
            Host::TwoLabels(..) | Host::ThreeLabels(..) | Host::Loopback | Host::Outside => return None,
        };
        if !self.knows(Resource::Service, namespace) {
            return None;
        }
        let Some((space, service)) = self.space(namespace).and_then(|space| Some((space, space.service(name)?))) else {
            let target = Target::Absent { nearest: self.nearest(namespace, name) };
            return Some(Hop { namespace: namespace.to_owned(), name: name.to_owned(), target, provider: None });
        };
        match pod.and_then(|pod| space.with_row(space.pod(pod)?.0)) {
            Some((pod, row)) => self.of_pod(pod, row),
            None => self.of_service(space, service, address.port),
        }
    }

    fn at_ip(&self, from: &Key, ip: IpAddr, port: Option<u16>) -> Option<Hop> {
        // Most programs call their own namespace, so that is searched first.
        let spaces = || self.space(&from.namespace).into_iter().chain(self.spaces());
        let service = spaces().find_map(|space| Some((space, space.services().find(|it| it.has_address(ip))?)));
        match service {
            Some((space, service)) => self.of_service(space, service, port),
            None => spaces().find_map(|space| space.pod_at(ip)).and_then(|(pod, row)| self.of_pod(pod, row)),
        }
    }

    fn of_pod(&self, pod: &Pod, row: &Workload) -> Option<Hop> {
        let (target, provider) = (Target::Pod { is_ready: pod.ready }, Some(self.provider(row)?));
        Some(Hop { namespace: row.key.namespace.clone(), name: pod.name.clone(), target, provider })
    }

    fn of_service(&self, space: &Namespace, service: &Service, port: Option<u16>) -> Option<Hop> {
        let providers: Option<Vec<Provider>> =
            space.providers(service).into_iter().map(|row| self.provider(row)).collect();
        let provider = together(providers?);
        let ports: Vec<u16> = service.port_numbers().collect();
        // A headless Service gives the addresses of its pods, on which any port may be open.
        let lacks = |asked: &u16| {
            !service.is_headless() && !service.is_external_name() && !ports.is_empty() && !ports.contains(asked)
        };
        let is_empty = || {
            self.viewer.visibility.is_none()
                && self.knows(Resource::POD, &service.namespace)
                && space.selects_nothing(service)
        };
        let target = match port.filter(lacks) {
            Some(asked) => Target::OtherPorts { asked, ports },
            None if provider.is_some() || is_empty() => Target::Service { is_headless: service.is_headless() },
            None => Target::Opaque,
        };
        Some(Hop { namespace: service.namespace.clone(), name: service.name.clone(), target, provider })
    }

    fn provider(&self, workload: &Workload) -> Option<Provider> {
        let key = &workload.key;
        let Row { summary: row, serving_since, .. } =
            self.index.rows.get(key).filter(|_| self.viewer.sees_all_of(workload))?;
        // A title from a clue can name a third workload, so it is used only if the caller may follow it there.
        let explained = self.index.explanations.get(key).filter(|it| {
            let may_follow = self.viewer.visibility.is_none() || it.address.is_none();
            may_follow && self.viewer.may_read_logs(&key.namespace)
        });
        let title =
            explained.and_then(|it| it.headline.as_ref()).map(|headline| &*headline.title).or(row.title.as_deref());
        let problem = title.or(row.problem.as_deref()).filter(|_| row.health.is_problem()).map(str::to_owned);
        Some(Provider {
            key: key.clone(),
            health: row.health,
            ready: row.ready,
            wanted: row.wanted,
            serving_since: *serving_since,
            problem,
        })
    }

    fn nearest(&self, namespace: &str, name: &str) -> Option<(String, String)> {
        let own = self.space(namespace).into_iter().flat_map(Namespace::services).take(MAX_COMPARED);
        let others = self.spaces().filter_map(|other| other.service(name));
        let services = own.chain(others).map(|service| (service.namespace.as_str(), service.name.as_str()));
        nearest_service(namespace, name, services).map(|(namespace, name)| (namespace.to_owned(), name.to_owned()))
    }

    fn sees(&self, key: &Key) -> bool {
        self.index.objects.workload(key).is_some_and(|workload| self.viewer.sees_all_of(workload))
    }

    /// Returns whether the index has all objects of this kind in the namespace, and the caller may list them.
    fn knows(&self, resource: Resource, namespace: &str) -> bool {
        self.index.watches.covers(resource, namespace) && self.viewer.may_list(resource, namespace)
    }

    fn spaces(&self) -> impl Iterator<Item = &'a Namespace> {
        let all = self.index.objects.all_namespaces();
        all.filter(|(name, _)| self.viewer.may_list(Resource::Service, name)).map(|(_, space)| space)
    }

    fn space(&self, namespace: &str) -> Option<&'a Namespace> {
        self.index.objects.namespace(namespace).filter(|_| self.viewer.may_list(Resource::Service, namespace))
    }
}

/// One workload stands for all behind a Service: one that serves, or else the one that should.
fn together(providers: Vec<Provider>) -> Option<Provider> {
    let ready: Option<u32> =
        providers.iter().try_fold(0, |sum: u32, provider| Some(sum.saturating_add(provider.ready?)));
    let wanted = providers.iter().fold(0, |sum: u32, provider| sum.saturating_add(provider.wanted));
    let first = providers
        .into_iter()
        .min_by_key(|provider| (provider.ready.is_none_or(|ready| ready == 0), provider.health))?;
    Some(Provider { ready, wanted, ..first })
}
