use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::model::template::DEFAULT_GRACE;
use crate::text::words::seconds;
use crate::timing::{Hang, hang};
use crate::{Field, Seconds};

pub(crate) const RULE: Rule = Rule {
    name: "slow-restart",
    severity: Severity::Warning,
    summary: "The grace period is 2 minutes or more, and the liveness probe has no grace period of its own.",
    explanation: "\
A long grace period lets a healthy pod finish its work. A hung process ignores the stop signal, so it stays down for
the whole period. Time that the preStop hook is known to sleep does not count towards the 2 minutes. The rule ignores
Jobs.",
    fix: Some(
        "Gives the probe its own grace period, 30 s longer than the preStop hook. There is no fix if the length of \
         the hook is unknown.",
    ),
    needs: Needs::Nothing,
    bad: "
terminationGracePeriodSeconds: 600
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    good: "
terminationGracePeriodSeconds: 600
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
    terminationGracePeriodSeconds: 30
",
    check,
};

const LONG_WAIT: Seconds = Seconds(120);

fn check(subject: &RuleInput) -> Vec<Hit> {
    if subject.runs_to_completion() {
        return Vec::new();
    }
    // Under `restartPolicy: Never` the kubelet may stop the whole pod, and then ignores the probe's grace period.
    let restarting = subject.liveness_probes().filter(|(container, _)| container.restart.follows_kill() == Some(true));
    let hits = restarting.filter(|(_, probe)| probe.grace.is_none()).filter_map(|(container, probe)| {
        let Hang { noticed, shutdown, restarted } = hang(&subject.template, container)?;
        let hook = shutdown.pre_stop;
        if shutdown.grace - hook.least < LONG_WAIT {
            return None;
        }
        let fault = probe.handler.noticed_fault();
        let message = format!(
            "The liveness probe notices {fault} in {noticed}. The restart then waits for the pod's grace period of \
             {}. So {fault} can last {}.",
            seconds(shutdown.grace),
            seconds(restarted.most)
        );
        let own_grace = (hook.least == hook.most).then(|| {
            fix::set(container, Field::LivenessProbe, "", Field::Grace.key(), (hook.most + DEFAULT_GRACE).into())
        });
        Some(Hit::new(container, Field::LivenessProbe, message).fixed_by(own_grace))
    });
    hits.collect()
}
