use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::drain::ProxyExit;
use super::{Finding, Needs, PortOwner, Remarks, WorkloadPolicy};
use crate::model::limits::Limits;
use crate::model::service::{Miss, ServicePort};
use crate::model::waiver::Waiver;
use crate::model::workload::{Manager, Strategy};
use crate::timing::working_probe;
use crate::{
    Change, Container, Field, Handler, Kind, Probe, ProbeKind, Seconds, Service, Setting, Template, Workload, parse,
};

pub(crate) const DEFAULT_DEADLINE: Seconds = Seconds(600);

/// The input of the rules. It holds settings as they are stored, so send it only to a caller who may edit them.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct RuleInput {
    pub kind: Kind,
    pub limits: Limits,
    pub managed_by: Option<Manager>,
    pub template: Arc<Template>,
    pub progress_deadline: Option<Setting>,
    pub max_unavailable: Option<Setting>,
    pub strategy: Strategy,
    pub wanted: u32,
    pub waivers: Vec<Waiver>,
    pub policy: WorkloadPolicy,
    /// Whether a Service sends traffic to the workload. This is `None` if the Services cannot be read.
    pub behind_service: Option<bool>,
    /// The ports to which those Services send traffic. The list is empty if they are not known.
    pub service_ports: Vec<ServicePort>,
    /// What each Service of the workload fails to reach, with the name of that Service.
    pub service_misses: Vec<(String, Miss)>,
    /// The containers that the user has named for ports that no container declares.
    pub port_owners: Vec<PortOwner>,
    /// The mesh proxy of the pods, if it stops at the same time as the app.
    pub proxy_exit: Option<ProxyExit>,
    /// Whether a load balancer outside the cluster is known to send requests to the pods.
    pub has_external_balancer: bool,
    /// The longest time seen from the end of the preStop sleep to an exit, in seconds, by container.
    pub measured_stops: BTreeMap<String, Seconds>,
    /// The longest time seen from start to first readiness, in seconds, by container. It is an upper bound on the
    /// start-up.
    pub measured_starts: BTreeMap<String, Seconds>,
    pub remarks: Remarks,
}

/// What the rules knew of a workload besides its settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs {
    has_services: bool,
    /// The containers whose start was measured.
    measured_starts: Vec<String>,
    required: Vec<Field>,
}

impl Inputs {
    /// Returns whether a rule with these needs could check a setting. If not, its silence says nothing.
    pub(crate) fn meet(&self, needs: Needs, container: Option<&str>, field: &str) -> bool {
        match needs {
            Needs::Nothing | Needs::CustomOwner => true,
            Needs::Services | Needs::Balancer | Needs::Replicas | Needs::Survey => self.has_services,
            Needs::MeasuredStart => self.measured_starts.iter().any(|name| Some(name.as_str()) == container),
            Needs::Policy => self.required.iter().any(|required| required.key() == field),
        }
    }
}

impl RuleInput {
    /// Creates a subject with no information about Services or start-up times.
    pub fn of(workload: &Workload) -> RuleInput {
        RuleInput {
            kind: workload.key.kind,
            limits: workload.limits(),
            managed_by: workload.managed_by,
            template: workload.template.clone(),
            progress_deadline: workload.progress_deadline.clone(),
            max_unavailable: workload.max_unavailable.clone(),
            strategy: workload.strategy,
            wanted: workload.wanted,
            waivers: workload.waivers.clone(),
            policy: WorkloadPolicy::default(),
            has_external_balancer: workload.template.has_balancer_gate(),
            measured_stops: BTreeMap::new(),
            behind_service: None,
            service_ports: Vec::new(),
            service_misses: Vec::new(),
            port_owners: Vec::new(),
            proxy_exit: ProxyExit::of(&workload.template),
            measured_starts: BTreeMap::new(),
            remarks: Remarks::default(),
        }
    }

    pub fn with_changes(&self, changes: &[Change]) -> RuleInput {
        let deadline = changes.iter().rfind(|change| change.field == Field::ProgressDeadline);
        let limit = changes.iter().rfind(|change| change.field == Field::MaxUnavailable);
        RuleInput {
            max_unavailable: limit.map_or(self.max_unavailable.clone(), |change| Setting::from_value(&change.to)),
            strategy: limit.map_or(self.strategy, |change| self.strategy_with(&change.to)),
            template: Arc::new(self.template.with_changes(changes)),
            progress_deadline: deadline
                .map_or(self.progress_deadline.clone(), |change| Setting::from_value(&change.to)),
            ..self.clone()
        }
    }

