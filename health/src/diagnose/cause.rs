//! Lists the causes, with the traits of each. Code outside `diagnose` asks for a trait, and names no cause.

mod traits;

use serde::{Serialize, Serializer};

pub use self::traits::{Blame, Knowledge, Traits};
use crate::model::symptom::Symptom;

/// The cause of a problem. Root causes come first: problems outside the probes, then hooks, then the reasons why a
/// probe fails, then the effects of a failing probe.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, strum::VariantArray)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(rename_all = "kebab-case"))]
pub enum Cause {
    CannotCreatePods,
    NodeProblem,
    NotStarted,
    OutOfMemory,
    ProcessExited,
    ReadinessGate,
    PoststartFailed,
    PoststartRunning,
    LoopbackBind,
    Unreachable,
    LivenessDependency,
    KilledWhileStarting,
    ConnectionRefused,
    UnknownPortName,
    BadStatus,
    WrongScheme,
    WrongProtocol,
    ProbeTimeout,
    CommandNotFound,
    CommandFailed,
    ProbeFailing,
    Flapping,
    NearMiss,
    ServiceMissesPort,
    StuckTerminating,
    SidecarBlocksJob,
    PrestopRunning,
    PrestopFailed,
    KilledOnStop,
    RolloutBlocked,
    OwnerFailed,
    Unknown,
}

impl Cause {
    pub const ALL: &[Cause] = <Cause as strum::VariantArray>::VARIANTS;

    /// Returns the cause of a failing probe, unless a hypothesis with a name of its own explains it.
    pub(crate) const fn of_symptom(symptom: Symptom) -> Cause {
        match symptom {
            Symptom::Refused | Symptom::Unreachable | Symptom::Dropped => Cause::ConnectionRefused,
            Symptom::Status(_) | Symptom::CutBody(_) | Symptom::BadAnswer => Cause::BadStatus,
            Symptom::PlainAnswerToTls | Symptom::TlsAnswerToPlain => Cause::WrongScheme,
            Symptom::Http2Answer | Symptom::WantsClientCertificate | Symptom::OtherProtocol => Cause::WrongProtocol,
            Symptom::Timeout | Symptom::NoConnection => Cause::ProbeTimeout,
            Symptom::CannotStart => Cause::CommandNotFound,
            Symptom::NonZeroExit => Cause::CommandFailed,
            Symptom::Unknown => Cause::ProbeFailing,
        }
    }

    pub const fn slug(self) -> &'static str {
        self.traits().slug
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.slug())
    }
}
