//! Implements Try, which runs a saved or drafted probe once on a pod of the workload, with the caller's rights.

mod run;

use std::time::Duration;

use futures::future::join_all;
use health::edit::Refusal;
use health::model::template::DEFAULT_GRACE;
use health::model::validate;
use health::probe_check::{Outcome, Target, Trial, TrialRequest, running_pods};
use health::{Change, Handler, Key, Probe, Setting, assess};
use tokio::time::timeout;

use self::run::Run;
use super::pod_client::PodClient;
use super::{Authorized, ServiceError};

/// The longest that a review waits for its trials. A probe with the default timeout can time out within it, on both
/// ways to the pod.
pub(super) const REVIEW_TRIAL_TIMEOUT: Duration = Duration::from_millis(4_500);
const REVIEW_TRIALS: usize = 6;

pub(crate) fn check_may_try(authorized: &Authorized) -> Result<(), ServiceError> {
    match authorized.read_only {
        true => Err(ServiceError::Forbidden("This dashboard is read-only, so it sends nothing to pods.".to_owned())),
        false => Ok(()),
    }
}

/// Returns the pods that a probe of `container` can be tried on. The default pod is first.
pub(crate) fn pods_to_try(authorized: &Authorized, key: &Key, container: &str) -> Result<Vec<String>, ServiceError> {
    check_may_try(authorized)?;
    authorized
        .with_evidence(key, |evidence| {
            evidence.workload.template.container(container)?;
            Some(running_pods(evidence, container).iter().map(|observed| observed.pod.name.clone()).collect())
        })?
        .ok_or_else(|| ServiceError::NotFound(format!("{} has no container named {container}.", key.name)))
}

pub(crate) async fn try_probe(
    authorized: &Authorized,
    key: &Key,
    request: &TrialRequest,
) -> Result<Trial, ServiceError> {
    Ok(prepare_run(authorized, key, request).await?.finish().await?.0)
}

/// Returns a warning for each of `changes` that fails on a live pod. It runs no exec probe, and ignores unclear
/// results.
pub(super) async fn warn_of_failures(authorized: &Authorized, key: &Key, changes: &[Change]) -> Vec<String> {
    let trials = changes.iter().filter(|change| is_worth_trying(change)).take(REVIEW_TRIALS).map(|change| async {
        let container = change.container.clone()?;
        let probe = Some(change.to.clone());
        let request = TrialRequest { container, field: change.field, probe, pod: None };
        let run = async { prepare_run(authorized, key, &request).await?.finish().await };
        let (trial, excused) = timeout(REVIEW_TRIAL_TIMEOUT, run).await.ok()?.ok()?;
        let verb = match trial.result {
            Outcome::Failed if !excused => "fails",
            Outcome::Errored => "cannot run",
            _ => return None,
        };
        Some(format!("The new {} {verb} on the live pod {}. {}", change.subject(), trial.pod, trial.summary))
    });
    join_all(trials).await.into_iter().flatten().collect()
}

async fn prepare_run<'a>(
    authorized: &'a Authorized,
    key: &'a Key,
    request: &TrialRequest,
) -> Result<Run<'a>, ServiceError> {
    let TrialRequest { container, field, probe, pod } = request;
    let pods = pods_to_try(authorized, key, container)?;
    if field.probe().is_none() {
        return Err(invalid("field", format!("Only a probe can be tried, and not the {}.", field.label())));
    }
    let stored = authorized.with_evidence(key, |evidence| evidence.workload.template.container(container).cloned())?;
    let with_port = |mut probe: serde_json::Value| {
        stored.iter().for_each(|container| container.spell_out_port(&mut probe));
        let setting = Setting::from_value(&probe)?;
        Some(stored.as_ref().and_then(|container| container.rewritten(*field, &setting)).unwrap_or(setting))
    };
    let draft = probe.clone().and_then(with_port);
    if let Some(problem) =
        draft.iter().flat_map(|setting| validate::problems(*field, &setting.value(), DEFAULT_GRACE)).next()
    {
        return Err(invalid(format!("probe.{}", problem.path).trim_end_matches('.'), problem.message));
    }
    let saved = stored.as_ref().and_then(|container| with_port(container.in_force(*field)?.value()));
    let setting =
        draft.or(saved).ok_or_else(|| ServiceError::NotFound(format!("{container} has no {}.", field.label())))?;
    if matches!(setting.handler(), Handler::Exec { .. }) && !authorized.backend.allow_exec {
        let message =
            "Trying an exec probe runs its command in the pod. To allow that, start probescope with --allow-exec.";
        return Err(ServiceError::Forbidden(message.to_owned()));
    }
    let gone =
        |pod: &str| ServiceError::NotFound(format!("{} has no pod {pod} in which {container} is running.", key.name));
    let pod = match pod {
        Some(pod) => pods.iter().find(|known| *known == pod).ok_or_else(|| gone(pod))?,
        None => pods.first().ok_or_else(|| invalid("pod", format!("Container {container} is not running.")))?,
    };
    let target = authorized.with_evidence(key, |evidence| {
        Target::new(evidence, &assess(evidence, authorized.now()), pod, container, authorized.now())
    })?;
    let client = PodClient::open(authorized, &key.namespace, target.ok_or_else(|| gone(pod))?).await?;
    Ok(Run { client, field: *field, setting })
}

/// Returns whether one run can test the change. That is true only for a new handler or a shorter timeout.
fn is_worth_trying(change: &Change) -> bool {
    let (before, _) = Probe::read(&change.from);
    let (after, _) = Probe::read(&change.to);
    change.field.probe().is_some()
        && after.handler.port().is_some()
        && (before.handler != after.handler || after.timeout < before.timeout)
}

fn invalid(field: &str, message: String) -> ServiceError {
    Refusal::Invalid { container: None, field: Some(field.to_owned()), message }.into()
}
