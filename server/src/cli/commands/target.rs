//! Finds the workload that a command names, in any form that kubectl accepts.

use anyhow::bail;
use health::view::fleet::Query;
use health::{Key, Kind};

use crate::service::{self, Authorized};

const SUGGESTIONS: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub(crate) kind: Option<Kind>,
    pub(crate) name: String,
}

impl Target {
    pub(crate) fn parse(text: &str) -> Result<Target, String> {
        let (kind, name) = text.split_once('/').map_or((None, text), |(kind, name)| (Some(kind), name));
        if name.is_empty() || name.contains('/') {
            return Err("expected NAME or KIND/NAME. The namespace goes after -n".to_owned());
        }
        let unknown = || {
            let known = Kind::ALL.map(Kind::slug).join(", ");
            format!("the kind must be one of {known}, or its short name. The namespace goes after -n")
        };
        let kind = kind.map(|kind| Kind::parse_kubectl(kind).ok_or_else(unknown)).transpose()?;
        Ok(Target { kind, name: name.to_owned() })
    }

    pub(crate) fn find(&self, authorized: &Authorized) -> anyhow::Result<Key> {
        let Target { kind, name } = self;
        let list = |keys: &[Key]| {
            let is_spread = keys.iter().any(|key| Some(&key.namespace) != keys.first().map(|first| &first.namespace));
            let place = |key: &Key| if is_spread { format!(" -n {}", key.namespace) } else { String::new() };
            keys.iter()
                .map(|key| format!("{}/{}{}", key.kind.slug(), key.name, place(key)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match service::explain::find_workloads(authorized, *kind, name).as_slice() {
            [] => {}
            [key] => return Ok(key.clone()),
            several => bail!("{name} is ambiguous. Name one of {}", list(several)),
        }
        let status = authorized.status();
        let place =
            status.namespaces.first().map(|namespace| format!("the namespace {namespace} of ")).unwrap_or_default();
        let noun = kind.map_or("workload", |kind| kind.name());
        let mut message = format!("found no {noun} named {name} in {place}{}.", status.name);
        let alike = authorized.fleet(&Query { search: name.clone(), limit: SUGGESTIONS, ..Query::default() });
        let alike: Vec<Key> = alike.items.iter().map(|row| row.key.clone()).collect();
        if !alike.is_empty() {
            message += &format!(" Did you mean {}?", list(&alike));
        }
        message.extend(status.gaps.iter().map(|gap| format!(" {}", gap.message)));
        bail!(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_written_as_for_kubectl() {
        for (text, kind) in [
            ("web.v2", None),
            ("deploy/web.v2", Some(Kind::Deployment)),
            ("Deployments/web.v2", Some(Kind::Deployment)),
            ("deployment.apps/web.v2", Some(Kind::Deployment)),
            ("statefulsets.v1.apps/web.v2", Some(Kind::StatefulSet)),
            ("CJ/web.v2", Some(Kind::CronJob)),
            ("po/web.v2", Some(Kind::Pod)),
        ] {
            assert_eq!(Target::parse(text), Ok(Target { kind, name: "web.v2".to_owned() }), "{text}");
        }
    }

    #[test]
    fn what_names_no_workload_is_refused() {
        for text in ["", "deploy/", "/web", "shop/web", "shop/deploy/web", "statefulset.apps.kruise.io/web"] {
            assert!(Target::parse(text).is_err(), "{text}");
        }
    }
}
