//! The causes in a pod or container that no other cause competes with. Each is a plain function.

pub(super) mod node_problem;
pub(super) mod not_started;
pub(super) mod out_of_memory;
pub(super) mod poststart_failed;
pub(super) mod poststart_running;
pub(super) mod process_exited;
pub(super) mod readiness_gate;
pub(super) mod shared_readiness;
pub(super) mod stuck_terminating;
pub(super) mod unknown_port_name;
