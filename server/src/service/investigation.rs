//! Runs an investigation on one pod of a workload, with the caller's rights.

mod kept;
mod prober;
mod progress;
mod rounds;

use std::collections::BTreeSet;
use std::time::Duration;

use futures::channel::mpsc::unbounded;
use futures::{Stream, StreamExt, stream};
use health::edit::Endpoints;
use health::investigate::{self, Hints, Look, ServicePorts, Step, Suspect};
use health::probe_check::{Obstacle, Target, running_pods};
use health::record::checks::Origin;
use health::view::{Investigation, LogExcerpt};
use health::{Diagnosis, Key, assess};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

pub use self::kept::kept;
pub(super) use self::kept::may_read_answers;
use self::prober::PodProber;
use self::progress::Progress;
use self::rounds::Rounds;
use super::pod_client::PodClient;
use super::{Authorized, ServiceError, clues, logs, try_probe};
use crate::index::{KeptInvestigation, TemplateVersion};

pub const LONGEST_BACK_OFF: Duration = health::model::pod::LONGEST_BACK_OFF.duration();
const LOG_LINES: u32 = 20;
const MAX_LOGS: usize = 4;

static CONCURRENT_INVESTIGATIONS: Semaphore = Semaphore::const_new(64);

pub struct Request {
    /// The pod to investigate. The default is the pod of the first diagnosis, or else a ready pod behind a Service
    /// whose port is in doubt.
    pub pod: Option<String>,
    /// How long to wait for a container to run.
    pub wait: Duration,
}

pub enum Update {
    /// The investigation waits. The text says for what.
    Waiting(String),
    Checked(Step),
    Finished(Result<Investigation, ServiceError>),
}

