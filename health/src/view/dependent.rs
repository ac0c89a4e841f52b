use serde::Serialize;

use crate::{Health, Key};

/// A workload that fails because another one does not answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Dependent {
    #[serde(flatten)]
    pub key: Key,
    pub health: Health,
    /// The name of the workload between the two, or `null` if it needs the other one itself.
    pub through: Option<String>,
}
