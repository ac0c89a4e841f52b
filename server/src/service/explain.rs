//! Collects all that is known about one workload, for a terminal. It is always redacted, because people paste it into
//! tickets and chats.

use std::sync::Arc;
use std::time::Duration;

use health::investigate::Step;
use health::text::words;
use health::view::fleet::Query;
use health::view::{Access, Detail, Investigation, LogExcerpt, Summary};
use health::{Change, Event, Evidence, Key, Kind, assess, redact};

use super::{Authorized, ServiceError, clues, patches};
use crate::index::{Index, probed_nodes_of};

const COUNTERS_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Explanation {
    pub(crate) detail: Detail,
    /// For each diagnosis, its fix as a kubectl command.
    pub(crate) commands: Vec<Option<String>>,
    /// Messages about the data that could not be read.
    pub(crate) gaps: Vec<String>,
    /// A `FailedPreStopHook` event that is still in the cluster, though no diagnosis is about it any more.
    pub(crate) failed_hook: Option<String>,
    pub(crate) checks: Vec<Step>,
    pub(crate) logs: Vec<LogExcerpt>,
}

/// Returns the workloads named `name`. If there are none, it returns those with a pod, ReplicaSet or Job of that name.
pub(crate) fn find_workloads(authorized: &Authorized, kind: Option<Kind>, name: &str) -> Vec<Key> {
    let fits = |its_kind: Kind, its_name: &str| its_name == name && kind.is_none_or(|kind| kind == its_kind);
    let owns = |evidence: Evidence<'_>| {
        evidence.pods().iter().any(|observed| fits(Kind::Pod, &observed.pod.name))
            || evidence.pod_owners.iter().any(|pod_owner| fits(pod_owner.key.kind, &pod_owner.key.name))
            || evidence.retired.iter().any(|set| fits(Kind::ReplicaSet, &set.name))
    };
    authorized.backend.store.read(|index| {
        let keys = || index.rows.iter().map(|row| &row.key).filter(|key| authorized.evidence(index, key).is_some());
        let exact: Vec<Key> =
            keys().filter(|key| fits(key.kind, &key.name) || fits(key.kind, key.own_name())).cloned().collect();
        if exact.is_empty() {
            keys().filter(|key| authorized.evidence(index, key).is_some_and(owns)).cloned().collect()
        } else {
            exact
        }
    })
}

/// Returns every workload, worst first.
pub(crate) async fn all_rows(authorized: &Authorized) -> Vec<Arc<Summary>> {
    let everything = Query { limit: u32::MAX, ..Query::default() };
    // A workload can look healthy until its counters have been read.
    let keys: Vec<Key> = authorized.fleet(&everything).items.iter().map(|row| row.key.clone()).collect();
    await_counters(authorized, &keys).await;
    authorized.backend.store.wait_until(COUNTERS_TIMEOUT, |index| index.rows.are_settled()).await;
    authorized.fleet(&everything).items
}

pub(crate) async fn await_counters(authorized: &Authorized, keys: &[Key]) {
    authorized.backend.store.viewed().mark(keys);
    authorized.backend.store.viewed().hurry();
    let tried = |index: &Index| {
        index.counters.read
            || index.counters.note.is_some()
            || keys.iter().all(|key| probed_nodes_of(index, key).is_empty())
    };
    authorized.backend.store.wait_until(COUNTERS_TIMEOUT, tried).await;
}

/// The diagnoses of an `investigation` take the place of the workload's own. No log is read here.
pub(crate) async fn workload(
    authorized: &Authorized,
    key: &Key,
    investigation: Option<Investigation>,
) -> Result<Explanation, ServiceError> {
    let status = authorized.status();
    let authorized = &clues::with_rights(authorized, key).await;
    let now = authorized.assessed_at();
    let (detail, Investigation { checks, diagnoses, logs, .. }) = authorized.with_evidence(key, |evidence| {
        let mut assessment = assess(evidence, now);
        let found = investigation
            .unwrap_or_else(|| Investigation { diagnoses: assessment.diagnoses.clone(), ..Investigation::default() });
        assessment.diagnoses.clone_from(&found.diagnoses);
        (Detail::new(&status.name, evidence, &assessment, Access::ReadOnly), found)
    })?;
    let mut gaps: Vec<String> = status.gaps.into_iter().map(|gap| gap.message).collect();
    let mut commands = Vec::new();
    for diagnosis in diagnoses {
        // A command needs the live object, which files do not hold.
        let command = match diagnosis.fix.as_ref().filter(|_| status.saved.is_none()) {
            Some(cure) => Some(redacted_command(authorized, key, &cure.changes).await),
            None => None,
        };
        let failed = |error| gaps.push(format!("No command is given for {}. {error}", diagnosis.cause.slug()));
        let (command, blocks_deploy) = command.and_then(|command| command.map_err(failed).ok()).unzip();
        let caution = |reason| format!("Take care with the command for {}. {reason}", diagnosis.cause.slug());
        gaps.extend(blocks_deploy.flatten().map(caution));
        commands.push(command);
    }
    let failed_hook = failed_hook(authorized, key).filter(|_| detail.diagnoses.is_empty());
    Ok(Explanation { detail, commands, gaps, failed_hook, checks, logs })
}

pub(crate) fn failed_hook(authorized: &Authorized, key: &Key) -> Option<String> {
    let now = authorized.assessed_at();
    let describe = |event: &Event| {
        let (age, pod) = (words::age(now - event.last), &event.subject_name);
        format!("Nothing fails now, but a preStop hook failed {age} ago in pod {pod} (FailedPreStopHook).")
    };
    authorized.with_evidence(key, |evidence| evidence.last_failed_hook().map(describe)).ok()?
}

/// Returns the command on one line, and the reason why it would block the next deploy, if it would.
pub(super) async fn redacted_command(
    authorized: &Authorized,
    key: &Key,
    changes: &[Change],
) -> Result<(String, Option<String>), ServiceError> {
    let planned = patches::planned(authorized, key, changes.to_vec()).await?;
    let commands = planned.described().commands(&authorized.cluster_flags(), redact::setting);
    Ok((commands.join(" && "), planned.bookkeeping.blocks_deploy))
}
