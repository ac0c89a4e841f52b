//! Turns a user's request into a guarded JSON patch, and predicts what that patch will do.

mod acknowledgement;
mod cautions;
mod draft;
mod effect;
mod form;
mod merge;
mod place;
mod plan;
mod preset;
mod recommendation;
mod refusal;
mod sheet;
mod verify;

pub use self::acknowledgement::{Acknowledgement, Risk};
pub use self::cautions::cautions;
pub use self::draft::{Draft, RowAction};
pub use self::effect::{Effect, Replacement, effect};
pub use self::form::{Form, adapt_copy};
pub use self::merge::{Conflict, rebase};
pub use self::place::{Place, place};
pub use self::plan::{Operation, escape_in_json, plan, validate};
pub use self::preset::Preset;
pub use self::recommendation::{Basis, Endpoints, Measurements, Reason, Recommendation};
pub use self::refusal::Refusal;
pub use self::sheet::{Sheet, WANTED_INPUT};
pub use self::verify::verify;
