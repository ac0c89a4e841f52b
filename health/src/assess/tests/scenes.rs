//! The scenes that must get each cause, and no other.

mod pods;
mod probes;
mod services;
mod stops;

use super::examples::Example;
use crate::Cause;

pub(super) fn of(cause: Cause) -> Vec<Example> {
    match cause {
        Cause::CannotCreatePods => pods::cannot_create_pods(),
        Cause::NodeProblem => pods::node_problem(),
        Cause::NotStarted => pods::not_started(),
        Cause::OutOfMemory => pods::out_of_memory(),
        Cause::ProcessExited => pods::process_exited(),
        Cause::ReadinessGate => pods::readiness_gate(),
        Cause::PoststartFailed => pods::poststart_failed(),
        Cause::PoststartRunning => pods::poststart_running(),
        Cause::LoopbackBind => probes::loopback_bind(),
        Cause::Unreachable => probes::unreachable(),
        Cause::LivenessDependency => probes::liveness_dependency(),
        Cause::KilledWhileStarting => probes::killed_while_starting(),
        Cause::ConnectionRefused => probes::connection_refused(),
        Cause::UnknownPortName => probes::unknown_port_name(),
        Cause::BadStatus => probes::bad_status(),
        Cause::WrongScheme => probes::wrong_scheme(),
        Cause::WrongProtocol => probes::wrong_protocol(),
        Cause::ProbeTimeout => probes::probe_timeout(),
        Cause::CommandNotFound => probes::command_not_found(),
        Cause::CommandFailed => probes::command_failed(),
        Cause::ProbeFailing => probes::probe_failing(),
        Cause::Flapping => probes::flapping(),
        Cause::NearMiss => probes::near_miss(),
        Cause::ServiceMissesPort => services::service_misses_port(),
        Cause::StuckTerminating => stops::stuck_terminating(),
        Cause::SidecarBlocksJob => stops::sidecar_blocks_job(),
        Cause::PrestopRunning => stops::prestop_running(),
        Cause::PrestopFailed => stops::prestop_failed(),
        Cause::KilledOnStop => stops::killed_on_stop(),
        Cause::RolloutBlocked => pods::rollout_blocked(),
        Cause::OwnerFailed => pods::owner_failed(),
        Cause::Unknown => pods::unknown(),
    }
}
