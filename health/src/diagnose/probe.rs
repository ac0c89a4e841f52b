//! The reasons why a probe can fail. Each hypothesis is one file, which reads only the facts and knows no other.

mod blocked_network;
mod busy_or_hung;
mod client_certificate;
mod command_fails;
mod command_missing;
mod command_mistake;
mod cut_body;
mod failing_answer;
mod fault_elsewhere;
mod flapping;
mod host_is_not_the_pod;
mod https_redirect;
mod ipv6_address;
mod liveness_before_startup;
mod liveness_dependency;
mod loopback_bind;
mod missing_header;
mod near_miss;
mod not_listening;
mod overloaded;
mod proxy_down;
mod reported_error;
mod slow_answer;
mod slow_node;
mod slow_start;
mod throttled;
mod udp_port;
mod unknown_reason;
mod wrong_path;
mod wrong_port;
mod wrong_protocol;
mod wrong_scheme;

use super::claim::Claim;
use super::facts::ProbeFacts;

/// It returns `None` if the facts rule it out.
type Hypothesis = fn(&ProbeFacts<'_>) -> Option<Claim>;

/// Of the hypotheses with equal support, the first gives a diagnosis its cause and its title. So the more specific
/// ones come first.
pub(super) const HYPOTHESES: &[Hypothesis] = &[
    flapping::weigh,
    near_miss::weigh,
    proxy_down::weigh,
    liveness_dependency::weigh,
    liveness_before_startup::weigh,
    wrong_port::weigh,
    wrong_path::weigh,
    missing_header::weigh,
    https_redirect::weigh,
    client_certificate::weigh,
    host_is_not_the_pod::weigh,
    udp_port::weigh,
    ipv6_address::weigh,
    fault_elsewhere::weigh,
    cut_body::weigh,
    reported_error::weigh,
    failing_answer::weigh,
    command_missing::weigh,
    command_mistake::weigh,
    command_fails::weigh,
    slow_answer::weigh,
    busy_or_hung::weigh,
    slow_start::weigh,
    overloaded::weigh,
    not_listening::weigh,
    wrong_scheme::weigh,
    wrong_protocol::weigh,
    loopback_bind::weigh,
    blocked_network::weigh,
    throttled::weigh,
    slow_node::weigh,
    unknown_reason::weigh,
];
