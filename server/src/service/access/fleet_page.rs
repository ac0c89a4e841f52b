//! Finds a caller's rights for a live page about the fleet, with few access reviews however many namespaces there are.
//!
//! The rights that the caller is known to have are checked at once. The other permissions take turns, and count as
//! refused until then.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use health::view::Summary;
use health::view::fleet::Listing;

use super::{ask, ask_to_list};
use crate::cluster::Permission;
use crate::identity::Identity;
use crate::index::{EVIDENCE, Resource, Resources, Visibility};
use crate::service::Authorized;
use crate::service::rights::RENEWAL_AGE;

/// The reviews that one user's open pages may cause in a second, besides those about all namespaces.
const REVIEWS_PER_SECOND: usize = 13;
/// An open page can keep this many rights confirmed within that rate. They are enough for the rows of one page.
const MAX_RENEWED: usize = 200;
/// With up to this many permissions to check, a page that a user asks for checks them all.
const SMALL_FLEET: usize = 300;
/// This many new permissions get their turn within seconds, so the page does not report them.
const SOON_CHECKED: usize = 10;
const ROLE_BINDINGS_TIMEOUT: Duration = Duration::from_secs(2);

type Question<'a> = (&'a str, Resource);

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Load {
    /// The user has asked for the page.
    First,
    /// Every right that the page uses is renewed.
    Redraw,
    /// The page calls [`confirm_rows`], so not every right has to be renewed.
    RedrawOfRows,
}

struct Planner<'a> {
    authorized: &'a Authorized,
    everywhere: Resources,
    /// The kinds of workload in each namespace.
    places: &'a BTreeMap<String, Resources>,
    chosen: Option<&'a str>,
    /// The namespaces in which a RoleBinding names the caller.
    bound: HashSet<Arc<str>>,
}

