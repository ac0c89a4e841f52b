//! Sends a probe to one pod with the caller's rights, and follows its redirects. Try and the investigation share it.

use health::probe_check::{
    self, Answer, Call, Env, Fault, Hop, Network, Obstacle, Prober, Question, REDIRECT_LIMIT, Redactor, Reply, Target,
    Transport,
};
use health::redact::Unredacted;
use health::{Container, Key, Kind, Setting};
use serde_json::Value;
use std::time::Duration;

use super::{Authorized, ServiceError};
use crate::cluster::{Attempt, Lookup, Permission, Pick};

pub(crate) struct PodClient<'a> {
    authorized: &'a Authorized,
    namespace: &'a str,
    pub(crate) target: Target,
    pub(crate) env: Env,
}

impl<'a> PodClient<'a> {
    /// Reads the pod's address, env and runtime, which the index does not keep.
    pub(crate) async fn open(
        authorized: &'a Authorized,
        namespace: &'a str,
        mut target: Target,
    ) -> Result<Self, ServiceError> {
        let pod = read_pod(authorized, namespace, &target.pod).await?;
        if pod.is_object() && pod["metadata"]["uid"] != target.uid {
            return Err(ServiceError::NotFound(format!("The pod {} has just been replaced.", target.pod)));
        }
        target.address = pod["status"]["podIP"].as_str().map(str::to_owned);
        target.network = Network::of(&pod, authorized.cluster.is_local());
        let env = if pod.is_object() { Env::of(&pod, &target.container.name) } else { Env::default() };
        Ok(Self { authorized, namespace, target, env })
    }

    pub(crate) async fn ask(&self, question: &Question, max_requests: usize) -> Result<Reply, Obstacle> {
        let probe = &question.probe;
        let (call, usual) =
            probe_check::plan(probe, &self.target, &self.env).map_err(|judgement| Obstacle(judgement.summary))?;
        let transport = if question.on_loopback { Transport::PortForward } else { usual };
        Ok(self.send(probe, call, transport, max_requests).await?)
    }

    /// Sends at most `max_requests`, the first and its redirects.
    pub(crate) async fn send(
        &self,
        setting: &Setting,
        mut call: Call,
        mut transport: Transport,
        max_requests: usize,
    ) -> Result<Reply, ServiceError> {
        let own_host = setting.handler().host().filter(|host| !host.is_empty()).or(self.target.address.as_deref());
        let host = own_host.unwrap_or("localhost");
        let host = if host.contains(':') { format!("[{host}]") } else { host.to_owned() };
        let mut took = Duration::ZERO;
        let mut redirects = Vec::new();
        let mut permitted = None;
        loop {
            if permitted.replace(transport) != Some(transport) {
                check_right(self.authorized, self.namespace, &self.target.pod, transport).await?;
            }
            let attempt = Attempt {
                namespace: self.namespace,
                pod: &self.target.pod,
                container: &self.target.container.name,
                host: &host,
                call: &call,
                transport,
                max_wait: probe_check::max_wait(setting.probe().timeout).saturating_sub(took),
            };
            let attempted = self.authorized.cluster.attempt(&attempt).await?;
            took += attempted.took;
            let hop = match &call {
                Call::Http(request) => request.after(&attempted.answer, own_host),
                _ => Hop::Elsewhere,
            };
            let answer = match hop {
                Hop::Elsewhere => attempted.answer,
                Hop::Within(_) if redirects.len() + 1 >= max_requests.min(REDIRECT_LIMIT) => {
                    Unredacted::new(Answer::Fault(Fault::TooManyRedirects))
                }
                Hop::Within(next) if !self.target.owns(next.port) => {
                    let why = "it redirects to another port on its node's network";
                    Unredacted::new(Answer::Fault(Fault::NoWay(why.to_owned())))
                }
                Hop::Within(next) => {
                    redirects.push(next.path().into());
                    if transport == Transport::Proxy {
                        transport = next.transport();
                    }
                    call = Call::Http(next);
                    continue;
                }
            };
            // The pod may echo the credentials of the probe that was sent, or those of its own probes.
            let sent =
                Container { settings: [Some(setting.clone()), None, None, None, None, None], ..Default::default() };
            let containers = [sent, self.target.container.clone(), self.target.running.clone()];
            let redactor = Redactor { containers: &containers, env: &self.env };
            return Ok(redactor.reply(&answer, &redirects, took, transport));
        }
    }
}

impl Prober for &PodClient<'_> {
    async fn send(&mut self, question: &Question) -> Result<Reply, Obstacle> {
        self.ask(question, REDIRECT_LIMIT).await
    }

    fn requests_left(&self) -> usize {
        REDIRECT_LIMIT
    }

    fn target(&self) -> &Target {
        &self.target
    }
}

/// Returns null if the pod cannot be read. A caller who sees the pod's state may list it, but need not have `get`.
async fn read_pod(authorized: &Authorized, namespace: &str, name: &str) -> Result<Value, ServiceError> {
    let key = Key { namespace: namespace.to_owned(), kind: Kind::Pod, name: name.to_owned() };
    match authorized.cluster.get(&key).await {
        Err(error) if error.code() == Some(404) => Ok(Value::Null),
        Err(error) if error.code() == Some(403) => {
            let lookup = Lookup {
                api_version: "v1",
                plural: "pods",
                namespace: Some(key.namespace),
                pick: Pick::Listed(key.name),
            };
            let listed = authorized.cluster.find(&lookup).await.unwrap_or_default();
            Ok(listed.first().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default())
        }
        read => Ok(read?),
    }
}

/// Returns what a caller needs to send a request to a pod.
pub(super) fn permissions(namespace: &str, pod: &str, transport: Transport) -> Vec<Permission> {
    // `create` is checked too. Older API servers need only `get` for a WebSocket, which would let a reader run
    // commands.
    let verbs: &[&str] = if transport == Transport::Proxy { &["get"] } else { &["get", "create"] };
    let permission = |verb: &&'static str| Permission {
        verb,
        group: "",
        resource: "pods",
        subresource: transport.subresource(),
        namespace: namespace.to_owned(),
        name: pod.to_owned(),
    };
    verbs.iter().map(permission).collect()
}

pub(crate) async fn check_right(
    authorized: &Authorized,
    namespace: &str,
    pod: &str,
    transport: Transport,
) -> Result<(), ServiceError> {
    let needed = permissions(namespace, pod, transport);
    for permission in &needed {
        if !authorized.rights.allows(permission).await? {
            let verbs: Vec<&str> = needed.iter().map(|permission| permission.verb).collect();
            return Err(ServiceError::Forbidden(format!(
                "Trying this probe needs the right to {} pods/{} in {namespace}.",
                verbs.join(" and "),
                transport.subresource()
            )));
        }
    }
    Ok(())
}
