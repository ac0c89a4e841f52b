//! Finds the one value of a setting that a finding is about, so that its source can be traced.

use health::model::handler::handler_keys;
use health::model::tree::{self, KeyPath};
use health::rules::{Finding, Spot};
use serde_json::Value;

use super::goal::Goal;
use super::rendering::{Rendered, Rendering};

pub(super) struct Focus<'a> {
    pub(super) object: &'a Value,
    pub(super) setting: Goal,
    /// The path of the value in the object. It starts with the path of the setting.
    pub(super) path: KeyPath,
}

impl<'a> Focus<'a> {
    /// Takes the value that the finding names, or the one that its fix changes, or else the handler.
    pub(super) fn of(finding: &Finding, rendering: &'a Rendering, rendered: &Rendered) -> Option<Focus<'a>> {
        let object = &rendering.objects[rendered.object];
        let container = finding.container.as_deref().filter(|_| finding.field.is_of_container());
        let setting = Goal::of(object, &rendered.workload, container, finding.field).ok()?;
        let mut fixes = finding.fix.iter().flat_map(|fix| &fix.changes);
        let fixed = fixes.find(|change| change.is_same_setting(&setting.change));
        let within = match &finding.spot {
            Spot::Path(path) => path.replace(']', "").split(['.', '[']).map(str::to_owned).collect(),
            _ => fixed
                .and_then(|change| tree::differences(&change.from, &change.to).into_iter().next())
                .unwrap_or_else(|| handler_keys(&setting.change.from).into_iter().take(1).map(str::to_owned).collect()),
        };
        Some(Focus { object, path: [setting.path.clone(), within].concat(), setting })
    }

    pub(super) fn is_rendered(&self) -> bool {
        !self.setting.change.from.is_null()
    }
}
