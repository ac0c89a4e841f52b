//! Renders an edit for people: as a diff, as a kubectl command, and as YAML for a repository.

use std::time::Duration;

use health::edit::Refusal;
use health::gitops::{Claim, Driver};
use health::ownership::Bookkeeping;
use health::patch::{Export, Kubectl, WriteTarget};
use health::view::review::ReviewText;
use health::{Change, ClusterFlags, Workload, redact};
use serde_json::{Value, json};
use similar::TextDiff;

use super::kustomize::{self, TargetMatch};

/// This is enough context to show a whole setting.
const CONTEXT_LINES: usize = 40;
/// After this timeout the diff is still correct, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

/// A function that either hides the credentials in a setting or leaves them.
type Redactor = fn(&Value) -> Value;

pub(crate) struct Described<'a> {
    pub(crate) object: &'a Value,
    pub(crate) workload: &'a Workload,
    /// The changes, with the defaults that the cluster fills in, where those are known.
    pub(crate) changes: &'a [Change],
    /// The same changes as the caller requested them.
    pub(crate) asked: &'a [Change],
    /// The patch that would make the changes, and its bookkeeping. It is `None` if they have been applied.
    pub(crate) pending: Option<(&'a [Value], &'a Bookkeeping)>,
}

impl Described<'_> {
    /// Returns two texts: one with the stored values, and one with the credentials hidden.
    pub(crate) fn texts(&self, cluster_flags: &ClusterFlags) -> Result<(ReviewText, ReviewText), Refusal> {
        if self.changes.is_empty() {
            return Ok(Default::default());
        }
        let write = WriteTarget::of(self.workload, self.object).command(cluster_flags, self.asked);
        Ok((self.text(cluster_flags, &write, Value::clone)?, self.text(cluster_flags, &write, redact::setting)?))
    }

    pub(crate) fn commands(&self, cluster_flags: &ClusterFlags, shown: Redactor) -> Vec<String> {
        let kubectl = Kubectl { cluster_flags, object: &self.workload.source() };
        self.pending.map(|(patch, bookkeeping)| kubectl.edit(patch, bookkeeping, shown)).unwrap_or_default()
    }

    pub(crate) fn export(&self, shown: Redactor) -> Result<Export, Refusal> {
        let mut export = Export::default();
        for change in self.changes {
            let asked = self.asked.iter().find(|asked| asked.is_same_setting(change)).unwrap_or(change);
            export.add(self.object, self.workload, change, &asked.to, shown)?;
        }
        if let Some(rename) = self.workload.origin.as_ref().and_then(|origin| origin.rename.as_ref()) {
            export.set(rename.pointer, if self.pending.is_some() { &rename.to } else { &rename.from });
        }
        Ok(export)
    }

    fn text(&self, cluster_flags: &ClusterFlags, write: &str, shown: Redactor) -> Result<ReviewText, Refusal> {
        let rename = self.pending.and(self.workload.origin.as_ref()).and_then(|origin| origin.rename.as_ref());
        let renamed = rename
            .map(|rename| lines("revision", &format!("name: {}\n", rename.from), &format!("name: {}\n", rename.to)));
        let diffs = self
            .changes
            .iter()
            .map(|change| diff(&Change { from: shown(&change.from), to: shown(&change.to), ..change.clone() }));
        let export = self.export(shown)?;
        Ok(ReviewText {
            diff: diffs.chain(renamed).collect(),
            command: self.commands(cluster_flags, shown).join(" &&\n"),
            kustomize: format!("patches:\n{}", kustomize::entries(self.object, &export, TargetMatch::Loose)),
            snippet: kustomize::yaml(&export.snippet(self.object)),
            write: write.to_owned(),
            prefers_kustomize: Claim::of(self.object)
                .is_some_and(|claim| matches!(claim.driver, Driver::Kustomization | Driver::Application)),
        })
    }
}

fn diff(change: &Change) -> String {
    let yaml = |value: &Value| match value {
        Value::Null => String::new(),
        value => super::kustomize::yaml(&json!({change.field.key(): value})),
    };
    let before = yaml(&change.from);
    let after = yaml(&change.to);
    let place = change.container.as_ref().map_or("workload".to_owned(), |name| format!("container {name}"));
    lines(&place, &before, &after)
}

fn lines(place: &str, before: &str, after: &str) -> String {
    let lines = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(before, after);
    lines.unified_diff().context_radius(CONTEXT_LINES).header(place, place).to_string()
}
