//! The causes that are about a whole workload.

pub(super) mod cannot_create_pods;
pub(super) mod owner_failed;
pub(super) mod rollout_blocked;
pub(super) mod service_misses_port;
pub(super) mod unknown;
