//! Runs an investigation on one pod of a workload, with the caller's rights.

mod prober;
mod rounds;

use std::time::Duration;

use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::{Stream, StreamExt, stream};
use health::assess::causes::{Discovery, by_container, revise};
use health::edit::Endpoints;
use health::trial::investigation::{self, REQUEST_LIMIT, Step, Suspect};
use health::trial::{Obstacle, Target, running_pods};
use health::view::{Investigation, LogExcerpt};
use health::{Diagnosis, Key, assess};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use self::prober::PodProber;
use self::rounds::Rounds;
use super::pod_client::PodClient;
use super::{Authorized, ServiceError, logs, trial};

/// The kubelet waits at most five minutes before it restarts a container.
pub(crate) const LONGEST_BACK_OFF: Duration = Duration::from_secs(330);
const LOG_LINES: u32 = 20;
const MAX_LOGS: usize = 4;

static CONCURRENT_INVESTIGATIONS: Semaphore = Semaphore::const_new(64);

pub(crate) struct Request {
    /// The pod to investigate. The default is the pod of the first diagnosis.
    pub(crate) pod: Option<String>,
    /// How long to wait for a container to run.
    pub(crate) wait: Duration,
}

pub(crate) enum Update {
    /// The investigation waits. The text says for what.
    Waiting(String),
    Checked(Step),
    Finished(Result<Investigation, ServiceError>),
}

/// The checks so far, and the listener that hears of each.
struct Progress {
    listener: UnboundedSender<Update>,
    checks: Vec<Step>,
    requests_left: usize,
}

impl Progress {
    fn waiting(&self, text: String) {
        _ = self.listener.unbounded_send(Update::Waiting(text));
    }

    fn checked(&mut self, step: Step) {
        _ = self.listener.unbounded_send(Update::Checked(step.clone()));
        self.checks.push(step);
    }
}

/// Starts an investigation. Its last update is [`Update::Finished`]. To cancel it, drop the stream.
///
/// The fixes in the result are not redacted.
pub(crate) fn start(
    authorized: &Authorized,
    key: &Key,
    request: Request,
) -> Result<impl Stream<Item = Update> + use<>, ServiceError> {
    let diagnoses = authorized.assessment(key)?.diagnoses;
    let turn = take_turn()?;
    let (listener, updates) = unbounded();
    let authorized = authorized.clone();
    let key = key.clone();
    let running = stream::once(async move {
        let _turn = turn;
        let progress = Progress { listener: listener.clone(), checks: Vec::new(), requests_left: REQUEST_LIMIT };
        _ = listener.unbounded_send(Update::Finished(run(&authorized, &key, diagnoses, request, progress).await));
    });
    Ok(stream::select(updates, running.filter_map(|()| std::future::ready(None))).boxed())
}

/// Asks one running pod for the usual health paths on the port of `found`, and fills in the rest of it.
pub(super) async fn find_endpoints(authorized: &Authorized, key: &Key, found: &mut Endpoints) -> Result<(), Obstacle> {
    let _turn = take_turn()?;
    let container = &found.container;
    let now = authorized.now();
    let chosen = authorized.with_evidence(key, |evidence| {
        let pod = running_pods(evidence, container).first()?.pod;
        Target::new(evidence, &assess(evidence, now), &pod.name, container, now)
    })?;
    let target = chosen.ok_or_else(|| Obstacle(format!("Container `{container}` is not running.")))?;
    found.pod.clone_from(&target.pod);
    let client = PodClient::open(authorized, &key.namespace, target).await?;
    let progress = &mut Progress { listener: unbounded().0, checks: Vec::new(), requests_left: REQUEST_LIMIT };
    investigation::find_endpoints(found, &mut PodProber { client, progress }).await
}

fn take_turn() -> Result<SemaphorePermit<'static>, ServiceError> {
    let busy = |_| ServiceError::Unavailable("Too many investigations are running. Try again.".to_owned());
    CONCURRENT_INVESTIGATIONS.try_acquire().map_err(busy)
}

/// Hides the credentials in the fixes from a caller who may not edit the workload.
pub(crate) async fn for_caller(authorized: &Authorized, key: &Key, investigation: Investigation) -> Investigation {
    match authorized.access(key).await.sees_credentials() {
        true => investigation,
        false => Investigation {
            diagnoses: investigation.diagnoses.iter().map(Diagnosis::redacted).collect(),
            ..investigation
        },
    }
}