#[derive(Default)]
struct Plan<'a> {
    /// The permissions that have a recent answer, or that are worth waiting for.
    now: Vec<Question<'a>>,
    /// The rights whose last review is due to be renewed.
    expiring: Vec<(Duration, Question<'a>)>,
    /// The other permissions, each with its rank in the queue.
    later: Vec<(Rank, Question<'a>)>,
    /// The number of rights that the caller had at their last review.
    rights: usize,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Rank {
    /// A RoleBinding may be newer than the refusal.
    RefusedButBound,
    /// It holds the position among the questions of its namespace. So each namespace is asked once before any is asked
    /// twice.
    NeverAsked(usize),
    Asked(Reverse<Duration>),
}

/// Adds the caller's rights in single namespaces to `visibility`. The `chosen` namespace is always checked in full.
pub(super) async fn complete(
    authorized: &Authorized,
    identity: &Identity,
    mut visibility: Visibility,
    places: &BTreeMap<String, Resources>,
    chosen: Option<&str>,
    load: Load,
) -> Visibility {
    let is_redraw = load != Load::First;
    let mut planner = Planner { authorized, everywhere: visibility.everywhere, places, chosen, bound: HashSet::new() };
    let is_small = places.values().map(|kinds| kinds.iter().count()).sum::<usize>() <= SMALL_FLEET;
    if !is_small {
        let max_wait = if is_redraw { Duration::ZERO } else { ROLE_BINDINGS_TIMEOUT };
        planner.bound = authorized.backend.role_bindings.namespaces_of(identity, max_wait).await;
    }
    let mut plan = planner.plan();
    visibility.is_unconfirmed = load == Load::RedrawOfRows && plan.rights > MAX_RENEWED;
    let for_renewals = plan.rights.min(MAX_RENEWED).div_ceil(RENEWAL_AGE.as_secs() as usize);
    let turns = authorized.rights.pace.take(REVIEWS_PER_SECOND.saturating_sub(for_renewals));
    plan.queue_or_renew(visibility.is_unconfirmed);
    plan.later.sort_by_key(|(rank, _)| *rank);
    let turns = match is_redraw {
        false if is_small => usize::MAX,
        // Renewals leave such a user few turns, so a page that they ask for has to find their other namespaces.
        false if plan.rights > MAX_RENEWED => {
            turns + plan.later.partition_point(|(rank, _)| !matches!(rank, Rank::Asked(_)))
        }
        _ => turns,
    };
    let their_turn = plan.later.iter().take(turns).map(|(_, question)| *question);
    ask_to_list(authorized, &mut visibility, plan.now.iter().copied().chain(their_turn)).await;

    // The answers may have shown new namespaces, whose other permissions are needed now.
    let mut plan = planner.plan();
    let trusted = plan.queue_or_renew(visibility.is_unconfirmed);
    let never_asked = plan.later.iter().filter(|(rank, _)| matches!(rank, Rank::NeverAsked(_)));
    visibility.is_incomplete = chosen.is_none() && never_asked.count() > SOON_CHECKED;
    let mut granted: BTreeMap<&str, Resources> = BTreeMap::new();
    for (namespace, resource) in
        ask_to_list(authorized, &mut visibility, plan.now.into_iter()).await.into_iter().chain(trusted)
    {
        let own = granted.entry(namespace).or_default();
        *own = own.with(resource);
    }
    for (namespace, kinds) in places {
        let own = granted.get(namespace.as_str()).copied().unwrap_or_default();
        if kinds.iter().any(|kind| own.has(kind) || visibility.everywhere.has(kind)) {
            visibility.namespaces.insert(namespace.clone(), own);
        }
    }
    visibility
}

impl<'a> Planner<'a> {
    fn plan(&self) -> Plan<'a> {
        let mut plan = Plan::default();
        for (namespace, &kinds) in self.places {
            let latest = |resource: Resource| self.authorized.rights.latest(&Permission::list(resource, namespace));
            let was_granted = |resource: Resource| latest(resource).is_some_and(|(_, allowed)| allowed);
            let is_own = kinds.iter().any(was_granted);
            let is_visible = is_own || kinds.iter().any(|kind| self.everywhere.has(kind));
            let is_own = is_own || (is_visible && EVIDENCE.into_iter().any(was_granted));
            let is_bound = self.bound.contains(namespace.as_str());
            let wanted: Resources = kinds.iter().chain(EVIDENCE.into_iter().filter(|_| is_visible)).collect();
            for (position, resource) in wanted.iter().filter(|resource| !self.everywhere.has(*resource)).enumerate() {
                let question = (namespace.as_str(), resource);
                let answer = latest(resource);
                plan.rights += usize::from(answer.is_some_and(|(_, allowed)| allowed));
                match answer {
                    _ if self.chosen == Some(namespace) => plan.now.push(question),
                    Some((age, _)) if age < RENEWAL_AGE => plan.now.push(question),
                    Some((age, true)) => plan.expiring.push((age, question)),
                    Some(_) if is_bound => plan.later.push((Rank::RefusedButBound, question)),
                    Some((age, false)) => plan.later.push((Rank::Asked(Reverse(age)), question)),
                    None if is_own || is_bound => plan.now.push(question),
                    None => plan.later.push((Rank::NeverAsked(position), question)),
                }
            }
        }
        plan
    }
}

impl<'a> Plan<'a> {
    /// Decides when the expiring rights are checked. Returns those that are used before they are checked.
    fn queue_or_renew(&mut self, queues: bool) -> Vec<Question<'a>> {
        if !queues {
            self.now.extend(self.expiring.iter().map(|(_, question)| question));
            return Vec::new();
        }
        self.later.extend(self.expiring.iter().map(|&(age, question)| (Rank::Asked(Reverse(age)), question)));
        self.expiring.iter().map(|(_, question)| *question).collect()
    }
}

/// Checks the rights behind each row of an unconfirmed listing, and removes the rows that the caller has lost.
pub(in crate::service) async fn confirm_rows(authorized: &Authorized, listing: &mut Listing) {
    let Some(visibility) = authorized.limited_visibility().filter(|visibility| visibility.is_unconfirmed) else {
        return;
    };
    let cluster = authorized.name();
    let needs = |row: &Summary| -> Vec<Permission> {
        let own = visibility.namespaces.get(&row.key.namespace).copied().filter(|_| row.cluster == cluster);
        let kinds = [row.key.kind, authorized.source(&row.key).kind].map(Resource::Workload);
        let used = kinds.into_iter().chain(EVIDENCE).filter(|resource| own.is_some_and(|own| own.has(*resource)));
        used.map(|resource| Permission::list(resource, &row.key.namespace)).collect()
    };
    let needed: Vec<Permission> = listing.items.iter().flat_map(|row| needs(row)).collect();
    let answers = ask(authorized, &mut Visibility::default(), needed.clone()).await;
    let granted: HashSet<Permission> = needed
        .into_iter()
        .zip(answers)
        .filter_map(|(permission, is_allowed)| is_allowed.then_some(permission))
        .collect();
    listing.items.retain(|row| needs(row).iter().all(|permission| granted.contains(permission)));
}
