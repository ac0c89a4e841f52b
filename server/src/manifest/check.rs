//! Builds the report on files. Unlike the index, it keeps two workloads with the same name, such as a base and its
//! overlay.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use health::model::service::Selectors;
use health::rules::{Policy, RuleInput};
use health::view::report::{Entry, Report, Scope, Unread};
use health::{Key, Kind, Service, Workload, parse};

use super::source::Source;
use super::{Fault, Found, Object, shared_depth};
use crate::index::Resource;
use crate::manifest::snapshot::Header;

#[derive(Default)]
pub struct Checker {
    workloads: Vec<(Workload, Source, String)>,
    /// The Services, each with the name of its file.
    services: Vec<(Service, String)>,
    /// The controllers for which one pod has been kept. Their other pods would only repeat the same findings.
    sampled: HashSet<(String, String, String)>,
    /// The snapshots among the files, each with the name of its file.
    snapshots: Vec<(String, Header)>,
    /// Why the last snapshot that was refused could not be read.
    pub(crate) refused_snapshot: Option<Fault>,
    unread: Vec<Unread>,
}

impl Checker {
    pub fn take(&mut self, file: &str, found: Found) {
        let taken = match found {
            Found::Object(object) => self.take_object(file, &object),
            Found::Snapshot(node) => self.take_snapshot(file, Header::read(&node)),
            Found::IncompleteSnapshot(fault) => self.take_snapshot(file, Err(fault)),
            Found::Other(_) => Ok(()),
            Found::Fault(fault) => Err(fault),
        };
        self.unread.extend(taken.err().map(|fault| fault.in_file(file)));
    }

    /// Handles the header of a snapshot, which comes after its items. If the snapshot is incomplete, its workloads are
    /// dropped.
    fn take_snapshot(&mut self, file: &str, header: Result<Header, Fault>) -> Result<(), Fault> {
        let mut header = header.inspect_err(|fault| {
            self.workloads.retain(|(.., its_file)| its_file != file);
            self.refused_snapshot = Some(fault.clone());
        })?;
        self.unread.extend(header.unread.drain(..).map(|message| Fault { line: None, message }.in_file(file)));
        self.snapshots.push((file.to_owned(), header));
        Ok(())
    }

