//! Asks RBAC what a caller may list. It checks only the permissions that one request needs.

pub(super) mod fleet_page;

use std::collections::BTreeMap;

use health::Key;

use self::fleet_page::Load;
use super::Authorized;
use crate::cluster::Permission;
use crate::identity::Identity;
use crate::index::{EVIDENCE, Resource, Resources, Visibility};

/// The subject of a request, which decides the permissions to check.
#[derive(Clone, Debug)]
pub(crate) enum Focus {
    Status,
    /// Every workload of the namespace, or of all namespaces. The request waits until every permission is checked.
    Fleet {
        namespace: Option<String>,
    },
    /// The fleet page, which can show what is known so far. `is_redraw` is set when nobody has asked for the page.
    FleetPage {
        namespace: Option<String>,
        is_redraw: bool,
    },
    /// The workloads that Activity has records of. They may have been deleted since.
    Activity {
        namespace: Option<String>,
        is_redraw: bool,
    },
    Workload(Key),
}

/// Finds what the caller may list. It checks all namespaces first, so that a cluster-wide right needs no check in each
/// namespace.
pub(super) async fn visibility(authorized: &Authorized, identity: &Identity, focus: &Focus) -> Visibility {
    let mut visibility = Visibility::default();
    let held = authorized.backend.store.read(|index| index.watches.open_resources());
    let granted = ask_to_list(authorized, &mut visibility, held.iter().map(|resource| ("", resource))).await;
    visibility.everywhere = granted.into_iter().map(|(_, resource)| resource).collect();
    visibility.is_whole = visibility.everywhere == held && held != Resources::default();
    let places = match focus {
        _ if visibility.is_whole => return visibility,
        Focus::Status => return visibility,
        Focus::FleetPage { namespace, is_redraw } => {
            let places = authorized.backend.store.read(|index| index.rows.kinds_in_use());
            let load = if *is_redraw { Load::RedrawOfRows } else { Load::First };
            return fleet_page::complete(authorized, identity, visibility, &places, namespace.as_deref(), load).await;
        }
        Focus::Activity { namespace: None, is_redraw: true } => {
            let places = authorized.backend.store.read(|index| index.activity.kinds_in_use());
            return fleet_page::complete(authorized, identity, visibility, &places, None, Load::Redraw).await;
        }
        Focus::Fleet { namespace } | Focus::Activity { namespace, .. } => {
            let mut places = authorized.backend.store.read(|index| match focus {
                Focus::Activity { .. } => index.activity.kinds_in_use(),
                _ => index.rows.kinds_in_use(),
            });
            places.retain(|name, _| namespace.as_ref().is_none_or(|wanted| name == wanted));
            places
        }
        Focus::Workload(key) => {
            let kinds = [key.kind, authorized.source(key).kind].map(Resource::Workload);
            BTreeMap::from([(key.namespace.clone(), Resources::from_iter(kinds))])
        }
    };
    let kinds = places.iter().flat_map(|(name, kinds)| kinds.iter().map(move |kind| (name.as_str(), kind)));
    widen(authorized, &mut visibility, kinds.collect()).await;
    if let Focus::Workload(key) = focus {
        ask_by_name(authorized, &mut visibility, key).await;
    }
    let seen: Vec<String> = visibility.namespaces.keys().cloned().collect();
    let evidence = seen.iter().flat_map(|name| EVIDENCE.map(|resource| (name.as_str(), resource)));
    widen(authorized, &mut visibility, evidence.collect()).await;
    visibility
}

/// Adds the caller's rights in the namespaces to which a workload's failure leads.
pub(super) async fn extend(authorized: &Authorized, visibility: &mut Visibility, places: &BTreeMap<String, Resources>) {
    let wanted =
        places.iter().flat_map(|(name, kinds)| kinds.iter().chain(EVIDENCE).map(move |it| (name.as_str(), it)));
    widen(authorized, visibility, wanted.collect()).await;
}

async fn widen(authorized: &Authorized, visibility: &mut Visibility, wanted: Vec<(&str, Resource)>) {
    let (settled, open): (Vec<_>, Vec<_>) =
        wanted.into_iter().partition(|(_, resource)| visibility.everywhere.has(*resource));
    for (namespace, resource) in settled.into_iter().chain(ask_to_list(authorized, visibility, open.into_iter()).await)
    {
        let own = visibility.namespaces.entry(namespace.to_owned()).or_default();
        *own = own.with(resource);
    }
}

async fn ask_by_name(authorized: &Authorized, visibility: &mut Visibility, key: &Key) {
    let source = authorized.source(key);
    if !visibility.shows(key, &source) && ask(authorized, visibility, vec![Permission::get(&source)]).await == [true] {
        visibility.namespaces.entry(key.namespace.clone()).or_default();
        visibility.named = Some(source);
    }
}

async fn ask_to_list<'a>(
    authorized: &Authorized,
    visibility: &mut Visibility,
    wanted: impl Iterator<Item = (&'a str, Resource)>,
) -> Vec<(&'a str, Resource)> {
    let wanted: Vec<_> = wanted.collect();
    let questions = wanted.iter().map(|(namespace, resource)| Permission::list(*resource, namespace)).collect();
    let answers = ask(authorized, visibility, questions).await;
    wanted.into_iter().zip(answers).filter_map(|(pair, allowed)| allowed.then_some(pair)).collect()
}

/// Checks permissions. A failed review counts as a refusal, and after a failure no more reviews are awaited.
async fn ask(authorized: &Authorized, visibility: &mut Visibility, questions: Vec<Permission>) -> Vec<bool> {
    let reachable = visibility.failure.is_none() && authorized.is_reachable();
    let answers = authorized.rights.recent(questions, reachable).await;
    let failure = answers.iter().find_map(|answer| answer.as_ref().err());
    visibility.failure = visibility.failure.take().or(failure.map(|error| format!("{error}.")));
    answers.into_iter().map(|answer| answer == Ok(true)).collect()
}
