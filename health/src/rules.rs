//! What in a workload's configuration will hurt. One rule a file, each with its page of the manual.

mod finding;
mod fix;
mod manual;
mod remarks;
mod subject;

mod command_not_split;
mod delay_instead_of_startup;
mod exec_default_timeout;
mod hair_trigger_liveness;
mod invalid_setting;
mod liveness_before_readiness;
mod loopback_host;
mod missing_readiness;
mod no_drain;
mod operator_without_startup;
mod prestop_exceeds_grace;
mod probe_host;
mod required_missing;
mod secret_in_header;
mod slow_restart;
mod startup_exceeds_deadline;
mod tcp_hook;
mod tight_startup;
mod timeout_exceeds_period;
mod unknown_port_name;
mod unsupported_field;

use self::finding::Hit;
pub use self::finding::{Finding, Findings, Severity, Waived};
pub use self::invalid_setting::invalid_path;
pub use self::manual::manual;
pub use self::remarks::{Remarks, Stray, Unknown};
pub use self::secret_in_header::is_credential;
pub use self::subject::Subject;
use crate::{Changes, Field};

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// When it fires, in a line of Markdown.
    pub summary: &'static str,
    /// Why that hurts, and what is left alone, in Markdown.
    pub explanation: &'static str,
    /// What its fix does. `None` if it never offers one.
    pub fix: Option<&'static str>,
    pub needs: Needs,
    /// Pod specs in YAML.
    pub bad: &'static str,
    pub good: &'static str,
    check: fn(&Subject) -> Vec<Hit>,
}

/// What a rule must know besides the workload. Without it, the rule is silent.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Needs {
    Nothing,
    Services,
    MeasuredStart,
    Policy,
    CustomOwner,
}

/// The most severe first.
pub static RULES: &[Rule] = &[
    invalid_setting::RULE,
    unknown_port_name::RULE,
    command_not_split::RULE,
    tcp_hook::RULE,
    loopback_host::RULE,
    prestop_exceeds_grace::RULE,
    unsupported_field::RULE,
    required_missing::RULE,
    liveness_before_readiness::RULE,
    hair_trigger_liveness::RULE,
    missing_readiness::RULE,
    slow_restart::RULE,
    startup_exceeds_deadline::RULE,
    tight_startup::RULE,
    secret_in_header::RULE,
    probe_host::RULE,
    delay_instead_of_startup::RULE,
    exec_default_timeout::RULE,
    timeout_exceeds_period::RULE,
    no_drain::RULE,
    operator_without_startup::RULE,
];

pub fn rule(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}

pub fn check(subject: &Subject) -> Findings {
    let mut found = Findings::default();
    for rule in RULES {
        let waiver = subject.waivers.iter().find(|waiver| waiver.rule == rule.name && rule.needs != Needs::Policy);
        let hits = (rule.check)(subject).into_iter().filter(|hit| !subject.remarks.doubts(rule, hit));
        for Hit { container, field, message, fix } in hits {
            let fix = fix::can_apply(subject, &fix).then_some(Changes { changes: fix });
            let finding =
                Finding { rule: rule.name.to_owned(), severity: rule.severity, container, field, message, fix };
            match waiver {
                Some(waiver) => found.waived.push(Waived { finding, reason: waiver.reason.clone() }),
                None => found.findings.push(finding),
            }
        }
    }
    found
}

/// A house policy that requires each of `fields`, once and in the usual order.
pub fn policy(fields: impl IntoIterator<Item = Field>) -> Vec<Field> {
    fields.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
