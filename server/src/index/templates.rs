//! Keeps one shared copy of each distinct pod template, and of each distinct setting in the templates.

use std::collections::HashSet;
use std::sync::Arc;

use health::{Setting, Template};

#[derive(Default)]
pub(crate) struct Templates {
    known: HashSet<Arc<Template>>,
    settings: HashSet<Setting>,
    /// The size at which unused templates are next dropped. It is 25% above the number in use, so the amortised work
    /// per insert is constant.
    sweep_at: usize,
}

impl Templates {
    pub(crate) fn share(&mut self, template: &mut Arc<Template>) {
        if let Some(known) = self.known.get(template) {
            *template = known.clone();
            return;
        }
        if self.known.len() >= self.sweep_at {
            self.sweep();
        }
        // A clone has none of the spare capacity that parsing leaves.
        let mut kept = Template::clone(template);
        let of_containers = kept.containers.iter_mut().flat_map(|container| &mut container.settings);
        of_containers.chain([&mut kept.grace]).for_each(|setting| self.share_setting(setting));
        *template = Arc::new(kept);
        self.known.insert(template.clone());
    }

    pub(crate) fn share_setting(&mut self, setting: &mut Option<Setting>) {
        let Some(setting) = setting else { return };
        match self.settings.get(setting) {
            Some(known) => *setting = known.clone(),
            None => _ = self.settings.insert(setting.clone()),
        }
    }

    pub(crate) fn sweep(&mut self) {
        self.known.retain(|known| Arc::strong_count(known) > 1);
        self.settings.retain(Setting::is_shared);
        self.sweep_at = (self.known.len() * 5 / 4).max(64);
    }
}
