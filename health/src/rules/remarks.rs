//! Holds what only a manifest can show: settings in the wrong place, and values that are not known yet.

use serde::{Deserialize, Serialize};

use super::{Hit, Rule, Severity, Spot, required_missing, unknown_port_name};
use crate::Field;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Remarks {
    /// The file that the workload was read from. It is set only for the dashboard.
    pub file: Option<String>,
    pub strays: Vec<Stray>,
    /// The unknown values, each with the name of its container, or `None` for the pod.
    pub unknowns: Vec<(Option<String>, Unknown)>,
}

/// A setting that is misplaced, or whose own key is misspelt.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Stray {
    pub container: Option<String>,
    pub field: Field,
    pub message: String,
}

/// The part of the settings that depends on a Template parameter with no value.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Unknown {
    /// The whole setting or its handler is unknown.
    Setting(Field),
    /// Only the numbers of a setting are unknown.
    Timing,
    Ports,
}

impl Remarks {
    /// Returns whether `hit` might turn out to be wrong when the unknown values are given.
    pub(super) fn doubts(&self, rule: &Rule, hit: &Hit) -> bool {
        let is = |other: Rule| rule.name == other.name;
        if matches!(hit.spot, Spot::Stray(_)) {
            return false;
        }
        let mut near = self.unknowns.iter().filter(|(container, _)| container.is_none() || *container == hit.container);
        // An error depends on one setting, but any other finding depends on how several settings work together.
        near.any(|(_, unknown)| match *unknown {
            Unknown::Setting(field) if field == hit.field => true,
            _ if is(required_missing::RULE) => false,
            _ if rule.severity != Severity::Error => true,
            Unknown::Setting(field) => field == Field::Grace && hit.field.is_hook(),
            Unknown::Ports => is(unknown_port_name::RULE),
            Unknown::Timing => false,
        })
    }
}
