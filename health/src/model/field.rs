//! The settings that probescope shows and edits, by their Kubernetes names.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub enum Field {
    StartupProbe,
    LivenessProbe,
    ReadinessProbe,
    PostStart,
    PreStop,
    StopSignal,
    #[serde(rename = "terminationGracePeriodSeconds")]
    Grace,
    #[serde(rename = "progressDeadlineSeconds")]
    ProgressDeadline,
    MaxUnavailable,
    /// A Service of the workload. Only a finding names it, and it cannot be edited.
    Service,
}

impl Field {
    pub const OF_CONTAINER: [Field; 6] = [
        Field::StartupProbe,
        Field::LivenessProbe,
        Field::ReadinessProbe,
        Field::PostStart,
        Field::PreStop,
        Field::StopSignal,
    ];
    /// The settings that are outside the pod template. A change to them replaces no pod.
    pub const OF_ROLLOUT: [Field; 2] = [Field::ProgressDeadline, Field::MaxUnavailable];
    pub const HOOKS: [Field; 2] = [Field::PostStart, Field::PreStop];

    pub const fn key(self) -> &'static str {
        match self {
            Field::StartupProbe => "startupProbe",
            Field::LivenessProbe => "livenessProbe",
            Field::ReadinessProbe => "readinessProbe",
            Field::PostStart => "postStart",
            Field::PreStop => "preStop",
            Field::StopSignal => "stopSignal",
            Field::Grace => "terminationGracePeriodSeconds",
            Field::ProgressDeadline => "progressDeadlineSeconds",
            Field::MaxUnavailable => "maxUnavailable",
            Field::Service => "service",
        }
    }

    /// Returns the name of the field for use inside a sentence.
    /// Returns a phrase such as `liveness and readiness probes`.
    pub(crate) fn list_probes(fields: &[Field]) -> String {
        let kinds = crate::text::words::list(fields.iter().map(|field| field.label().trim_end_matches(" probe")));
        format!("{kinds} {}", if fields.len() > 1 { "probes" } else { "probe" })
    }

    pub const fn label(self) -> &'static str {
        match self {
            Field::StartupProbe => "startup probe",
            Field::LivenessProbe => "liveness probe",
            Field::ReadinessProbe => "readiness probe",
            Field::PostStart => "postStart hook",
            Field::PreStop => "preStop hook",
            Field::StopSignal => "stop signal",
            Field::Grace => "grace period",
            Field::ProgressDeadline => "progress deadline",
            Field::MaxUnavailable => "limit of unavailable pods",
            Field::Service => "Service",
        }
    }

    /// Returns the name of a setting for messages, such as `readiness probe of app`.
    pub fn subject(self, container: Option<&str>) -> String {
        container.map_or(self.label().to_owned(), |container| format!("{} of {container}", self.label()))
    }

    pub fn parse(key: &str) -> Option<Field> {
        Field::OF_CONTAINER.into_iter().chain([Field::Grace]).chain(Field::OF_ROLLOUT).find(|field| field.key() == key)
    }

    pub fn probe(self) -> Option<ProbeKind> {
        ProbeKind::ALL.into_iter().find(|kind| kind.field() == self)
    }

    pub fn is_hook(self) -> bool {
        Field::HOOKS.contains(&self)
    }

    pub fn has_handler(self) -> bool {
        self.is_hook() || self.probe().is_some()
    }

    pub fn is_of_container(self) -> bool {
        Field::OF_CONTAINER.contains(&self)
    }

    pub fn is_under_lifecycle(self) -> bool {
        self.is_hook() || self == Field::StopSignal
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum ProbeKind {
    Startup,
    Liveness,
    Readiness,
}

impl ProbeKind {
    pub const ALL: [ProbeKind; 3] = [ProbeKind::Startup, ProbeKind::Liveness, ProbeKind::Readiness];

    pub const fn field(self) -> Field {
        match self {
            ProbeKind::Startup => Field::StartupProbe,
            ProbeKind::Liveness => Field::LivenessProbe,
            ProbeKind::Readiness => Field::ReadinessProbe,
        }
    }

    /// Returns the capitalised name, as the kubelet writes it in events and metrics.
    pub const fn title(self) -> &'static str {
        match self {
            ProbeKind::Startup => "Startup",
            ProbeKind::Liveness => "Liveness",
            ProbeKind::Readiness => "Readiness",
        }
    }

    /// Returns whether the kubelet kills the container when this probe fails.
    pub fn kills(self) -> bool {
        self != ProbeKind::Readiness
    }
}

/// One optional value for each kind of probe.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PerProbe<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) startup: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) liveness: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) readiness: Option<T>,
}

impl<T> PerProbe<T> {
    pub(crate) fn from_fn(value: impl FnMut(ProbeKind) -> Option<T>) -> Self {
        let [startup, liveness, readiness] = ProbeKind::ALL.map(value);
        Self { startup, liveness, readiness }
    }

    pub fn get(&self, kind: ProbeKind) -> Option<&T> {
        match kind {
            ProbeKind::Startup => self.startup.as_ref(),
            ProbeKind::Liveness => self.liveness.as_ref(),
            ProbeKind::Readiness => self.readiness.as_ref(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (ProbeKind, &T)> {
        ProbeKind::ALL.into_iter().filter_map(|kind| Some((kind, self.get(kind)?)))
    }
}
