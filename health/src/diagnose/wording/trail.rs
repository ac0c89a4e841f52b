//! Words for what is at the address in an error, and for what that needs in turn.

use crate::clues::ClueKind;
use crate::diagnose::facts::Output;
use crate::record::directory::{Hop, Provider, Target};
use crate::text::words;
use crate::{Health, Key};

/// Returns a clause such as "cannot reach `stock`, which has no pods", if the cluster agrees with the error.
pub(super) fn title(output: &Output<'_>) -> Option<String> {
    let hop = output.broken_hop()?;
    let name = words::code(&hop.name);
    Some(match (&hop.target, &hop.provider) {
        (Target::Absent { .. }, _) => format!("there is no Service {name}"),
        (Target::OtherPorts { asked, .. }, _) => format!("Service {name} has no port {asked}"),
        (Target::Pod { .. }, _) => format!("cannot reach pod {name}, which is not ready"),
        (_, None) => format!("cannot reach {name}, which selects no pods"),
        (_, Some(provider)) if provider.wanted == 0 => format!("cannot reach {name}, which has no pods"),
        (_, Some(_)) => format!("cannot reach {name}, which has no ready pod"),
    })
}

pub(super) fn sentences(output: &Output<'_>) -> String {
    let Some((first, rest)) = output.trail.split_first() else { return String::new() };
    let mut sentences = vec![describe(first)];
    let mut last = first;
    for hop in rest {
        let from = last.provider.as_ref().map(|provider| words::code(&provider.key.name)).unwrap_or_default();
        sentences.extend([format!("{from} in turn fails on {}.", words::code(&hop.name)), describe(hop)]);
        last = hop;
    }
    if let Some(provider) = &last.provider {
        sentences.push(match &provider.problem {
            _ if output.is_own(provider) && rest.is_empty() => "That is this workload itself.".to_owned(),
            _ if output.is_own(provider) => "So these workloads wait for each other.".to_owned(),
            Some(problem) => format!("It has a problem of its own: {}.", problem.trim_end_matches('.')),
            None if rest.is_empty() && output.is_dependency_well() => match output.recovered_after_error() {
                Some(at) => format!("It became ready at {} UTC, after this error.", at.time_of_day()),
                None => "So it is not down now.".to_owned(),
            },
            None => String::new(),
        });
    }
    words::sentences(&sentences.iter().map(String::as_str).collect::<Vec<_>>())
}

fn describe(hop: &Hop) -> String {
    let name = words::code(&hop.name);
    let way = match &hop.target {
        Target::Absent { nearest } => {
            let nearest = nearest.as_ref().map(|(namespace, name)| match *namespace == hop.namespace {
                true => format!(" The nearest name is {}.", words::code(name)),
                false => format!(" Namespace {} has one.", words::code(namespace)),
            });
            let namespace = words::code(&hop.namespace);
            return format!("Namespace {namespace} has no Service {name}.{}", nearest.unwrap_or_default());
        }
        Target::OtherPorts { asked, ports } => {
            let noun = if ports.len() == 1 { "port" } else { "ports" };
            return format!("Service {name} has {noun} {}, and not {asked}.", words::list(ports));
        }
        Target::Opaque => return format!("Service {name} exists, but what is behind it is not known."),
        Target::Service { .. } => format!("Service {name} leads to"),
        Target::Pod { is_ready: true } => format!("Pod {name} is ready, and belongs to"),
        Target::Pod { is_ready: false } => format!("Pod {name} is not ready, and belongs to"),
    };
    let Some(provider) = &hop.provider else { return format!("Service {name} selects no pods.") };
    let state = match (provider.ready, provider.wanted) {
        (Some(0), 0) => ", which is scaled to 0".to_owned(),
        (Some(ready), wanted) => format!(", which has {ready} of {} ready", words::count(wanted, "pod")),
        (None, _) => String::new(),
    };
    format!("{way} {}{state}.", workload(&provider.key))
}

fn workload(key: &Key) -> String {
    format!("{} {}", key.kind.title(), words::code(&format!("{}/{}", key.namespace, key.name)))
}

/// Returns what to do about the end of the trail, if the cluster agrees with the error.
pub(super) fn advice(output: &Output<'_>) -> Option<String> {
    output.broken_hop()?;
    let last = output.trail.last()?;
    let name = words::code(&last.name);
    Some(match (&last.target, &last.provider) {
        (Target::Absent { nearest: Some((namespace, nearest)) }, _) => {
            let meant = if *namespace == last.namespace { nearest.clone() } else { format!("{nearest}.{namespace}") };
            format!("Check whether the address should be {}. If not, create Service {name}.", words::code(&meant))
        }
        (Target::Absent { .. }, _) => format!("Correct the address, or create Service {name}."),
        (Target::OtherPorts { .. }, _) => format!("Connect to a port that Service {name} has, or add the port to it."),
        (Target::Opaque, _) => format!("Check the server behind Service {name}."),
        (_, None) => format!("Deploy what Service {name} is for, or correct its selector."),
        (_, Some(provider)) if output.is_own(provider) => {
            "Let one of these workloads start without the other.".to_owned()
        }
        (_, Some(provider)) if provider.wanted == 0 => format!("Start {} again.", workload(&provider.key)),
        (_, Some(Provider { key, health: Health::Starting, .. })) => {
            format!("Wait until {} has started.", workload(key))
        }
        (_, Some(Provider { key, ready: Some(0), .. })) => format!("Fix {} first.", workload(key)),
        (_, Some(provider)) => format!("Find out why {} cannot be reached.", workload(&provider.key)),
    })
}

/// Returns what to do if the Service is there and has ready pods.
pub(super) fn advice_if_well(output: &Output<'_>) -> Option<&'static str> {
    if output.recovered_after_error().is_some() {
        return Some("The next start may work. To skip the back-off, delete the pod.");
    }
    Some(match output.error().filter(|_| output.is_dependency_well())?.fault.kind {
        ClueKind::Dns => "The name should resolve. Check the cluster's DNS, and that a NetworkPolicy allows port 53.",
        ClueKind::Refused => "Check the Service's `targetPort`, and that the server listens on `0.0.0.0`.",
        ClueKind::Timeout => "Check the NetworkPolicies between the two, and whether the server is overloaded.",
        _ => return None,
    })
}