    /// Adds what the Services of the workload show.
    pub fn behind(self, services: &[&Service]) -> RuleInput {
        let sending = || services.iter().filter(|service| service.sends_traffic());
        let miss = |service: &&Service| Some((service.name.clone(), Miss::clone(service.miss.as_ref()?)));
        RuleInput {
            behind_service: Some(sending().next().is_some()),
            service_misses: services.iter().filter_map(miss).collect(),
            service_ports: ServicePort::of_all(services.iter().copied()),
            has_external_balancer: self.has_external_balancer || sending().any(|service| service.has_external_balancer),
            ..self
        }
    }

    /// Takes the user's word on who listens on each port. The error names a container that the workload lacks.
    pub fn with_port_owners(self, port_owners: &[PortOwner]) -> Result<RuleInput, String> {
        match port_owners.iter().find(|owner| self.template.container(&owner.container).is_none()) {
            Some(owner) => Err(format!("The workload has no container named {}.", owner.container)),
            None => Ok(RuleInput { port_owners: port_owners.to_vec(), ..self }),
        }
    }

    pub(crate) fn inputs(&self) -> Inputs {
        Inputs {
            has_services: self.behind_service.is_some(),
            measured_starts: self.measured_starts.keys().cloned().collect(),
            required: self.policy.required.iter().copied().collect(),
        }
    }

    fn strategy_with(&self, max_unavailable: &Value) -> Strategy {
        let rounding = if self.kind == Kind::Deployment { 0 } else { 99 };
        let unavailable = parse::pods_of(max_unavailable, self.wanted, rounding).unwrap_or(0);
        match self.strategy {
            Strategy::Rolling { .. } => Strategy::Rolling { unavailable },
            Strategy::Ordinal { partition, ordered, .. } => Strategy::Ordinal { unavailable, partition, ordered },
            other => other,
        }
    }

    /// Returns the findings that `changes` would add. They have no fixes, because a fix would start from an unsaved
    /// draft.
    pub fn findings_brought_by(&self, changes: &[Change]) -> Vec<Finding> {
        let before = super::check(self).findings;
        let after = super::check(&self.with_changes(changes)).findings.into_iter();
        let brought = after.filter(|finding| !before.iter().any(|known| known.is_like(finding)));
        brought.map(|finding| Finding { fix: None, ..finding }).collect()
    }

    pub(crate) fn runs_to_completion(&self) -> bool {
        self.kind.facts().runs_to_completion || self.limits.runs_to_completion
    }

    pub(crate) fn can_hold(&self, container: &Container, field: Field) -> bool {
        self.limits.reason(Some(&container.name), field, None).is_none()
    }

    pub(super) fn deadline(&self) -> Option<Seconds> {
        let seconds = self.progress_deadline.as_ref().and_then(Setting::seconds).unwrap_or(DEFAULT_DEADLINE);
        self.kind.facts().has_progress_deadline.then_some(seconds)
    }

    /// Returns whether the pods are known to get a Service's traffic.
    pub(super) fn gets_traffic(&self) -> bool {
        self.behind_service == Some(true) && !self.runs_to_completion()
    }

    /// Returns the handler of every probe and hook.
    pub(super) fn handlers(&self) -> impl Iterator<Item = (&Container, Field, &Handler)> {
        self.template.containers.iter().flat_map(|container| {
            let fields = Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler());
            fields.filter_map(move |field| {
                Some((container, field, container.setting(field).and(container.in_force(field))?.handler()))
            })
        })
    }

    pub(super) fn probes(&self) -> impl Iterator<Item = (&Container, Field, &Probe)> {
        self.template.containers.iter().flat_map(|container| {
            ProbeKind::ALL.into_iter().filter_map(move |kind| Some((container, kind.field(), container.probe(kind)?)))
        })
    }

    /// Returns the liveness probes that can run. The timing of a probe that never runs does no harm.
    pub(super) fn liveness_probes(&self) -> impl Iterator<Item = (&Container, &Probe)> {
        self.template
            .containers
            .iter()
            .filter_map(|container| Some((container, working_probe(container, ProbeKind::Liveness)?)))
    }
}

/// Returns whether two handlers of `container` make the same check, even if they write the port or path differently.
pub(crate) fn same_check(container: &Container, one: &Handler, other: &Handler) -> bool {
    let port = |handler: &Handler| handler.port().and_then(|port| container.resolve(port));
    let same_address = port(one).is_some() && port(one) == port(other) && one.host() == other.host();
    match (one, other) {
        (Handler::Http(a), Handler::Http(b)) => {
            let same_path = a.path.trim_start_matches('/') == b.path.trim_start_matches('/');
            same_address && same_path && a.https == b.https && a.headers == b.headers
        }
        (Handler::Tcp { .. }, Handler::Tcp { .. }) => same_address,
        (Handler::Grpc { .. }, Handler::Grpc { .. }) | (Handler::Exec { .. }, Handler::Exec { .. }) => one == other,
        _ => false,
    }
}
