//! Holds the Services among the files, with the lines that a finding can point at.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use health::model::service::{Miss, Selectors, Survey};
use health::rules::Finding;
use health::view::report::Located;
use health::{Service, Workload, parse};

use super::node::YamlNode;
use super::{Fault, Object, excerpt, shared_depth};

#[derive(Clone)]
pub(crate) struct FileService {
    service: Service,
    file: String,
    /// The `ports` and `selector` as they are written. They are dropped if the Service is lent to another source.
    written: Vec<(&'static str, YamlNode)>,
    is_borrowed: bool,
}

#[derive(Default)]
pub(super) struct Services(Vec<FileService>);

impl Services {
    pub(super) fn add(&mut self, file: &str, object: &Object) -> Result<(), Fault> {
        let node = |key| Some((key, object.node.get("spec")?.get(key)?.clone()));
        let written = ["ports", "selector"].into_iter().filter_map(node).collect();
        self.0.push(FileService {
            service: object.read(parse::service)?,
            file: file.to_owned(),
            written,
            is_borrowed: false,
        });
        Ok(())
    }

    /// Returns the Services that are for workloads of other sources, because they select none of `workloads`.
    pub(super) fn spare<'a>(&self, workloads: impl Iterator<Item = &'a Workload> + Clone) -> Vec<FileService> {
        let spare = self.0.iter().filter(|own| !workloads.clone().any(|workload| own.service.routes_to(workload)));
        spare.map(|own| FileService { written: Vec::new(), is_borrowed: true, ..own.clone() }).collect()
    }

    /// Adds the Services of other sources, unless there is one of that name already.
    pub(super) fn borrow(&mut self, others: &[FileService]) {
        let name = |it: &FileService| (it.service.namespace.clone(), it.service.name.clone());
        let own: HashSet<_> = self.0.iter().map(name).collect();
        self.0.extend(others.iter().filter(|other| !own.contains(&name(other))).cloned());
    }

    /// Finds out what each Service misses. Each workload comes with the name of its file.
    pub(super) fn survey(&mut self, workloads: &[(&Workload, &str)], is_row: &dyn Fn(&Workload) -> bool) {
        let matcher = self.matcher();
        let survey = Survey {
            services: &Vec::from_iter(self.0.iter().map(|own| &own.service)),
            workloads: &Vec::from_iter(workloads.iter().map(|(workload, _)| *workload)),
            is_row,
            are_together: &|service, workload| matcher.is_nearest(&self.0[service].service, workloads[workload].1),
            pod_templates: &mut |_| Vec::new(),
        };
        let misses = survey.misses();
        for (own, miss) in self.0.iter_mut().zip(misses) {
            // A borrowed Service may select a workload of a third source.
            own.service.miss = miss.filter(|miss| !(own.is_borrowed && matches!(**miss, Miss::Pods(_))));
        }
    }

    pub(super) fn matcher(&self) -> Matcher<'_> {
        let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
        for own in &self.0 {
            namesakes.entry((own.service.namespace.as_str(), own.service.name.as_str())).or_default().push(own);
        }
        Matcher { all: &self.0, selectors: Selectors::new(self.0.iter().map(|own| &own.service)), namesakes }
    }
}

pub(super) struct Matcher<'a> {
    all: &'a [FileService],
    selectors: Selectors,
    /// The Services of each namespace and name. Staging and production can each have one.
    namesakes: HashMap<(&'a str, &'a str), Vec<&'a FileService>>,
}

impl<'a> Matcher<'a> {
    /// Returns the Services of the workload in `file`.
    pub(super) fn of(&self, workload: &Workload, file: &str) -> Vec<&'a Service> {
        let mut services = self.selectors.of(workload, |place| &self.all[place].service);
        services.retain(|service| self.is_nearest(service, file));
        services
    }

    fn named_like(&self, service: &'a Service) -> &[&'a FileService] {
        self.namesakes.get(&(service.namespace.as_str(), service.name.as_str())).map_or(&[], Vec::as_slice)
    }

    fn entry_of(&self, service: &'a Service) -> Option<&'a FileService> {
        self.named_like(service).iter().copied().find(|own| std::ptr::eq(&own.service, service))
    }

    /// Returns whether no other Service of that name is nearer to the workload's file.
    fn is_nearest(&self, service: &'a Service, file: &str) -> bool {
        let nearness = |own: &FileService| shared_depth(Path::new(file), Path::new(&own.file));
        self.entry_of(service).map(nearness) == self.named_like(service).iter().copied().map(nearness).max()
    }

    /// Points a finding at its line in one of `services`. Returns `None` if it is about something else.
    pub(super) fn locate(&self, finding: &Finding, services: &[&'a Service], file: &str) -> Option<Located> {
        let spot = finding.service()?;
        let own =
            self.entry_of(services.iter().find(|service| service.name == spot.name && service.miss.is_some())?)?;
        let [_, key, within @ ..] = spot.path.as_slice() else { return None };
        let (key, node) = own.written.iter().find(|(written, _)| written == key)?;
        let step = |node: &'a YamlNode, step: &String| {
            node.get(step).or_else(|| node.items().get(step.parse::<usize>().ok()?)).unwrap_or(node)
        };
        Some(Located {
            file: (own.file != file).then(|| own.file.clone()),
            line: Some(within.iter().fold(node, step).line),
            excerpt: excerpt::of(key, node),
            ..Located::new(finding.clone())
        })
    }
}
