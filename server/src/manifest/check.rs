//! Builds the report on files. Unlike the index, it keeps two workloads with the same name, such as a base and its
//! overlay.

use std::collections::{HashMap, HashSet};

use health::model::service::Selectors;
use health::model::waiver::PolicyWaiver;
use health::rules::{self, Subject};
use health::view::report::{Entry, Report, Unread};
use health::{Key, Kind, Service, Workload, parse};

use super::source::Source;
use super::{Fault, Found, Object};
use crate::index::Resource;
use crate::manifest::snapshot::Header;

#[derive(Default)]
pub struct Checker {
    workloads: Vec<(Workload, Source, String)>,
    services: Vec<Service>,
    /// The controllers for which one pod has been kept. Their other pods would only repeat the same findings.
    sampled: HashSet<(String, String, String)>,
    /// The snapshots among the files, each with the name of its file.
    snapshots: Vec<(String, Header)>,
    /// Why the last snapshot that was refused could not be read.
    pub(crate) refused_snapshot: Option<Fault>,
    waivers: Vec<PolicyWaiver>,
    unread: Vec<Unread>,
}

impl Checker {
    pub(crate) fn with_waivers(waivers: &[PolicyWaiver]) -> Checker {
        Checker { waivers: waivers.to_vec(), ..Checker::default() }
    }

    pub fn take(&mut self, file: &str, found: Found) {
        let taken = match found {
            Found::Object(object) => self.take_object(file, &object),
            Found::Snapshot(node) => self.take_snapshot(file, Header::read(&node)),
            Found::IncompleteSnapshot(fault) => self.take_snapshot(file, Err(fault)),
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
            Resource::Service => self.services.push(object.read(parse::service)?),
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

    /// Adds the workloads to `report`, in the order in which they were read.
    pub fn finish(self, mut report: Report) -> Report {
        let saved = self.snapshots.iter().flat_map(|(_, header)| header.required());
        report.required = rules::policy(report.required.into_iter().chain(saved));
        if let [(name, header)] = self.snapshots.as_slice()
            && self.workloads.iter().all(|(.., file)| file == name)
        {
            report.snapshot = Some(header.extent(&report.scope.namespaces));
        }
        let present: Present = self.workloads.iter().map(|(workload, ..)| workload).collect();
        let selectors = Selectors::new(self.services.iter());
        let mut children: HashMap<Key, Vec<&Workload>> = HashMap::new();
        for (child, ..) in &self.workloads {
            child.parent().into_iter().for_each(|parent| children.entry(parent).or_default().push(child));
        }
        for (workload, source, file) in self.workloads.iter().filter(|(workload, ..)| !present.owns(workload)) {
            // Only the children of a custom resource show the ports of the probes that its controller injects.
            let joined = children.get(&workload.key).map(|children| workload.clone().with_children(children));
            let workload = joined.as_ref().unwrap_or(workload);
            let services = selectors.routing_to(workload, |place| &self.services[place]);
            let subject = Subject {
                required: report.required.clone(),
                remarks: source.remarks.clone(),
                policy_waivers: PolicyWaiver::of(&self.waivers, &workload.key),
                ..Subject::of(workload)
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
