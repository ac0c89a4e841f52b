//! The facts that a diagnosis rests on. They are typed, and hold no sentence and no cause.

mod case;
mod failure;
mod intermittence;
mod past;
mod port;
mod probe;
mod runtime;
mod since;

pub(super) use self::case::{Case, SETTLED, START_UP_TOLERANCE, older_release};
pub(super) use self::intermittence::{Intermittence, Measure};
pub(super) use self::past::LifeEnd;
pub(super) use self::probe::{Basis, ProbeFacts, START_BUDGET, Stage};
pub(super) use self::runtime::{pod_warning, runtime_error, sandbox_error};