    fn take_object(&mut self, file: &str, object: &Object) -> Result<(), Fault> {
        match object.resource {
            Resource::Service => self.services.push((object.read(parse::service)?, file.to_owned())),
            Resource::Workload(kind) => {
                for (workload, source) in object.workloads(kind)? {
                    let owner = workload
                        .owner
                        .as_ref()
                        .filter(|owner| kind == Kind::Pod && Kind::parse(&owner.kind_name).is_some());
                    let namespace = &workload.key.namespace;
                    if owner.is_none_or(|owner| {
                        self.sampled.insert((namespace.clone(), owner.kind_name.clone(), owner.name.clone()))
                    }) {
                        self.workloads.push((workload, source, file.to_owned()));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns the Services that are for workloads of other sources, because they select none of this one.
    pub(crate) fn spare_services(&self) -> Vec<(Service, String)> {
        let is_spare = |(service, _): &&(Service, String)| {
            let selectors = Selectors::new([service].into_iter());
            self.workloads.iter().all(|(workload, ..)| selectors.routing_to(workload, |_| service).is_empty())
        };
        self.services.iter().filter(is_spare).cloned().collect()
    }

    /// Adds the Services of other sources, unless this one has its own of that name.
    pub(crate) fn borrow_services(&mut self, others: &[(Service, String)]) {
        let name = |service: &Service| (service.namespace.clone(), service.name.clone());
        let own: HashSet<_> = self.services.iter().map(|(service, _)| name(service)).collect();
        self.services.extend(others.iter().filter(|(service, _)| !own.contains(&name(service))).cloned());
    }

    /// Adds the workloads to `report`, in the order in which they were read.
    pub fn finish(mut self, mut report: Report, policy: &Policy) -> Report {
        let mut whole = Policy::default();
        self.snapshots.iter().for_each(|(_, header)| whole.add(&header.policy()));
        whole.add(policy);
        report.required = whole.required.iter().copied().collect();
        if let [(name, header)] = self.snapshots.as_slice()
            && self.workloads.iter().all(|(.., file)| file == name)
        {
            let extent = header.extent(&report.scope.namespaces);
            (report.cluster, report.time) = (extent.cluster.clone(), header.time);
            report.scope = Scope { paths: report.scope.paths, ..extent.scope.clone() };
            report.snapshot = Some(extent);
        }
        for (file, header) in &self.snapshots {
            self.unread
                .extend(header.filter_note().map(|note| Unread { elsewhere: true, ..Unread::at(file, None, note) }));
        }
        whole.expire(report.time);
        let present: Present = self.workloads.iter().map(|(workload, ..)| workload).collect();
        let selectors = Selectors::new(self.services.iter().map(|(service, _)| service));
        let namesakes = Namesakes::among(&self.services);
        let mut children: HashMap<Key, Vec<&Workload>> = HashMap::new();
        for (child, ..) in &self.workloads {
            child.parent().into_iter().for_each(|parent| children.entry(parent).or_default().push(child));
        }
        for (workload, source, file) in self.workloads.iter().filter(|(workload, ..)| !present.owns(workload)) {
            // Only the children of a custom resource show the ports of the probes that its controller injects.
            let joined = children.get(&workload.key).map(|children| workload.clone().with_children(children));
            let workload = joined.as_ref().unwrap_or(workload);
            let mut services = selectors.routing_to(workload, |place| &self.services[place].0);
            services.retain(|service| namesakes.is_nearest(service, file));
            let subject = RuleInput {
                policy: whole.for_workload(workload),
                remarks: source.remarks.clone(),
                ..RuleInput::of(workload)
            };
            // The Services may be in other files, so it is never known that there is none.
            let subject = if services.is_empty() { subject } else { subject.behind(&services) };
            let mut entry = Entry::new(workload, &subject);
            entry.findings = entry.findings.into_iter().map(|found| source.locate(found.finding)).collect();
            report.workloads.push(Entry { file: Some(file.clone()), line: Some(source.line), ..entry });
        }
        Report { unread: self.unread, ..report }
    }
}

/// The Services of each namespace and name, with their files. Staging and production can each have one.
struct Namesakes<'a>(HashMap<(&'a str, &'a str), Vec<&'a (Service, String)>>);

impl<'a> Namesakes<'a> {
    fn among(services: &'a [(Service, String)]) -> Namesakes<'a> {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for found @ (service, _) in services {
            all.entry((service.namespace.as_str(), service.name.as_str())).or_default().push(found);
        }
        Namesakes(all)
    }

    /// Returns whether no other Service of that name is nearer to the workload's file.
    fn is_nearest(&self, service: &Service, file: &str) -> bool {
        let all = self.0.get(&(service.namespace.as_str(), service.name.as_str())).map_or(&[][..], Vec::as_slice);
        let nearness = |(_, its_file): &&(Service, String)| shared_depth(Path::new(file), Path::new(its_file));
        all.iter().find(|(other, _)| std::ptr::eq(other, service)).map(nearness) == all.iter().map(nearness).max()
    }
}

/// The workloads that were read, by namespace, kind and name.
#[derive(Default)]
pub(crate) struct Present(HashSet<(String, &'static str, String)>);

impl Present {
    /// Adds a workload. Returns whether it is new.
    pub(crate) fn add(&mut self, workload: &Workload) -> bool {
        self.0.insert((workload.key.namespace.clone(), workload.key.kind.name(), workload.key.name.clone()))
    }

    /// Returns whether one of these workloads owns `workload`, which then does not count as a separate workload.
    pub(crate) fn owns(&self, workload: &Workload) -> bool {
        let Some(owner) = &workload.owner else { return false };
        let has =
            |kind: Kind, name: &str| self.0.contains(&(workload.key.namespace.clone(), kind.name(), name.to_owned()));
        let kind = Kind::stored().find(|kind| kind.name() == owner.kind_name);
        // A ReplicaSet may be missing from the files, but its name still starts with its Deployment's name.
        let above = owner.name.rsplit_once('-').filter(|_| kind == Some(Kind::ReplicaSet));
        workload.parent().is_some_and(|parent| has(parent.kind, &parent.name))
            || kind.is_some_and(|kind| has(kind, &owner.name))
            || above.is_some_and(|(name, _)| has(Kind::Deployment, name))
    }
}

impl<'a> FromIterator<&'a Workload> for Present {
    fn from_iter<T: IntoIterator<Item = &'a Workload>>(workloads: T) -> Self {
        let mut present = Present::default();
        workloads.into_iter().for_each(|workload| _ = present.add(workload));
        present
    }
}
