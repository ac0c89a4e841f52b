//! Cures and fixes for a repository, for callers who may not write too. The caller only names one: changes of their
//! own would let them guess at a hidden credential, by whether `from` matches.

use std::collections::HashMap;

use futures::{StreamExt, stream};
use health::edit::{self, Change};
use health::fleet::Query;
use health::review::{Proposal, Remedy};
use health::{Key, Workload, assess, gitops, redact, rules, words};
use serde_json::{Value, json};

use super::kustomize::{self, Aim};
use super::{Service, ServiceError, text};

/// Each workload costs the API server one read.
const MOST_WORKLOADS: u32 = 5_000;
const READS_AT_ONCE: usize = 8;

impl Service {
    pub async fn proposal(&self, key: &Key, remedy: &Remedy) -> Result<Proposal, ServiceError> {
        let found = self.with_evidence(key, |evidence| remedy.find(&assess(evidence, self.now())))?;
        let gone = || format!("{} has no such cure or fix now. It may have been mended.", key.name);
        let (summary, changes) = found.ok_or_else(|| ServiceError::NotFound(gone()))?;
        let (object, workload, patch) = self.planned(key, &changes).await?;
        let (stored, masked) = text::describe(&self.cluster.kubectl_flags(), &workload, &object, &changes, &patch);
        let text = if self.access(key).await.sees_credentials() { stored } else { masked.clone() };
        Ok(Proposal { summary, text, masked, management: self.management(&object, &patch).await })
    }

    /// A Kustomize component with the fix for `query.rule` in each workload that matches, on any page.
    pub async fn fixes(&self, query: &Query) -> Result<String, ServiceError> {
        let rule = query.rule.and_then(rules::rule).ok_or_else(|| ServiceError::invalid("Name a rule."))?;
        if rule.fix.is_none() {
            return Err(ServiceError::invalid(format!("The rule {} has no fix.", rule.name)));
        }
        if !self.status().is_synced() {
            return Err(ServiceError::Unavailable("The cluster has not been read yet.".to_owned()));
        }
        let listing = self.fleet(&Query { offset: 0, limit: MOST_WORKLOADS, ..query.clone() });
        if listing.total > MOST_WORKLOADS {
            let message = format!("{} workloads match. Narrow the filter to {MOST_WORKLOADS}.", listing.total);
            return Err(ServiceError::invalid(message));
        }
        let mut keys: Vec<Key> = listing.items.iter().map(|row| row.key.clone()).collect();
        keys.sort();
        let mut namesakes: HashMap<_, u32> = HashMap::new();
        for row in self.fleet(&Query { limit: u32::MAX, sort: health::fleet::Sort::Name, ..Query::default() }).items {
            *namesakes.entry((row.key.kind, row.key.name.clone())).or_default() += 1;
        }
        let entries = stream::iter(keys).map(|key| {
            let aim = if namesakes.get(&(key.kind, key.name.clone())) > Some(&1) { Aim::Exact } else { Aim::Loose };
            async move { (self.fix_entry(&key, rule.name, aim).await, key) }
        });
        let (mut patches, mut left_out) = (String::new(), String::new());
        for (entry, key) in entries.buffered(READS_AT_ONCE).collect::<Vec<_>>().await {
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
            self.status().name,
            words::count(listing.total, "workload")
        );
        let notes: String = self.status().gaps.iter().map(|gap| comment(&gap.message)).collect();
        let list = if patches.is_empty() { " []" } else { "" };
        Ok(format!("{}{notes}{left_out}{}patches:{list}\n{patches}", comment(&title), kustomize::COMPONENT))
    }

    async fn fix_entry(&self, key: &Key, rule: &str, aim: Aim) -> Result<String, ServiceError> {
        let findings = self.with_evidence(key, |evidence| assess(evidence, self.now()).findings.findings)?;
        let fixes = findings.into_iter().filter(|finding| finding.rule == rule).filter_map(|finding| finding.fix);
        let changes = gitops::combine(fixes.flat_map(|fix| fix.changes));
        if changes.is_empty() {
            return Err(ServiceError::invalid("No safe fix is known for it."));
        }
        // A mask in a file that is built unread would be deployed as the credential.
        if changes.iter().any(|it| it.redacted().to != it.to) && !self.access(key).await.sees_credentials() {
            return Err(ServiceError::invalid("Its fix holds a credential that you may not see."));
        }
        let (object, _, patch) = self.planned(key, &changes).await?;
        Ok(kustomize::entry(&object, &patch, aim))
    }

    /// The source object, its workload, and the patch that an edit would send, with no dry run. An error holds nothing that is stored.
    pub(super) async fn planned(
        &self,
        key: &Key,
        changes: &[Change],
    ) -> Result<(Value, Workload, Vec<Value>), ServiceError> {
        let (object, workload) = self.fetch(key).await?;
        let patch = edit::plan(&object, &workload, changes);
        let patch = patch.map_err(|refusal| ServiceError::invalid(redact::text(&refusal.to_string())))?;
        Ok((object, workload, patch.iter().map(|operation| json!(operation)).collect()))
    }
}

/// On one line, whatever the text holds.
fn comment(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c.is_whitespace()).filter(|word| !word.is_empty());
    format!("# {}\n", words.collect::<Vec<_>>().join(" "))
}