/// Starts an investigation. Its last update is [`Update::Finished`]. To cancel it, drop the stream.
///
/// The fixes in the result are not redacted.
pub fn start(
    authorized: &Authorized,
    key: &Key,
    request: Request,
) -> Result<impl Stream<Item = Update> + use<>, ServiceError> {
    authorized.with_evidence(key, |_| ())?;
    let turn = take_turn()?;
    let (listener, updates) = unbounded();
    let authorized = authorized.clone();
    let key = key.clone();
    let running = stream::once(async move {
        let _turn = turn;
        let progress = Progress::new(listener.clone());
        _ = listener.unbounded_send(Update::Finished(run(&authorized, &key, request, progress).await));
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
    let progress = &mut Progress::new(unbounded().0);
    investigate::find_endpoints(found, &mut PodProber { client, progress, hints: &Hints::default() }).await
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
    request: Request,
    mut progress: Progress,
) -> Result<Investigation, ServiceError> {
    let deadline = Instant::now() + request.wait;
    // Only a caller who may read logs gets their clues, and the addresses in them.
    let informed = &clues::for_workload(authorized, key).await;
    let diagnoses = informed.assessment(key)?.diagnoses;
    let is_current = |pod: &String| diagnoses.iter().any(|diagnosis| diagnosis.pod.as_ref() == Some(pod));
    let first_pod = || diagnoses.iter().find_map(|diagnosis| diagnosis.pod.clone());
    let ports_of =
        |pod: Option<&str>| authorized.with_evidence(key, |evidence| ServicePorts::of(evidence, pod)).ok()?;
    let asked = request.pod.filter(|pod| is_current(pod) || ports_of(Some(pod)).is_some());
    let Some(pod) = asked.or_else(first_pod).or_else(|| ports_of(None).map(|ports| ports.pod)) else {
        return Ok(Investigation { diagnoses, ..Investigation::default() });
    };
    let now = authorized.assessed_at();
    let (template, suspects) = authorized
        .with_evidence(key, |evidence| (TemplateVersion::of(evidence.workload), Suspect::all(evidence, &pod, now)))?;
    let of_pod = diagnoses.iter().filter(|diagnosis| diagnosis.pod.as_ref() == Some(&pod));
    let named = of_pod.filter_map(|diagnosis| diagnosis.container.clone());
    let containers: BTreeSet<String> = named.chain(suspects.iter().map(|(name, _)| name.clone())).collect();
    await_hook_output(authorized, key, deadline, &progress).await;
    let mut looks = Vec::new();
    for (container, suspect) in suspects {
        let listeners = informed
            .with_evidence(key, |evidence| Vec::from_iter(evidence.listeners(&pod, &container).into_iter().cloned()))?;
        let rounds = Rounds { authorized, key, pod: &pod, container: &container, listeners, deadline };
        match look_at(&rounds, suspect, &mut progress).await {
            Ok(look) => looks.push(look),
            Err(obstacle) => progress.checked(Step::not_sent(&pod, &container, &obstacle)),
        }
    }
    let mut service_ports = ports_of(Some(&pod));
    let requests_left = progress.requests_left;
    if let Some(ports) = &mut service_ports
        && let Err(obstacle) = test_ports(authorized, key, ports, &mut progress).await
    {
        progress.checked(Step { purpose: "The Service's port", ..Step::not_sent(&pod, &ports.container, &obstacle) });
    }
    let service_ports = service_ports.filter(|_| progress.requests_left < requests_left);
    let origin = if looks.is_empty() && service_ports.is_none() { None } else { Some(origin(authorized, &pod).await) };
    let mut probes = Vec::new();
    if let Some(origin) = &origin {
        probes.extend(looks.into_iter().map(|(suspect, look)| look.keep(&suspect, origin.clone())));
        probes.extend(service_ports.map(|ports| ports.keep(origin.clone())));
    }
    let checks = progress.into_steps(&probes);
    if let Some(origin) = origin.clone() {
        let kept = KeptInvestigation { template, origin, steps: checks.clone(), probes };
        authorized.backend.store.update(|index| index.keep_investigation(key, kept));
    }
    let diagnoses = kept(&clues::for_workload(authorized, key).await, key, Some(&pod)).await?.diagnoses;
    let mut logs = Vec::new();
    for container in containers.into_iter().take(MAX_LOGS) {
        logs.push(last_lines(authorized, key, &pod, container).await);
    }
    Ok(Investigation { investigated: origin, checks, diagnoses, logs })
}

/// A dashboard that has just started has missed the few seconds in which the kubelet shows a failed hook's output.
async fn await_hook_output(authorized: &Authorized, key: &Key, deadline: Instant, progress: &Progress) {
    let mut changes = authorized.changes();
    let is_awaited =
        || authorized.assessment(key).is_ok_and(|it| it.diagnoses.iter().any(|found| found.leads.awaits_hook_output));
    if authorized.status().saved.is_none() && is_awaited() {
        progress.waiting("Waiting for the postStart hook to fail again, to see its output.".to_owned());
        while matches!(timeout_at(deadline, changes.changed()).await, Ok(Ok(()))) && is_awaited() {}
    }
}

async fn origin(authorized: &Authorized, pod: &str) -> Origin {
    Origin { pod: pod.to_owned(), at: authorized.now(), user: authorized.cluster.user().await.ok() }
}

async fn look_at(
    rounds: &Rounds<'_>,
    suspect: Result<Suspect, Obstacle>,
    progress: &mut Progress,
) -> Result<(Suspect, Look), Obstacle> {
    check_may_send(rounds.authorized)?;
    let suspect = suspect?;
    let look = rounds.run(&suspect, progress).await?;
    Ok((suspect, look))
}

async fn test_ports(
    authorized: &Authorized,
    key: &Key,
    ports: &mut ServicePorts,
    progress: &mut Progress,
) -> Result<(), Obstacle> {
    check_may_send(authorized)?;
    let now = authorized.now();
    let target = authorized
        .with_evidence(key, |evidence| {
            Target::new(evidence, &assess(evidence, now), &ports.pod, &ports.container, now)
        })?
        .ok_or_else(|| Obstacle(format!("The pod `{}` has ended.", ports.pod)))?;
    let client = PodClient::open(authorized, &key.namespace, target).await?;
    ports.test(&mut PodProber { client, progress, hints: &Hints::default() }).await
}

fn check_may_send(authorized: &Authorized) -> Result<(), Obstacle> {
    if authorized.status().saved.is_some() {
        return Err(Obstacle("This dashboard shows files, so there is no live pod.".to_owned()));
    }
    Ok(try_probe::check_may_try(authorized)?)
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
