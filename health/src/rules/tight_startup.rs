use super::input::same_check;
use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::text::words::seconds;
use crate::timing::{Budget, start_budget, time_to_ready};
use crate::{Container, ProbeKind, Seconds, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "tight-startup",
    severity: Severity::Warning,
    summary: "A measured start took 80% or more of the time that the probes are sure to allow.",
    explanation: "\
With a cold cache or a busy node, the container would be killed while it starts. A start is measured until the
container is first ready, so the real start may be shorter. The rule ignores a start that the probes' own delays
explain. It also ignores a start that lasted longer than the liveness probe allows, if liveness and readiness make
different checks.",
    fix: Some(
        "Allows twice the measured time. It raises the failure threshold of the startup probe, or adds a startup \
         probe. It also raises the progress deadline if needed. It never lowers a setting.",
    ),
    needs: Needs::MeasuredStart,
    bad: "
containers:
- name: app
  startupProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 7
",
    good: "
containers:
- name: app
  startupProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 12
",
    check,
};

/// The pod status has only whole seconds, and takes a moment to be written.
const STATUS_LAG: Seconds = Seconds(2);

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject.template.containers.iter().filter_map(|container| inspect(subject, container)).collect()
}

fn inspect(subject: &RuleInput, container: &Container) -> Option<Hit> {
    let measured = *subject.measured_starts.get(&container.name)?;
    let Budget { probe: kind, kill, .. } = start_budget(container)?;
    let probe = container.probe(kind)?;
    let field = kind.field();
    let is_near = measured * 5 >= kill.least * 4;
    let only_waited = measured <= time_to_ready(container, Seconds::ZERO)?.most + STATUS_LAG;
    let asks_as_readiness = container
        .probe(ProbeKind::Readiness)
        .is_some_and(|readiness| same_check(container, &probe.handler, &readiness.handler));
    let answered_earlier = kind == ProbeKind::Liveness && !asks_as_readiness && measured > kill.most;
    if !is_near || only_waited || answered_earlier {
        return None;
    }
    let message = format!(
        "The container has taken up to {} to start. The {} kills it if it does not answer in {kill}.",
        seconds(measured),
        field.label()
    );
    let wanted = measured * 2;
    let changes = if kind == ProbeKind::Startup {
        let failures = fix::failures_to_bear(wanted - probe.delay, probe.period).max(probe.failures);
        let raise = fix::set_timing(container, field, Timing::Failures, failures);
        std::iter::once(raise).chain(fix::fit_deadline(subject, wanted + probe.period)).collect()
    } else {
        fix::add_startup(subject, container, probe, wanted)
    };
    Some(Hit::new(container, field, message).fixed_by(changes))
}
