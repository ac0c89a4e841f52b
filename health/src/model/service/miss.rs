//! What a Service fails to reach, as facts. The rules give the words.

use serde::{Deserialize, Serialize};

use super::{ServicePort, TargetPort};
use crate::Key;
use crate::model::template::Protocol;

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Miss {
    Pods(MissedPods),
    /// The ports that no workload behind the Service is known to serve, the most harmful first.
    Ports(Box<[MissedPort]>),
}

/// The Service selects no workload, and is plainly meant for one.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct MissedPods {
    pub(crate) meant_for: Key,
    /// The key of the first label of the selector that the pods do not have.
    pub(crate) key: String,
    pub(crate) wanted: String,
    /// The value that the pods have for that key.
    pub(crate) found: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct MissedPort {
    /// The place of the port in the Service's list.
    pub(crate) position: usize,
    pub(crate) port: ServicePort,
    pub(crate) harm: Harm,
}

/// What is lost if nothing listens on a port. The values are in order, least first.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Harm {
    /// The port is for metrics, or it is probably served without a declaration.
    Little,
    /// Other ports of the Service still work.
    Part,
    All,
}

impl MissedPort {
    /// Returns the port of the pod, if a connection can show whether it is open.
    pub(crate) fn number_to_test(&self) -> Option<u16> {
        match self.port.target {
            TargetPort::Number(number) if self.port.protocol == Protocol::Tcp => Some(number),
            _ => None,
        }
    }
}
