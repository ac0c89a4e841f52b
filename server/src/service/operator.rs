//! Checks whether an operator serves `/startz`, which only a request to the running operator can show.

use health::model::operator;
use health::probe_check::{Outcome, TrialRequest};
use health::{Change, Field};
use tokio::time::timeout;

use super::Permit;
use super::try_probe::{self, REVIEW_TRIAL_TIMEOUT};

const RULE: &str = "operator-without-startup";

/// If `changes` are the fix for an operator that serves `/startz`, this returns that fix with `/startz`, and the
/// reason.
pub(crate) async fn prefer_startz(permit: &Permit, changes: &[Change]) -> Option<(Vec<Change>, String)> {
    let authorized = permit.authorized();
    let findings = authorized.assessment(permit.key()).ok()?.findings.findings;
    findings
        .iter()
        .find(|finding| finding.rule == RULE && finding.fix.as_ref().is_some_and(|fix| fix.changes == changes))?;
    let changes = operator::on_startz(changes);
    let Change { container, field, to, .. } =
        changes.iter().find(|change| change.field == Field::StartupProbe)?.clone();
    let request = TrialRequest { container: container?, field, probe: Some(to), pod: None };
    let trial =
        timeout(REVIEW_TRIAL_TIMEOUT, try_probe::try_probe(authorized, permit.key(), &request)).await.ok()?.ok()?;
    // Redirects are rejected, because a server that redirects every unknown path to its home page would pass too.
    (trial.result == Outcome::Passed && trial.status == Some(200) && trial.redirects.is_empty())
        .then(|| (changes, format!("This operator serves /startz on {}, so the startup probe asks that.", trial.pod)))
}
