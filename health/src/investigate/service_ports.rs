//! Tests the ports to which a Service sends traffic, if no container declares them.

use serde_json::json;

use super::{Obstacle, Prober, Question, Reply};
use crate::model::service::MissedPort;
use crate::model::symptom::Symptom;
use crate::probe_check::{Answer, Fault};
use crate::record::checks::{Asked, Check, Origin, ProbeInvestigation, Seen};
use crate::{Evidence, Field, ObservedPod, ProbeKind};

const MAX_PORTS: usize = 8;

/// The ports to test in one ready pod, and what the checks have shown so far.
pub struct ServicePorts {
    pub pod: String,
    /// A running container. The ports belong to the whole pod, so any one will do.
    pub container: String,
    ports: Vec<u16>,
    is_outdated: bool,
    checks: Vec<Check>,
}

impl ServicePorts {
    /// Takes the pod `wanted`, or any ready pod. Returns `None` if that pod is not ready, or if no port is in doubt.
    pub fn of(evidence: &Evidence<'_>, wanted: Option<&str>) -> Option<ServicePorts> {
        let missed = evidence.services.iter().flatten().flat_map(|service| service.missed_ports());
        let mut ports = Vec::new();
        for port in missed.filter_map(MissedPort::number_to_test) {
            if !ports.contains(&port) && ports.len() < MAX_PORTS {
                ports.push(port);
            }
        }
        let fits = |observed: &&ObservedPod<'_>| {
            let pod = observed.pod;
            // With `hostNetwork`, the port may belong to another program on the node.
            pod.is_serving() && !pod.template.host_network && wanted.is_none_or(|name| name == pod.name)
        };
        let pods = evidence.pods().iter().filter(|_| !ports.is_empty()).filter(fits);
        let observed = pods.min_by_key(|observed| (observed.outdated, &observed.pod.name))?;
        let mut names = evidence.workload.template.containers.iter().map(|container| &container.name);
        let container = names.find(|name| observed.pod.is_running(name))?.clone();
        let pod = observed.pod.name.clone();
        Some(ServicePorts { pod, container, ports, is_outdated: observed.outdated, checks: Vec::new() })
    }

    /// After an obstacle, the checks before it still count.
    pub async fn test(&mut self, prober: &mut impl Prober) -> Result<(), Obstacle> {
        for port in self.ports.clone() {
            let target = prober.target();
            let sandbox = target.sandbox_remark();
            // Only HTTP can be sent to the pod's own address, and a mesh answers there on every port.
            let asks_address = target.protocol_of(port).may_get_http() && target.mesh().is_none();
            if asks_address {
                let question = Question::whether_open(port)?;
                let purpose = "Whether the Service's port is open on the pod's address";
                if self.note(port, false, &prober.send(&Question { purpose, ..question }).await?) {
                    continue;
                }
            }
            match sandbox {
                Some(_) if asks_address => continue,
                Some(remark) => return Err(Obstacle(remark)),
                None => {}
            }
            let connection = json!({"tcpSocket": {"port": port}, "timeoutSeconds": 2});
            let question =
                Question::new(&connection, true, "Whether the Service's port is open on the loopback address")?;
            self.note(port, true, &prober.send(&question).await?);
        }
        Ok(())
    }

    /// Returns whether the port is known to be open.
    fn note(&mut self, port: u16, on_loopback: bool, reply: &Reply) -> bool {
        // A firewall can break a connection too.
        let is_open = !reply.is_silent() && !matches!(reply.answer, Answer::Fault(Fault::Broken(_)));
        if is_open || reply.is_refused() {
            let reply = Seen { symptom: (!is_open).then_some(Symptom::Refused), ..Seen::default() };
            self.checks.push(Check { field: Field::Service, asked: Asked::ServicePort { port, on_loopback }, reply });
        }
        is_open
    }

    /// Returns the checks as they are kept with the workload. They bear on no probe, because their field is the Service.
    pub fn keep(self, origin: Origin) -> ProbeInvestigation {
        ProbeInvestigation {
            origin,
            container: self.container,
            kind: ProbeKind::Readiness,
            reported: Symptom::Unknown,
            was_outdated: self.is_outdated,
            checks: self.checks,
        }
    }
}
