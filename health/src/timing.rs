//! What the kubelet will do with a container's settings, and when.

mod span;

pub use self::span::Span;
use crate::Probe;

/// Seconds after the container starts at which a probe that fails at once, every time, begins the kill.
pub fn kill_window(probe: &Probe) -> Span {
    let least = probe.delay.saturating_add(probe.period.saturating_mul(probe.failures.saturating_sub(1)));
    Span { least, most: least.saturating_add(probe.period) }
}
