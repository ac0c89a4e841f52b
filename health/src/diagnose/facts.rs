//! The facts that a diagnosis rests on. They are typed, and hold no sentence and no cause.

mod case;
mod cpu;
mod dependency;
mod failure;
mod hearing;
mod intermittence;
mod listening;
mod output;
mod past;
mod port;
mod probe;
mod runtime;
mod since;
mod stopping;

pub(super) use self::case::{Case, SETTLED, START_UP_TOLERANCE, older_release};
pub(super) use self::cpu::Cpu;
pub(super) use self::intermittence::{Intermittence, Measure};
pub(super) use self::output::{Log, Output, Quote, Speaker};
pub(super) use self::past::LifeEnd;
pub(super) use self::probe::{Basis, ProbeFacts, START_BUDGET, Stage};
pub(super) use self::runtime::{pod_warning, runtime_error, sandbox_error};
pub(crate) use self::stopping::log_before_kill;
