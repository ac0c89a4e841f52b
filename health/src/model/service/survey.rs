//! Compares the Services with all workloads. One workload alone proves nothing, because a Service can span several.

use std::sync::Arc;

use super::meant::Candidates;
use super::ports::{self, Backend};
use super::{Miss, Selectors, Service};
use crate::{Template, Workload};

pub struct Survey<'a> {
    pub services: &'a [&'a Service],
    pub workloads: &'a [&'a Workload],
    /// Whether a workload is shown by itself, and not as a part of another.
    pub is_row: &'a dyn Fn(&Workload) -> bool,
    /// Whether the Service and the workload at these positions are deployed together.
    pub are_together: &'a dyn Fn(usize, usize) -> bool,
    /// Gives the templates of some pods of a workload. It is called only if the workload's own leaves a doubt.
    pub pod_templates: &'a mut dyn FnMut(&Workload) -> Vec<Arc<Template>>,
}

impl Survey<'_> {
    /// Returns what each Service misses.
    pub fn misses(self) -> Vec<Option<Box<Miss>>> {
        let Survey { services, workloads, is_row, are_together, pod_templates } = self;
        let selectors = Selectors::new(services.iter().copied());
        let mut behind: Vec<Vec<&Workload>> = vec![Vec::new(); services.len()];
        let mut candidates = Candidates::default();
        for (position, &workload) in workloads.iter().enumerate() {
            let mut has_service = false;
            for place in selectors.candidates(workload) {
                if services[place].selects(workload) && are_together(place, position) {
                    behind[place].push(workload);
                    has_service |= !services[place].is_headless();
                }
            }
            if is_row(workload) {
                candidates.add(position, workload, has_service);
            }
        }
        let miss = |(place, behind): (usize, Vec<&Workload>)| {
            let service = services[place];
            // A Service for peer discovery is there for its DNS names, so its ports often mean nothing.
            if service.publishes_unready || service.selector.is_empty() {
                return None;
            }
            if behind.is_empty() {
                let is_near = |position| are_together(place, position);
                return candidates.meant_by(service, is_near, pod_templates).map(Miss::Pods);
            }
            let stored = Vec::from_iter(behind.iter().map(|workload| Backend { workload, pods: Vec::new() }));
            ports::missed(service, &stored)?;
            let running = stored.into_iter().map(|it| Backend { pods: pod_templates(it.workload), ..it });
            ports::missed(service, &Vec::from_iter(running)).map(Miss::Ports)
        };
        behind.into_iter().enumerate().map(miss).map(|miss| miss.map(Box::new)).collect()
    }
}
