//! Builds the report on files. Unlike the index, it keeps two workloads with the same name, such as a base and its
//! overlay.

use std::collections::{HashMap, HashSet};

use health::rules::{Policy, RuleInput};
use health::view::report::{Entry, Report, Scope, Unread};
use health::{Key, Kind, Workload};

use super::services::{FileService, Services};
use super::source::Source;
use super::{Fault, Found, Object};
use crate::index::Resource;
use crate::manifest::snapshot::Header;

#[derive(Default)]
pub struct Checker {
    workloads: Vec<(Workload, Source, String)>,
    services: Services,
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
            Resource::Service => self.services.add(file, object)?,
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
    pub(crate) fn spare_services(&self) -> Vec<FileService> {
        self.services.spare(self.workloads.iter().map(|(workload, ..)| workload))
    }

    pub(crate) fn borrow_services(&mut self, others: &[FileService]) {
        self.services.borrow(others);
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
        let in_files = Vec::from_iter(self.workloads.iter().map(|(workload, _, file)| (workload, file.as_str())));
        self.services.survey(&in_files, &|workload| !present.owns(workload));
        let matcher = self.services.matcher();
        let mut children: HashMap<Key, Vec<&Workload>> = HashMap::new();
        for (child, ..) in &self.workloads {
            child.parent().into_iter().for_each(|parent| children.entry(parent).or_default().push(child));
        }
        for (workload, source, file) in self.workloads.iter().filter(|(workload, ..)| !present.owns(workload)) {
            // Only the children of a custom resource show the ports of the probes that its controller injects.
            let joined = children.get(&workload.key).map(|children| workload.clone().with_children(children));
            let workload = joined.as_ref().unwrap_or(workload);
            let services = matcher.of(workload, file);
            let subject = RuleInput {
                policy: whole.for_workload(workload),
                remarks: source.remarks.clone(),
                ..RuleInput::of(workload)
            };
            let mut subject = subject.behind(&services);
            // The Services may be in other files, so it is never known that there is none.
            subject.behind_service.take_if(|is_behind| !*is_behind);
            let mut entry = Entry::new(workload, &subject);
            let locate = |finding| matcher.locate(&finding, &services, file).unwrap_or_else(|| source.locate(finding));
            entry.findings = entry.findings.into_iter().map(|found| locate(found.finding)).collect();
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
