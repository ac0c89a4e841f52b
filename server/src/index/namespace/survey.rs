//! Finds out what the Services of a namespace miss.

use std::collections::BTreeSet;
use std::sync::Arc;

use health::model::service::Survey;
use health::{Template, Workload};

use super::{LocalKey, Namespace};

impl Namespace {
    pub(super) fn survey_services(&mut self) {
        let mut asked_for_pods = BTreeSet::new();
        let survey = Survey {
            services: &Vec::from_iter(self.services()),
            workloads: &Vec::from_iter(self.rows().map(|(_, workload)| workload)),
            is_row: &|workload| self.row(&LocalKey::of(&workload.key)).is_some(),
            are_together: &|_, _| true,
            pod_templates: &mut |workload: &Workload| {
                let local = LocalKey::of(&workload.key);
                let templates = self.pod_templates(&local);
                asked_for_pods.insert(local);
                templates
            },
        };
        let misses = survey.misses();
        self.services.keep_survey(misses, asked_for_pods);
    }

    /// One pod of each owner stands for the others, so that a large workload costs no more than a small one.
    fn pod_templates(&self, local: &LocalKey) -> Vec<Arc<Template>> {
        let owners = self.pod_owners.get(local).into_iter().flatten().chain([local]);
        owners.filter_map(|owner| Some(self.pods_of(owner).next()?.pod.template.clone())).collect()
    }
}
