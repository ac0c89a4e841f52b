//! The causes of a pod that does not stop, or did not stop well.

pub(super) mod killed_on_stop;
pub(super) mod prestop_failed;
pub(super) mod prestop_running;
pub(super) mod sidecar_blocks_job;
