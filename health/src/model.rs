//! Models workloads, pods and their settings, with only the fields that probescope reads.

pub(crate) mod amendment;
pub mod archive;
pub mod change;
pub mod event;
pub mod field;
pub mod handler;
pub mod kind;
pub mod labels;
pub mod launch;
pub mod limits;
pub mod operator;
pub mod output;
pub mod owner;
pub mod pod;
pub mod probe;
pub mod retired;
pub mod schema;
pub mod service;
pub mod setting;
pub mod spelling;
pub mod template;
pub mod validate;
pub mod variable;
pub mod waiver;
pub mod workload;
