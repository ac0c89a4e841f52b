//! The domain of probescope. Nothing here does I/O or reads a clock, so it runs on the server and in the browser.
//!
//! ```text
//! JSON ─parse→ Workload, Pod, Event ─assess→ Assessment ─view→ Summary, Detail
//! form ─edit::Form→ Change ─edit::plan→ JSON patch
//! ```
//!
//! The modules are layers. Each imports only those before it in the code map of `docs/architecture.md`.

pub mod assess;
pub mod deploy;
pub mod drill;
pub mod edit;
pub mod gitops;
pub mod history;
pub mod model;
pub mod parse;
pub mod redact;
pub mod rules;
pub mod text;
pub mod time;
pub mod timing;
pub mod trend;
pub mod trial;
pub mod view;

pub use assess::causes::{Cause, Certainty, Diagnosis};
pub use assess::state::{ProbeState, ProbeStatus};
pub use assess::{Assessment, Evidence, Health, ObservedPod, assess};
pub use history::History;
pub use model::change::{Change, Changes};
pub use model::command::ClusterFlags;
pub use model::event::Event;
pub use model::field::{Field, ProbeKind};
pub use model::handler::{Handler, Port};
pub use model::kind::Kind;
pub use model::pod::Pod;
pub use model::probe::{Probe, Timing};
pub use model::service::Service;
pub use model::setting::Setting;
pub use model::template::{Container, Template};
pub use model::workload::{Key, Workload};
pub use text::reader::Problem;
pub use time::Time;