async fn run(
    authorized: &Authorized,
    key: &Key,
    diagnoses: Vec<Diagnosis>,
    request: Request,
    mut progress: Progress,
) -> Result<Investigation, ServiceError> {
    let deadline = Instant::now() + request.wait;
    let is_current = |pod: &String| diagnoses.iter().any(|diagnosis| diagnosis.pod.as_ref() == Some(pod));
    let first_pod = || diagnoses.iter().find_map(|diagnosis| diagnosis.pod.clone());
    let Some(pod) = request.pod.filter(is_current).or_else(first_pod) else {
        return Ok(Investigation { diagnoses, ..Investigation::default() });
    };
    let mut containers: Vec<String> = Vec::new();
    let mut investigated = Vec::new();
    let mut revised = Vec::new();
    for diagnosis in diagnoses {
        let mut parts = authorized.with_evidence(key, |evidence| by_container(evidence, &diagnosis))?;
        parts.retain(|part| part.pod.as_ref() == Some(&pod));
        let known = revised.len();
        for part in parts {
            let Some(container) = part.container.clone() else { continue };
            containers.extend((!containers.contains(&container)).then(|| container.clone()));
            let subject = (container.clone(), part.probe);
            let now = authorized.assessed_at();
            let suspect = authorized.with_evidence(key, |evidence| Suspect::of(evidence, &part, now))?;
            let Some(suspect) = suspect.filter(|_| !investigated.contains(&subject)) else { continue };
            investigated.push(subject);
            let rounds = Rounds { authorized, key, pod: &pod, container: &container, deadline };
            match discover(&rounds, suspect, &mut progress).await {
                // One of several suspected containers is cleared by its pass.
                Ok(discovery) if diagnosis.container.is_none() && discovery.passes() => {}
                Ok(discovery) => {
                    let now = authorized.assessed_at();
                    revised.push(authorized.with_evidence(key, |evidence| revise(evidence, &part, &discovery, now))?);
                }
                Err(obstacle) => progress.checked(Step::not_sent(&pod, &container, &obstacle)),
            }
        }
        revised.extend((revised.len() == known).then_some(diagnosis));
    }
    let mut logs = Vec::new();
    for container in containers.into_iter().take(MAX_LOGS) {
        logs.push(last_lines(authorized, key, &pod, container).await);
    }
    Ok(Investigation { checks: progress.checks, diagnoses: without_repeats(revised), logs })
}

async fn discover(
    rounds: &Rounds<'_>,
    suspect: Result<Suspect, Obstacle>,
    progress: &mut Progress,
) -> Result<Discovery, Obstacle> {
    if rounds.authorized.status().saved.is_some() {
        return Err(Obstacle("This dashboard shows files, so there is no live pod.".to_owned()));
    }
    trial::check_may_try(rounds.authorized)?;
    rounds.run(&suspect?, progress).await
}

/// Two probes can look different to the kubelet, and turn out to share one mistake.
fn without_repeats(diagnoses: Vec<Diagnosis>) -> Vec<Diagnosis> {
    let mut kept: Vec<Diagnosis> = Vec::new();
    for diagnosis in diagnoses {
        if !kept.iter().any(|known| known.cause == diagnosis.cause && known.container == diagnosis.container) {
            kept.push(diagnosis);
        }
    }
    kept
}

async fn last_lines(authorized: &Authorized, key: &Key, pod: &str, container: String) -> LogExcerpt {
    let read = |previous| logs::read(authorized, key, pod, &container, previous, LOG_LINES);
    // A container that has only just restarted has not yet logged its fault.
    let has_restarted = authorized.with_evidence(key, |evidence| {
        evidence
            .pods()
            .iter()
            .any(|observed| observed.pod.name == pod && observed.pod.has_just_restarted(&container, authorized.now()))
    });
    let earlier = if has_restarted == Ok(true) { read(true).await.ok() } else { None };
    let previous = earlier.is_some();
    let log = match earlier {
        Some(log) => Ok(log),
        None => read(false).await,
    };
    let error = log.as_ref().err().map(ServiceError::to_string);
    LogExcerpt { pod: pod.to_owned(), container, previous, text: log.ok().map(|log| log.text), error }
}

impl From<ServiceError> for Obstacle {
    fn from(error: ServiceError) -> Self {
        Obstacle(error.to_string())
    }
}
