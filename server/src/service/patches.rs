//! Exports cures, fixes and edits for a repository. This needs no right to write.
//!
//! The caller can only name an existing change. With changes of their own, they could guess a hidden credential by
//! testing whether `from` matches.

use std::collections::HashMap;

use futures::{StreamExt, stream};
use health::ownership::Bookkeeping;
use health::patch::{self, WriteTarget};
use health::text::words;
use health::view::fleet::Query;
use health::view::receipt::Receipt;
use health::view::review::{Proposal, Remedy};
use health::{Change, Field, Key, Workload, edit, redact, rules};
use serde_json::{Value, json};

use super::kustomize::{self, TargetMatch};
use super::review_text::Described;
use super::{Authorized, ServiceError, clues, gitops, source};

/// The number of workloads is limited, because each one costs the API server a read.
const MAX_WORKLOADS: u32 = 5_000;
const MAX_CONCURRENT_READS: usize = 8;

/// An edit as it would be sent, with no dry run.
pub(super) struct Planned {
    object: Value,
    workload: Workload,
    changes: Vec<Change>,
    patch: Vec<Value>,
    pub(crate) bookkeeping: Bookkeeping,
}

impl Planned {
    pub(crate) fn described(&self) -> Described<'_> {
        let Planned { object, workload, changes, patch, bookkeeping } = self;
        Described { object, workload, changes, asked: changes, pending: Some((patch, bookkeeping)) }
    }
}

pub(crate) async fn proposal(authorized: &Authorized, key: &Key, remedy: &Remedy) -> Result<Proposal, ServiceError> {
    let found = remedy.find(&clues::for_workload(authorized, key).await.assessment(key)?);
    let gone = || format!("{} has no such fix now. The problem may be gone.", key.name);
    let (summary, changes) = found.ok_or_else(|| ServiceError::NotFound(gone()))?;
    let planned = planned(authorized, key, changes).await?;
    let proposal = propose(authorized, summary, &planned.described(), &planned.patch).await?;
    Ok(Proposal { blocks_deploy: planned.bookkeeping.blocks_deploy, ..proposal })
}

pub(crate) async fn patch_of_receipt(authorized: &Authorized, receipt: &Receipt) -> Result<Proposal, ServiceError> {
    let (object, workload) = source::fetch(authorized, &receipt.key).await?;
    propose_applied(authorized, "This edit was applied to the cluster.", &object, &workload, &receipt.changes()).await
}

pub(crate) async fn patch_of_recent_edits(authorized: &Authorized, key: &Key) -> Result<Proposal, ServiceError> {
    let (object, workload) = source::fetch(authorized, key).await?;
    let mut changes: Vec<Change> =
        authorized.backend.journal.net_edits(key).into_iter().map(|edit| edit.change).collect();
    // A container may have been removed since the edit.
    changes.retain(|change| edit::place(&workload, change).is_ok());
    if changes.is_empty() {
        let message = format!("probescope remembers no edit of {}. Its present settings can be exported.", key.name);
        return Err(ServiceError::NotFound(message));
    }
    propose_applied(
        authorized,
        "These edits were applied to the cluster in the last day.",
        &object,
        &workload,
        &changes,
    )
    .await
}

/// Exports the current settings. It needs no record of an edit, so it works after a restart and on every replica.
pub(crate) async fn patch_of_stored_settings(authorized: &Authorized, key: &Key) -> Result<Proposal, ServiceError> {
    let (object, workload) = source::fetch(authorized, key).await?;
    let names = workload.template.containers.iter().map(|container| Some(container.name.as_str()));
    let settings = names.flat_map(|name| Field::OF_CONTAINER.map(|field| (name, field))).chain([(None, Field::Grace)]);
    let stored = settings.map(|(container, field)| Change::of(&workload, container, field, Value::Null).reversed());
    let is_stored =
        |change: &Change| edit::place(&workload, change).is_ok_and(|place| object.pointer(&place.setting).is_some());
    let changes: Vec<Change> = stored.filter(is_stored).collect();
    if changes.is_empty() {
        return Err(ServiceError::NotFound(format!("{} has no probe, hook or grace period of its own.", key.name)));
    }
    let summary = "These are the probes, hooks and grace period that the cluster has now.";
    propose_applied(authorized, summary, &object, &workload, &changes).await
}

/// Returns a workload with its credentials, and what stands for it in a repository. Only a command may use this,
/// because a command has the caller's own kubeconfig.
pub(crate) async fn deployed(authorized: &Authorized, key: &Key) -> Result<(Workload, WriteTarget), ServiceError> {
    let (object, workload) = source::fetch(authorized, key).await?;
    let target = WriteTarget::of(&workload, &object);
    Ok((workload, target))
}

async fn propose_applied(
    authorized: &Authorized,
    summary: &str,
    object: &Value,
    workload: &Workload,
    changes: &[Change],
) -> Result<Proposal, ServiceError> {
    let described = Described { object, workload, changes, asked: changes, pending: None };
    let patch = Vec::from_iter(described.export(Value::clone)?.operations.iter().map(|operation| json!(operation)));
    propose(authorized, summary.to_owned(), &described, &patch).await
}

