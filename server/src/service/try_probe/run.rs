//! Runs one trial: it sends the probe, cross-checks the reply and judges it.

use health::model::operator;
use health::probe_check::{
    self, Answer, Call, Fault, Judgement, Outcome, REDIRECT_LIMIT, Reply, Transport, Trial, Witness,
};
use health::{Field, Handler, Setting};

use crate::service::ServiceError;
use crate::service::pod_client::PodClient;

pub(crate) struct Run<'a> {
    pub(crate) client: PodClient<'a>,
    pub(crate) field: Field,
    pub(crate) setting: Setting,
}

impl Run<'_> {
    /// Runs the trial. The returned flag is true if the container did not answer but may still be starting.
    pub(crate) async fn finish(self) -> Result<(Trial, bool), ServiceError> {
        let PodClient { target, env, .. } = &self.client;
        let probe = self.setting.probe();
        let (call, transport) = match probe_check::plan(&self.setting, target, env) {
            Ok(planned) => planned,
            Err(judgement) => return Ok((self.report(judgement.outcome, judgement.summary), false)),
        };
        let mut reply = self.client.send(&self.setting, call.clone(), transport, REDIRECT_LIMIT).await?;
        let withheld = matches!(&probe.handler, Handler::Exec { command } if env.is_used_by(command));
        if let Some(message) = reply.answer.message_mut().filter(|_| withheld) {
            "the reason is withheld".clone_into(message);
        }
        let checked = probe_check::cross_check(&mut &self.client, self.field, &self.setting, reply).await;
        let mut judgement = Judgement::of(&checked, probe.timeout);
        let reply = checked.reply();
        if judgement.outcome == Outcome::Failed
            && let Some(witness) = self.witness_against(&call, reply).await
        {
            judgement = judgement.doubted(witness.field.label());
        }
        let mut report = self.report(judgement.outcome, judgement.summary);
        match reply.answer {
            Answer::Http { status, .. } => report.status = Some(status),
            Answer::Exited { code, .. } => report.exit_code = Some(code),
            _ => {}
        }
        if let Some(advice) = operator::startz_advice(&target.container, &probe.handler, report.status) {
            report.summary = format!("{} {advice}", report.summary);
        }
        if !withheld {
            (report.body, report.truncated) = (reply.excerpt.text.clone(), reply.excerpt.truncated);
        }
        report.checks = probe_check::checks(&report.body);
        report.transport = Some(reply.transport);
        report.redirects = reply.redirects.clone();
        report.latency_ms = (!matches!(reply.answer, Answer::Fault(_) | Answer::Connected))
            .then(|| u32::try_from(reply.took.as_millis()).unwrap_or(u32::MAX));
        let early = reply.answer.is_silence() && target.is_early_for(self.field, probe);
        let left_running = transport == Transport::Exec && reply.answer == Answer::Fault(Fault::TimedOut);
        let notes = [
            (withheld, "The command uses an env variable, so its output is not shown."),
            (left_running, "The kubelet would kill the command. Try cannot, so it may still be running."),
            (early, "The container may still be starting."),
            (target.outdated, "This pod was made from an older template."),
        ];
        report.notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect();
        Ok((report, early))
    }

    /// Finds a probe that passes for the kubelet but also fails from here. If there is one, this failure proves
    /// nothing.
    async fn witness_against(&self, call: &Call, reply: &Reply) -> Option<&Witness> {
        if let Some(twin) = self.client.target.twin_of(self.setting.probe()) {
            return Some(twin);
        }
        let control = self.client.target.control_for(call.port()?).filter(|_| reply.answer.is_silence())?;
        let (call, own_way) = probe_check::plan(&control.setting, &self.client.target, &self.client.env).ok()?;
        let transport = if reply.transport == Transport::Proxy { own_way } else { reply.transport };
        self.client
            .send(&control.setting, call, transport, REDIRECT_LIMIT)
            .await
            .ok()?
            .answer
            .is_silence()
            .then_some(control)
    }

    fn report(&self, result: Outcome, summary: String) -> Trial {
        Trial {
            result,
            summary,
            pod: self.client.target.pod.clone(),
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
