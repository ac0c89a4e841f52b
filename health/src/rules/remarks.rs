//! What a manifest shows and a stored object cannot: settings in the wrong place, and values not yet known.

use serde::{Deserialize, Serialize};

use super::{Hit, Rule, Severity, invalid_setting, required_missing, unknown_port_name};
use crate::Field;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Remarks {
    pub strays: Vec<Stray>,
    /// With the container that each is in, or `None` for the pod.
    pub unknowns: Vec<(Option<String>, Unknown)>,
}

/// A setting that is misplaced, or whose own key is misspelt.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Stray {
    pub container: Option<String>,
    pub field: Field,
    pub message: String,
}

/// Where a Template's parameter has no value.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Unknown {
    /// The setting as a whole, or what it does.
    Setting(Field),
    /// Only its numbers.
    Timing,
    Ports,
}

impl Remarks {
    /// Whether `hit` might not stand once the unknown values are given.
    pub(super) fn doubts(&self, rule: &Rule, hit: &Hit) -> bool {
        let is = |other: Rule| rule.name == other.name;
        if is(invalid_setting::RULE) && self.strays.iter().any(|stray| stray.message == hit.message) {
            return false;
        }
        let mut near = self.unknowns.iter().filter(|(container, _)| container.is_none() || *container == hit.container);
        // An error lies in one setting, and any other finding in how several go together.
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
