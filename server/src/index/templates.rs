//! One copy of each distinct template, however many pods run it.

use std::collections::HashSet;
use std::sync::Arc;

use health::Template;

#[derive(Default)]
pub struct Templates {
    known: HashSet<Arc<Template>>,
    /// The size at which unused templates are next dropped: twice those in use, so the work per insert is constant.
    sweep_at: usize,
}

impl Templates {
    pub fn share(&mut self, template: &mut Arc<Template>) {
        if let Some(known) = self.known.get(template) {
            *template = known.clone();
            return;
        }
        if self.known.len() >= self.sweep_at {
            self.known.retain(|known| Arc::strong_count(known) > 1);
            self.sweep_at = (self.known.len() * 2).max(64);
        }
        self.known.insert(template.clone());
    }
}
