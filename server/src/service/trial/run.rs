//! Runs one trial: it reads the pod, sends the probe, follows redirects, cross-checks a failure and redacts the reply.

use std::time::Duration;

use health::model::operator;
use health::text::words;
use health::trial::{self, Answer, Call, Env, Fault, Hop, Outcome, REDIRECT_LIMIT, Target, Transport, Trial, Witness};
use health::{Container, Field, Handler, Key, Kind, Setting};

use crate::cluster::{Attempt, Permission};
use crate::service::{Authorized, ServiceError};

const SENTENCE_LIMIT: usize = 600;
const LOOPBACK_NOTE: &str = "This went through a port-forward, which reaches the pod's loopback. The kubelet dials the \
                             pod's IP address, so a server that listens on only one of the two answers them differently.";

pub(crate) struct Run<'a> {
    pub(crate) authorized: &'a Authorized,
    pub(crate) namespace: &'a str,
    pub(crate) field: Field,
    pub(crate) setting: Setting,
    pub(crate) target: Target,
}

struct Exchange {
    answer: Answer,
    took: Duration,
    transport: Transport,
    redirects: Vec<String>,
}

impl Run<'_> {
    /// Runs the trial. The returned flag is true if the container did not answer but may still be starting.
    pub(crate) async fn finish(mut self) -> Result<(Trial, bool), ServiceError> {
        let env = self.read_pod().await?;
        let probe = self.setting.probe();
        let tried =
            Container { settings: [Some(self.setting.clone()), None, None, None, None, None], ..Default::default() };
        let containers = [tried, self.target.container.clone(), self.target.running.clone()];
        let conceal = |text: &str| trial::conceal(text, &containers, &env);
        let (call, transport) = match trial::plan(&self.setting, &self.target, &env) {
            Ok(planned) => planned,
            Err(judgement) => return Ok((self.report(judgement.outcome, judgement.summary), false)),
        };
        let mut exchange = self.send(&self.setting, call.clone(), transport).await?;
        let withheld = matches!(&probe.handler, Handler::Exec { command } if env.is_used_by(command));
        let clean = |text: &str| {
            if withheld { "the reason is withheld".to_owned() } else { words::shorten(&conceal(text), SENTENCE_LIMIT) }
        };
        if let Answer::GrpcError { message: text, .. }
        | Answer::Fault(Fault::Broken(text) | Fault::CannotStart(text) | Fault::NoWay(text)) = &mut exchange.answer
        {
            *text = clean(text);
        }
        let mut judgement = trial::judge(&exchange.answer, exchange.took, probe.timeout);
        if judgement.outcome == Outcome::Failed
            && let Some(witness) = self.witness_against(&call, &exchange, &env).await
        {
            judgement = judgement.doubted(witness.field.label());
        }
        let mut report = self.report(judgement.outcome, judgement.summary);
        let output: &[u8] = match &exchange.answer {
            Answer::Http { status, body, .. } => {
                report.status = Some(*status);
                body
            }
            Answer::Exited { code, output } => {
                report.exit_code = Some(*code);
                if withheld { &[] } else { output }
            }
            _ => &[],
        };
        if let Some(advice) = operator::startz_advice(&self.target.container, &probe.handler, report.status) {
            report.summary = format!("{} {advice}", report.summary);
        }
        (report.body, report.truncated) = trial::excerpt(output, conceal);
        report.checks = trial::checks(&report.body);
        report.transport = Some(exchange.transport);
        report.redirects = exchange.redirects.iter().map(|path| clean(path)).collect();
        report.latency_ms = (!matches!(exchange.answer, Answer::Fault(_) | Answer::Connected))
            .then(|| u32::try_from(exchange.took.as_millis()).unwrap_or(u32::MAX));
        let early = exchange.answer.is_silence() && self.target.is_early_for(self.field, probe);
        let left_running = transport == Transport::Exec && exchange.answer == Answer::Fault(Fault::TimedOut);
        let notes = [
            (exchange.transport == Transport::PortForward, LOOPBACK_NOTE),
            (withheld, "The command uses an env variable, so its output is not shown."),
            (left_running, "The kubelet would kill the command. Try cannot, so it may still be running."),
            (early, "The container may still be starting."),
            (self.target.outdated, "This pod was made from an older template."),
        ];
        report.notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect();
        Ok((report, early))
    }

    /// Reads the pod's address and env, which the index does not keep. Most probes can be tried without the right to
    /// get the pod.
    async fn read_pod(&mut self) -> Result<Env, ServiceError> {
        let key = Key { namespace: self.namespace.to_owned(), kind: Kind::Pod, name: self.target.pod.clone() };
        let pod = match self.authorized.cluster.get(&key).await {
            Ok(pod) => pod,
            Err(error) if matches!(error.code(), Some(403 | 404)) => return Ok(Env::default()),
            Err(error) => return Err(error.into()),
        };
        if pod["metadata"]["uid"] != self.target.uid {
            return Err(ServiceError::NotFound(format!("The pod {} has just been replaced.", key.name)));
        }
        self.target.address = pod["status"]["podIP"].as_str().map(str::to_owned);
        Ok(Env::of(&pod, &self.target.container.name))
    }

    async fn send(
        &self,
        setting: &Setting,
        mut call: Call,
        mut transport: Transport,
    ) -> Result<Exchange, ServiceError> {
        let own_host = setting.handler().host().filter(|host| !host.is_empty()).or(self.target.address.as_deref());
        let host = own_host.unwrap_or("localhost");
        let host = if host.contains(':') { format!("[{host}]") } else { host.to_owned() };
        let mut took = Duration::ZERO;
        let mut redirects = Vec::new();
        let mut permitted = None;
        loop {
            if permitted.replace(transport) != Some(transport) {
                self.check_right(transport).await?;
            }
            let attempt = Attempt {
                namespace: self.namespace,
                pod: &self.target.pod,
                container: &self.target.container.name,
                host: &host,
                call: &call,
                transport,
                max_wait: trial::max_wait(setting.probe().timeout).saturating_sub(took),
            };
            let attempted = self.authorized.cluster.attempt(&attempt).await?;
            took += attempted.took;
            let hop = match (&call, attempted.answer.redirect()) {
                (Call::Http(request), Some(location)) => request.follow(location, own_host),
                _ => Hop::Elsewhere,
            };
            let answer = match hop {
                Hop::Elsewhere => attempted.answer,
                Hop::Within(_) if redirects.len() + 1 >= REDIRECT_LIMIT => Answer::Fault(Fault::TooManyRedirects),
                Hop::Within(next) if !self.target.owns(next.port) => {
                    Answer::Fault(Fault::NoWay("it redirects to another port on its node's network".to_owned()))
                }
                Hop::Within(next) => {
                    redirects.push(next.path().to_owned());
                    if transport == Transport::Proxy {
                        transport = next.transport();
                    }
                    call = Call::Http(next);
                    continue;
                }
            };
            return Ok(Exchange { answer, took, transport, redirects });
        }
    }

    /// Finds a probe that passes for the kubelet but also fails from here. If there is one, this failure proves
    /// nothing.
    async fn witness_against(&self, call: &Call, exchange: &Exchange, env: &Env) -> Option<&Witness> {
        if let Some(twin) = self.target.twin_of(self.setting.probe()) {
            return Some(twin);
        }
        let control = self.target.control_for(call.port()?).filter(|_| exchange.answer.is_silence())?;
        let (call, own_way) = trial::plan(&control.setting, &self.target, env).ok()?;
        let transport = if exchange.transport == Transport::Proxy { own_way } else { exchange.transport };
        self.send(&control.setting, call, transport).await.ok()?.answer.is_silence().then_some(control)
    }

    async fn check_right(&self, transport: Transport) -> Result<(), ServiceError> {
        let subresource = transport.subresource();
        let namespace = self.namespace.to_owned();
        let name = self.target.pod.clone();
        let mut permission = Permission { verb: "get", group: "", resource: "pods", subresource, namespace, name };
        // `create` is checked too. Older API servers need only `get` for a WebSocket, which would let a reader run
        // commands.
        let verbs: &[&str] = if transport == Transport::Proxy { &["get"] } else { &["get", "create"] };
        for verb in verbs {
            permission.verb = verb;
            if !self.authorized.rights.allows(&permission).await? {
                return Err(ServiceError::Forbidden(format!(
                    "Trying this probe needs the right to {} pods/{subresource} in {}.",
                    verbs.join(" and "),
                    self.namespace
                )));
            }
        }
        Ok(())
    }

    fn report(&self, result: Outcome, summary: String) -> Trial {
        Trial {
            result,
            summary,
            pod: self.target.pod.clone(),
            probe: self.setting.redacted().handler().to_string(),
            transport: None,
            status: None,
            exit_code: None,
            latency_ms: None,
            timeout_seconds: self.setting.probe().timeout,
            redirects: Vec::new(),
            body: String::new(),
            truncated: false,
            checks: Vec::new(),
            notes: Vec::new(),
        }
    }
}
