//! Lets the model and the rules look at an edit before it is made.

use crate::edit::Change;
use crate::{Field, Setting, Template};

impl Template {
    /// Takes each `to` as it is, valid or not. A change to something that is not in the template is skipped.
    pub fn with_changes(&self, changes: &[Change]) -> Template {
        let mut draft = self.clone();
        for change in changes {
            if let Some(slot) = draft.slot(change) {
                *slot = Setting::from_value(&change.to);
            }
        }
        draft
    }

    fn slot(&mut self, change: &Change) -> Option<&mut Option<Setting>> {
        if change.field == Field::Grace {
            return Some(&mut self.grace);
        }
        let container = self.containers.iter_mut().find(|it| Some(&it.name) == change.container.as_ref())?;
        container.slot(change.field)
    }
}
