//! What the rest of the cluster has to do with a workload's failure.

use std::fmt::Debug;
use std::net::IpAddr;

use serde::Serialize;

use crate::clues::Address;
use crate::{Health, Key, Time};

/// A name that ends so is taken to be outside the cluster, as is one that ends in the two letters of a country.
const DOMAINS: [&str; 6] = ["cloud", "com", "internal", "local", "net", "org"];

/// Looks beyond one workload. An answer holds only what the caller may see.
pub trait Directory: Debug {
    /// Returns what is at an address that a program of `from` has named. While that fails because of an address of its
    /// own, the next hop follows.
    fn follow(&self, from: &Key, address: &Address) -> Vec<Hop>;

    /// Returns the number of other workloads that have a probe which times out on `node`.
    fn others_timing_out(&self, own: &Key, node: &str) -> usize;

    /// Returns the workloads that fail because of `key`, the nearest first.
    fn dependents(&self, key: &Key) -> Vec<Dependent>;
}

/// A workload that fails because another one does not answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Dependent {
    #[serde(flatten)]
    pub key: Key,
    pub health: Health,
    /// The name of the workload between the two, or `null` if it needs the other one itself.
    pub through: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hop {
    pub namespace: String,
    /// The name of the Service, or of the pod if the address is that of a pod.
    pub name: String,
    pub target: Target,
    /// The workload behind the Service or the pod.
    pub provider: Option<Provider>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// There is no Service of this name. `nearest` is the namespace and name of one that may be meant.
    Absent {
        nearest: Option<(String, String)>,
    },
    /// The Service exists, but has only these other ports.
    OtherPorts {
        asked: u16,
        ports: Vec<u16>,
    },
    /// The Service has no selector, or selects by a label that only pods have.
    Opaque,
    Service {
        is_headless: bool,
    },
    Pod {
        is_ready: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Provider {
    pub key: Key,
    pub health: Health,
    /// The ready pods of all workloads behind the Service. It is `None` if the pods cannot be read.
    pub ready: Option<u32>,
    pub wanted: u32,
    /// The time since which one of its pods has been ready without a break.
    pub serving_since: Option<Time>,
    /// The title of its first diagnosis, or the message of a finding that is an error.
    pub problem: Option<String>,
}

impl Hop {
    /// Returns the workload whose state decides whether the address answers. A port that the Service lacks never does.
    pub fn needed_workload(&self) -> Option<&Key> {
        self.provider
            .as_ref()
            .map(|provider| &provider.key)
            .filter(|_| !matches!(self.target, Target::OtherPorts { .. }))
    }
}

/// The ways in which a pod's resolver can take a host.
#[derive(Debug, Eq, PartialEq)]
pub enum Host<'a> {
    Ip(IpAddr),
    /// The name can only be meant for this Service. `pod` is set for one pod of a headless Service.
    Service {
        namespace: &'a str,
        name: &'a str,
        pod: Option<&'a str>,
    },
    /// `a.b` is Service `a` in namespace `b`, or pod `a` of Service `b`, or a name outside the cluster.
    TwoLabels(&'a str, &'a str),
    /// `a.b.c` is pod `a` of Service `b` in namespace `c`, or a name outside the cluster.
    ThreeLabels(&'a str, &'a str, &'a str),
    Loopback,
    Outside,
}

impl<'a> Host<'a> {
    /// Returns the namespace that the host seems to name.
    pub fn likely_namespace(&self) -> Option<&'a str> {
        let is_label =
            |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        match *self {
            Host::Service { namespace, .. } => Some(namespace),
            Host::TwoLabels(_, last) | Host::ThreeLabels(_, _, last) => {
                Some(last).filter(|last| last.len() > 2 && !DOMAINS.contains(last))
            }
            Host::Ip(_) | Host::Loopback | Host::Outside => None,
        }
        .filter(|namespace| is_label(namespace))
    }

    /// `host` is in lower case. `namespace` is that of the pod which uses it.
    pub fn read(host: &'a str, namespace: &'a str) -> Host<'a> {
        if let Ok(ip) = host.parse::<IpAddr>() {
            let ip = ip.to_canonical();
            return if ip.is_loopback() || ip.is_unspecified() { Host::Loopback } else { Host::Ip(ip) };
        }
        let labels: Vec<&str> = host.trim_end_matches('.').split('.').collect();
        match labels[..] {
            ["localhost"] => Host::Loopback,
            [name] => Host::Service { namespace, name, pod: None },
            [name, namespace, "svc", ..] => Host::Service { namespace, name, pod: None },
            [pod, name, namespace, "svc", ..] => Host::Service { namespace, name, pod: Some(pod) },
            [first, second] => Host::TwoLabels(first, second),
            [first, second, third] => Host::ThreeLabels(first, second, third),
            _ => Host::Outside,
        }
    }
}

/// Returns the Service that `name` is most likely meant to be, as its namespace and name.
pub fn nearest_service<'a>(
    namespace: &str,
    name: &str,
    services: impl Iterator<Item = (&'a str, &'a str)>,
) -> Option<(&'a str, &'a str)> {
    let distance = |(its_namespace, its_name): (&str, &str)| {
        if its_namespace != namespace {
            return (its_name == name).then_some(2);
        }
        let edits = strsim::damerau_levenshtein(name, its_name);
        // A chart puts the name of its release before that of the Service.
        let has_part = |whole: &str, part: &str| format!("-{whole}-").contains(&format!("-{part}-"));
        match () {
            () if edits <= (name.len() / 4).clamp(1, 3) => Some(edits),
            () if has_part(its_name, name) || has_part(name, its_name) => Some(edits + 3),
            () => None,
        }
    };
    services.filter_map(|service| Some((distance(service)?, service))).min().map(|(_, service)| service)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_read_as_a_pods_resolver_would_take_it() {
        let service = |namespace, pod| Host::Service { namespace, name: "db", pod };
        for (host, expected) in [
            ("db", service("shop", None)),
            ("db.data.svc", service("data", None)),
            ("db.data.svc.cluster.local.", service("data", None)),
            ("db-0.db.data.svc.example.test", service("data", Some("db-0"))),
            ("db.data", Host::TwoLabels("db", "data")),
            ("db-0.db.data", Host::ThreeLabels("db-0", "db", "data")),
            ("db.eu.rds.example.com", Host::Outside),
            ("::ffff:10.0.0.1", Host::Ip([10, 0, 0, 1].into())),
            ("localhost", Host::Loopback),
            ("::1", Host::Loopback),
        ] {
            assert_eq!(Host::read(host, "shop"), expected, "{host}");
        }
    }

    #[test]
    fn the_nearest_service_is_a_typo_away_or_in_another_namespace_or_has_a_prefix() {
        let services = [("shop", "postgres"), ("shop", "shop-redis-master"), ("data", "kafka"), ("data", "mongo")];
        for (name, expected) in [
            ("postgress", Some(services[0])),
            ("redis", Some(services[1])),
            ("kafka", Some(services[2])),
            ("mongod", None),
            ("db", None),
        ] {
            assert_eq!(nearest_service("shop", name, services.into_iter()), expected, "{name}");
        }
    }
}
