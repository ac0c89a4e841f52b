//! The domain of probescope. Nothing here does I/O or reads a clock, so it runs on the server and in the browser.
//!
//! ```text
//! JSON ─wire→ Workload, Pod, Event ─assess→ Assessment ─view→ Summary, Detail
//! form ─edit::Form→ Change ─edit::plan→ JSON patch
//! ```

pub mod assess;
pub mod counters;
pub mod deploy;
pub mod diagnosis;
pub mod edit;
pub mod event;
pub mod field;
pub mod fleet;
pub mod gitops;
pub mod handler;
pub mod history;
pub mod kind;
pub mod limits;
pub mod operator;
pub mod owner;
pub mod pod;
pub mod probe;
pub mod promql;
pub mod reader;
pub mod receipt;
pub mod redact;
pub mod report;
pub mod review;
pub mod revision;
pub mod rollout;
pub mod rules;
pub mod schema;
pub mod service;
pub mod setting;
pub mod spelling;
pub mod state;
pub mod template;
pub mod time;
pub mod timeline;
pub mod timing;
pub mod trend;
pub mod trial;
pub mod validate;
pub mod view;
pub mod wire;
pub mod words;
pub mod workload;

pub use assess::{Assessment, Evidence, Health, ObservedPod, assess};
pub use diagnosis::{Cause, Cure, Diagnosis};
pub use event::Event;
pub use field::{Field, ProbeKind};
pub use handler::{Handler, Port};
pub use history::History;
pub use kind::Kind;
pub use pod::Pod;
pub use probe::{Probe, Timing};
pub use reader::Problem;
pub use service::Service;
pub use setting::Setting;
pub use state::{ProbeState, ProbeStatus};
pub use template::{Container, Template};
pub use time::Time;
pub use workload::{Key, Workload};
