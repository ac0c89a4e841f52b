//! Does the cluster's part of a drill: it chooses a pod, evicts it, and follows its stop. The requests to the user's
//! URL are sent by the command, so that no handler can send one.

pub(crate) mod route;

use std::time::Duration;

use health::drill::{self, Obstacle, Record, Route, Verdict};
use health::rules::{PortOwner, RuleInput};
use health::{Change, Changes, Key, Seconds, assess};
use k8s_openapi::api::discovery::v1::{Endpoint, EndpointSlice};

use super::{Authorized, ServiceError, explain};
use crate::cluster::{ClusterError, Lookup, Pick};

const ENDPOINTS_INTERVAL: Duration = Duration::from_millis(200);
const NEW_POD_WAIT: Seconds = Seconds(300);

/// The pod that a drill will evict.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub(crate) key: Key,
    pub(crate) pod: String,
    uid: String,
    pub(crate) ready: usize,
    /// Whether a pod is so new that a balancer may still hold the one that it replaced.
    pub(crate) has_new_pods: bool,
    /// The Services that send traffic to the workload. The list is empty if they cannot be read.
    services: Vec<String>,
    subject: RuleInput,
}

/// A verdict whose fix is safe to print.
pub(crate) struct Conclusion {
    pub(crate) verdict: Verdict,
    pub(crate) fix: Option<Changes>,
    /// The fix as a kubectl command, with credentials hidden.
    pub(crate) command: Option<String>,
    pub(crate) cautions: Vec<String>,
}

pub(crate) fn plan(
    authorized: &Authorized,
    key: &Key,
    port_owners: &[PortOwner],
) -> Result<Result<Plan, Obstacle>, ServiceError> {
    if authorized.is_read_only() {
        return Err(ServiceError::Forbidden("A drill evicts a pod, which --read-only does not allow.".to_owned()));
    }
    let now = authorized.assessed_at();
    let subject = authorized.with_evidence(key, |evidence| evidence.for_rules())?;
    let subject = subject.with_port_owners(port_owners).map_err(ServiceError::invalid)?;
    authorized.with_evidence(key, |evidence| {
        let pod = drill::choose_pod(evidence, &assess(evidence, now))?;
        Ok(Plan {
            key: key.clone(),
            subject,
            pod: pod.name.clone(),
            uid: pod.uid.clone(),
            ready: evidence.pods().iter().filter(|observed| observed.pod.is_serving()).count(),
            has_new_pods: evidence.pods().iter().any(|observed| now - observed.pod.created < NEW_POD_WAIT),
            services: evidence
                .services
                .iter()
                .flatten()
                .filter(|it| it.sends_traffic())
                .map(|it| it.name.clone())
                .collect(),
        })
    })
}

/// Begins the record. It fails if the workload can no longer spare the pod that the user agreed to.
pub(crate) fn begin(authorized: &Authorized, plan: &Plan) -> Result<Record, ServiceError> {
    let now = authorized.assessed_at();
    let changed =
        |how: String| ServiceError::Unavailable(format!("The workload has changed, so no pod was evicted. {how}"));
    if !authorized.is_reachable() {
        return Err(ServiceError::Unavailable("The cluster is out of touch, so no pod was evicted.".to_owned()));
    }
    authorized.with_evidence(&plan.key, |evidence| match drill::choose_pod(evidence, &assess(evidence, now)) {
        Ok(pod) if pod.uid == plan.uid => Ok(Record::new(evidence, &plan.subject, pod, now)),
        Ok(_) => Err(changed("Start the drill again.".to_owned())),
        Err(obstacle) => Err(changed(obstacle.to_string())),
    })?
}

pub(crate) async fn evict(authorized: &Authorized, plan: &Plan) -> Result<(), ServiceError> {
    let pod = &plan.pod;
    authorized.cluster.evict(&plan.key.namespace, pod, &plan.uid).await.map_err(|error| {
        ServiceError::Unavailable(match &error {
            ClusterError::Refused { code: ..500, causes, .. } => {
                let reasons =
                    causes.iter().filter(|cause| cause.field.is_empty()).map(|cause| format!(" {}.", cause.message));
                format!("The cluster refused to evict {pod}: {error}{}", reasons.collect::<String>())
            }
            // The Eviction API gives this refusal the status 500.
            ClusterError::Refused { message, .. } if message.contains("more than one PodDisruptionBudget") => {
                format!("The cluster refused to evict {pod}: {error}")
            }
            _ => format!("It is not known whether {pod} was evicted: {error}"),
        })
    })
}

pub(crate) fn observe(authorized: &Authorized, plan: &Plan, record: &mut Record, at: f64) {
    // A workload that is deleted meanwhile shows no more steps, and the drill then ends at its time limit.
    _ = authorized.with_evidence(&plan.key, |evidence| record.observe(evidence, at));
}

/// Completes when no EndpointSlice has the pod as ready. The error says why that cannot be seen.
pub(crate) async fn endpoint_removed(authorized: &Authorized, plan: &Plan) -> Result<(), String> {
    loop {
        let is_ready = endpoints(authorized, plan).await?.into_iter().any(|endpoint| {
            endpoint.target_ref.is_some_and(|target| target.uid.as_ref() == Some(&plan.uid))
                && endpoint.conditions.and_then(|conditions| conditions.ready) != Some(false)
        });
        if !is_ready {
            return Ok(());
        }
        tokio::time::sleep(ENDPOINTS_INTERVAL).await;
    }
}

async fn endpoints(authorized: &Authorized, plan: &Plan) -> Result<Vec<Endpoint>, String> {
    if plan.services.is_empty() {
        return Err("no Service is known to select the pod".to_owned());
    }
    let lookup = Lookup {
        api_version: "discovery.k8s.io/v1",
        plural: "endpointslices",
        namespace: Some(plan.key.namespace.clone()),
        pick: Pick::Labels(format!("kubernetes.io/service-name in ({})", plan.services.join(","))),
    };
    let slices = authorized.cluster.find(&lookup).await.map_err(|error| error.to_string())?;
    let slices = slices.iter().filter_map(|json| serde_json::from_str::<EndpointSlice>(json).ok());
    Ok(slices.flat_map(|slice| slice.endpoints).collect())
}

pub(crate) async fn conclude(
    authorized: &Authorized,
    plan: &Plan,
    record: &Record,
    route: &Route,
) -> Result<Conclusion, ServiceError> {
    // The drill has measured one more stop.
    let subject = authorized.with_evidence(&plan.key, |evidence| evidence.for_rules())?;
    let verdict = drill::judge(record, &RuleInput { port_owners: plan.subject.port_owners.clone(), ..subject }, route);
    let mut conclusion = Conclusion { verdict, fix: None, command: None, cautions: Vec::new() };
    let Some((_, changes)) = conclusion.verdict.fix.clone() else { return Ok(conclusion) };
    match explain::redacted_command(authorized, &plan.key, &changes).await {
        Ok((command, blocks_deploy)) => {
            conclusion.command = Some(command);
            conclusion.cautions.extend(blocks_deploy);
        }
        Err(error) => conclusion.cautions.push(format!("No command is given for the fix. {error}")),
    }
    // The output goes to the logs of pipelines, and a fix with a hidden credential could not be applied.
    if changes.iter().map(Change::redacted).eq(changes.iter().cloned()) {
        conclusion.fix = Some(Changes { changes });
    } else {
        conclusion
            .cautions
            .push("The hook holds a credential, which is hidden. Put it back before you use the command.".to_owned());
    }
    Ok(conclusion)
}
