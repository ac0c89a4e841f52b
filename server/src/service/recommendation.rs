//! Recommends settings for a workload, from what was measured and from what one of its pods answers.

use std::time::Duration;

use futures::StreamExt;
use health::edit::{Endpoints, Measurements, Recommendation};
use health::rules::PortOwner;
use health::{Diagnosis, Key, assess};

use super::investigation::{self, Request, Update};
use super::{Authorized, ServiceError, try_probe};

/// The caller waits for a page, so a container that is down gets only this long to start.
const MAX_WAIT: Duration = Duration::from_secs(10);
const FROM_ANOTHER_SITE: &str = "The request came from another site, so nothing was sent to a pod.";

/// A link on another site must not make probescope send requests to pods, so `is_asked_here` is false for it.
pub(crate) async fn recommend(
    authorized: &Authorized,
    key: &Key,
    port_owners: &[PortOwner],
    is_asked_here: bool,
) -> Result<Recommendation, ServiceError> {
    let now = authorized.assessed_at();
    let (subject, mut measured) = authorized
        .with_evidence(key, |evidence| (evidence.for_rules(), Measurements::of(evidence, &assess(evidence, now))))?;
    let subject = subject.with_port_owners(port_owners).map_err(ServiceError::invalid)?;
    let refusal = match try_probe::check_may_try(authorized) {
        Err(refusal) => Some(refusal.to_string()),
        Ok(()) => (!is_asked_here).then(|| FROM_ANOTHER_SITE.to_owned()),
    };
    let is_unchecked = |found: &&Diagnosis| found.probe.is_some() && found.investigated.is_none();
    let unchecked_pod = measured.diagnoses.iter().filter(is_unchecked).find_map(|found| found.pod.clone());
    if let Some(pod) = unchecked_pod.filter(|_| refusal.is_none()) {
        measured.diagnoses = investigated(authorized, key, pod).await?;
    }
    measured.endpoints = Endpoints::wanted(&subject);
    for found in measured.endpoints.iter_mut().filter(|found| found.remark.is_none()) {
        let obstacle = match &refusal {
            None => investigation::find_endpoints(authorized, key, found).await.err().map(|obstacle| obstacle.0),
            Some(refusal) => Some(refusal.clone()),
        };
        if let Some(why) = obstacle {
            found.remark = Some(format!("Port {} of `{}` could not be checked. {why}", found.port, found.container));
        }
    }
    let recommendation = Recommendation::new(&subject, &measured);
    Ok(if authorized.access(key).await.sees_credentials() { recommendation } else { recommendation.redacted() })
}

async fn investigated(authorized: &Authorized, key: &Key, pod: String) -> Result<Vec<Diagnosis>, ServiceError> {
    let mut updates = investigation::start(authorized, key, Request { pod: Some(pod), wait: MAX_WAIT })?;
    while let Some(update) = updates.next().await {
        if let Update::Finished(result) = update {
            return Ok(result?.diagnoses);
        }
    }
    Err(ServiceError::Unavailable("The investigation was stopped. Try again.".to_owned()))
}
