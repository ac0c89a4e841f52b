//! The domain of probescope. Nothing here does I/O or reads a clock, so it runs on the server and in the browser.
//!
//! ```text
//! JSON ─parse→ Workload, Pod, Event ─assess→ Assessment ─view→ Summary, Detail
//! form ─edit::Form→ Change ─edit::plan→ JSON patch
//! ```
//!
//! The modules are layers. Each imports only those before it in the code map of `docs/architecture.md`.

pub mod activity;
pub mod assess;
pub mod clues;
pub mod diagnose;
pub mod drill;
pub mod edit;
pub mod gitops;
pub mod investigate;
pub mod model;
pub mod ownership;
pub mod parse;
pub mod patch;
pub mod probe_check;
pub mod prometheus_history;
pub mod record;
pub mod redact;
pub mod rules;
pub mod status;
pub mod text;
pub mod time;
pub mod timing;
pub mod view;

pub use assess::{Assessment, assess};
pub use diagnose::{Cause, Certainty, Diagnosis};
pub use model::change::{Change, Changes};
pub use model::command::ClusterFlags;
pub use model::event::Event;
pub use model::field::{Field, ProbeKind};
pub use model::handler::{Handler, Port};
pub use model::health::Health;
pub use model::kind::Kind;
pub use model::pod::Pod;
pub use model::probe::{Probe, Timing};
pub use model::service::Service;
pub use model::setting::Setting;
pub use model::template::{Container, Template};
pub use model::workload::{Key, Workload};
pub use record::memory::PodMemory;
pub use record::{Evidence, ObservedPod};
pub use status::probes::{ProbeState, ProbeStatus};
pub use text::reader::Problem;
pub use time::{Seconds, Time};
