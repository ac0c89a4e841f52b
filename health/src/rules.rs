//! Finds problems in a workload's configuration. Each rule has its own file, which also holds its page of the manual.

pub(crate) mod drain;
mod finding;
pub(crate) mod fix;
mod input;
#[cfg(test)]
mod manual;
mod policy;
mod remarks;
pub(crate) mod serving;

mod cannot_fail;
mod command_not_split;
mod delay_instead_of_startup;
mod exec_default_timeout;
mod hair_trigger_liveness;
mod http_on_grpc_port;
mod inner_timeout;
pub(crate) mod invalid_script;
mod invalid_setting;
mod liveness_before_readiness;
mod loopback_host;
mod missing_readiness;
mod no_drain;
mod operator_without_startup;
mod poststart_calls_self;
mod prestop_does_not_wait;
mod prestop_exceeds_grace;
mod probe_host;
mod proxy_exits_first;
mod required_missing;
mod rollout_downtime;
mod secret_in_header;
mod service_misses_pods;
mod service_misses_port;
mod short_drain;
mod sidecar_gates_traffic;
mod slow_restart;
mod startup_exceeds_deadline;
mod tcp_hook;
mod tcp_liveness;
mod tight_startup;
mod timeout_exceeds_period;
mod unexpanded_variable;
mod unknown_port_name;
mod unsupported_field;

use std::cmp::Reverse;

pub(crate) use self::finding::Findings;
use self::finding::Hit;
pub use self::finding::{Finding, ServiceSpot, Severity, Spot, Waived};
pub(crate) use self::input::{DEFAULT_DEADLINE, same_check};
pub use self::input::{Inputs, RuleInput};
pub(crate) use self::loopback_host::host_that_is_the_node;
pub use self::policy::{NamePattern, NamespacePolicy, Policy, PolicyWaiver, WorkloadPolicy};
pub use self::remarks::{Remarks, Stray, Unknown};
pub use self::secret_in_header::is_credential;
pub(crate) use self::service_misses_port::{describe_declared, describe_target};
pub use self::serving::{PortOwner, UnownedPort};
use crate::Changes;

pub struct Rule {
    pub name: &'static str,
    /// The severity of its findings. A rule may give a lower one to a finding that does less harm.
    pub severity: Severity,
    /// One line of Markdown that says when the rule fires.
    pub summary: &'static str,
    /// Markdown text that says why this is a problem, and which cases the rule ignores.
    pub explanation: &'static str,
    /// A description of the fix, or `None` if the rule never offers one.
    pub fix: Option<&'static str>,
    pub needs: Needs,
    /// An example of a pod spec, in YAML, that breaks the rule. `good` is an example that does not.
    pub bad: &'static str,
    pub good: &'static str,
    check: fn(&RuleInput) -> Vec<Hit>,
}

/// The information that a rule needs besides the workload. Without it, the rule reports nothing.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Needs {
    Nothing,
    Services,
    /// The Services, of which one has an external load balancer.
    Balancer,
    /// The Services, and the workload's replicas and strategy. The examples are a part of a Deployment's spec.
    Replicas,
    /// The Services, compared with all workloads. The examples are the spec of a Service.
    Survey,
    MeasuredStart,
    Policy,
    CustomOwner,
}

/// The list of all rules, most severe first.
pub static RULES: &[Rule] = &[
    invalid_setting::RULE,
    unknown_port_name::RULE,
    command_not_split::RULE,
    invalid_script::RULE,
    service_misses_port::RULE,
    tcp_hook::RULE,
    loopback_host::RULE,
    prestop_exceeds_grace::RULE,
    unsupported_field::RULE,
    required_missing::RULE,
    service_misses_pods::RULE,
    liveness_before_readiness::RULE,
    hair_trigger_liveness::RULE,
    missing_readiness::RULE,
    slow_restart::RULE,
    startup_exceeds_deadline::RULE,
    tight_startup::RULE,
    secret_in_header::RULE,
    probe_host::RULE,
    unexpanded_variable::RULE,
    cannot_fail::RULE,
    http_on_grpc_port::RULE,
    poststart_calls_self::RULE,
    delay_instead_of_startup::RULE,
    exec_default_timeout::RULE,
    timeout_exceeds_period::RULE,
    no_drain::RULE,
    prestop_does_not_wait::RULE,
    short_drain::RULE,
    proxy_exits_first::RULE,
    rollout_downtime::RULE,
    operator_without_startup::RULE,
    inner_timeout::RULE,
    sidecar_gates_traffic::RULE,
    tcp_liveness::RULE,
];

pub fn rule(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}

pub fn check(subject: &RuleInput) -> Findings {
    let mut found = Findings::default();
    for rule in RULES {
        let waiver = subject.waivers.iter().find(|waiver| waiver.rule == rule.name && rule.needs != Needs::Policy);
        let hits = (rule.check)(subject).into_iter().filter(|hit| !subject.remarks.doubts(rule, hit));
        for Hit { container, field, message, fix, spot, severity } in hits {
            let fix = fix::can_apply(subject, &fix).then_some(Changes { changes: fix });
            let severity = subject.policy.severities.get(rule.name).copied().or(severity).unwrap_or(rule.severity);
            let finding = Finding { rule: rule.name.to_owned(), severity, container, field, message, fix, spot };
            match waiver.or(subject.policy.waiver_of(&finding)) {
                Some(waiver) => found.waived.push(Waived { finding, reason: waiver.reason.clone() }),
                None => found.findings.push(finding),
            }
        }
    }
    found.findings.sort_by_key(|finding| Reverse(finding.severity));
    found.waived.sort_by_key(|waived| Reverse(waived.finding.severity));
    found
}