async fn propose(
    authorized: &Authorized,
    summary: String,
    described: &Described<'_>,
    patch: &[Value],
) -> Result<Proposal, ServiceError> {
    let (mut stored, mut masked) = described.texts(&authorized.cluster_flags())?;
    // Files belong to no cluster that kubectl could patch.
    if authorized.status().saved.is_some() {
        [&mut stored, &mut masked].into_iter().for_each(|text| text.command.clear());
    }
    let text =
        if authorized.access(&described.workload.key).await.sees_credentials() { stored } else { masked.clone() };
    let management = gitops::of_edit(authorized, described, patch).await;
    Ok(Proposal { summary, applied: described.pending.is_none(), text, masked, management, blocks_deploy: None })
}

/// Returns a Kustomize component with the fix for `query.rule` in each workload that matches, on all pages.
pub(crate) async fn fixes(authorized: &Authorized, query: &Query) -> Result<String, ServiceError> {
    let rule = query.rule.and_then(rules::rule).ok_or_else(|| ServiceError::invalid("Name a rule."))?;
    if rule.fix.is_none() {
        return Err(ServiceError::invalid(format!("The rule {} has no fix.", rule.name)));
    }
    if !authorized.status().is_synced() {
        return Err(ServiceError::Unavailable("The cluster has not been read yet.".to_owned()));
    }
    let listing = authorized.fleet(&Query { offset: 0, limit: MAX_WORKLOADS, ..query.clone() });
    if listing.total > MAX_WORKLOADS {
        let message = format!("{} workloads match. Narrow the filter to {MAX_WORKLOADS}.", listing.total);
        return Err(ServiceError::invalid(message));
    }
    let mut keys: Vec<Key> = listing.items.iter().map(|row| row.key.clone()).collect();
    keys.sort();
    let mut namesakes: HashMap<_, u32> = HashMap::new();
    for row in
        authorized.fleet(&Query { limit: u32::MAX, sort: health::view::fleet::Sort::Name, ..Query::default() }).items
    {
        *namesakes.entry((row.key.kind, row.key.name.clone())).or_default() += 1;
    }
    let entries = stream::iter(keys).map(|key| {
        let target_match = if namesakes.get(&(key.kind, key.name.clone())) > Some(&1) {
            TargetMatch::Exact
        } else {
            TargetMatch::Loose
        };
        async move { (fix_entry(authorized, &key, rule.name, target_match).await, key) }
    });
    let mut patches = String::new();
    let mut left_out = String::new();
    for (entry, key) in entries.buffered(MAX_CONCURRENT_READS).collect::<Vec<_>>().await {
        let name = format!("{}/{}/{}", key.namespace, key.kind.slug(), key.name);
        match entry {
            Ok(entry) => patches += &format!("# {name}\n{entry}"),
            Err(error @ ServiceError::Unavailable(_)) => return Err(error),
            Err(error) => left_out += &comment(&format!("Left out {name}: {error}")),
        }
    }
    let title = format!(
        "Fixes for {} on {}. {} matched.",
        rule.name,
        authorized.status().name,
        words::count(listing.total, "workload")
    );
    let notes: String = authorized.status().gaps.iter().map(|gap| comment(&gap.message)).collect();
    let list = if patches.is_empty() { " []" } else { "" };
    Ok(format!("{}{notes}{left_out}{}patches:{list}\n{patches}", comment(&title), kustomize::COMPONENT))
}

async fn fix_entry(
    authorized: &Authorized,
    key: &Key,
    rule: &str,
    target_match: TargetMatch,
) -> Result<String, ServiceError> {
    let findings = authorized.assessment(key)?.findings.findings;
    let fixes = findings.into_iter().filter(|finding| finding.rule == rule).filter_map(|finding| finding.fix);
    let changes = patch::combine(fixes.flat_map(|fix| fix.changes));
    if changes.is_empty() {
        return Err(ServiceError::invalid("No safe fix is known for it."));
    }
    let planned = planned(authorized, key, changes).await?;
    let export = planned.described().export(Value::clone)?;
    // A fix with a hidden credential is left out. If nobody read the file, the mask would be deployed as the
    // credential.
    let has_credential = export.operations != planned.described().export(redact::setting)?.operations;
    if has_credential && !authorized.access(key).await.sees_credentials() {
        return Err(ServiceError::invalid("Its fix holds a credential that you may not see."));
    }
    Ok(kustomize::entries(&planned.object, &export, target_match))
}

/// Plans an edit without a dry run. Errors are redacted, so they reveal no stored credential.
pub(super) async fn planned(authorized: &Authorized, key: &Key, changes: Vec<Change>) -> Result<Planned, ServiceError> {
    let (object, workload) = source::fetch(authorized, key).await?;
    let patch = edit::plan(&object, &workload, &changes);
    let patch = patch.map_err(|refusal| ServiceError::invalid(redact::text(&refusal.to_string())))?;
    let patch: Vec<Value> = patch.iter().map(|operation| json!(operation)).collect();
    let bookkeeping = source::bookkeeping(authorized, &object, &workload, &changes, &patch);
    Ok(Planned { object, workload, changes, patch, bookkeeping })
}

/// Returns `text` as a YAML comment on one line, even if it holds line breaks.
fn comment(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c.is_whitespace()).filter(|word| !word.is_empty());
    format!("# {}\n", words.collect::<Vec<_>>().join(" "))
}
