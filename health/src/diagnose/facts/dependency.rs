//! Whether the cluster agrees with an error about another service.

use super::{Log, Output};
use crate::Time;
use crate::clues::ClueKind;
use crate::record::directory::{Hop, Provider, Target};

impl Output<'_> {
    /// Returns what is at the error's address, if its state alone would give this error.
    pub(crate) fn broken_hop(&self) -> Option<&Hop> {
        let (hop, kind) = (self.trail.first()?, self.error()?.fault.kind);
        if hop.provider.as_ref().is_some_and(|provider| self.is_own(provider)) {
            return None;
        }
        let cannot_connect = matches!(kind, ClueKind::Refused | ClueKind::Timeout | ClueKind::Other);
        let has_no_ready_pod = hop.provider.as_ref().is_none_or(|provider| provider.ready == Some(0));
        let agrees = match hop.target {
            Target::Absent { .. } => kind == ClueKind::Dns,
            Target::OtherPorts { .. } => cannot_connect,
            Target::Opaque => false,
            // The name of a headless Service resolves only to its ready pods.
            Target::Service { is_headless } => {
                has_no_ready_pod && (cannot_connect || (is_headless && kind == ClueKind::Dns))
            }
            Target::Pod { is_ready } => !is_ready && (cannot_connect || kind == ClueKind::Dns),
        };
        agrees.then_some(hop)
    }

    pub(crate) fn is_dependency_well(&self) -> bool {
        let is_well = |provider: &Provider| {
            provider.ready.is_some_and(|ready| ready > 0) && provider.problem.is_none() && !self.is_own(provider)
        };
        let is_open = |hop: &&Hop| matches!(hop.target, Target::Service { .. } | Target::Pod { is_ready: true });
        self.trail.first().filter(is_open).and_then(|hop| hop.provider.as_ref()).is_some_and(is_well)
    }

    /// Returns when the dependency became ready, if that was after the life with the error had ended.
    pub(crate) fn recovered_after_error(&self) -> Option<Time> {
        let ready_at = self.trail.first().filter(|_| self.is_dependency_well())?.provider.as_ref()?.serving_since?;
        let error_at = match self.log {
            Log::Read { life, .. } => life.ended_at(),
            Log::Unread | Log::Unreadable(_) => self.speaker?.status.last_exit()?.finished,
        };
        error_at.is_some_and(|error_at| error_at <= ready_at).then_some(ready_at)
    }

    pub(crate) fn is_own(&self, provider: &Provider) -> bool {
        self.speaker.is_some_and(|speaker| speaker.evidence.workload.key == provider.key)
    }

    /// Returns whether each unready container of this name started before each ready one. A container reads its env
    /// only when it starts.
    pub(crate) fn fails_only_in_older_containers(&self) -> bool {
        let Some(speaker) = self.speaker else { return false };
        let starts = |is_ready: bool| {
            let pods = speaker.evidence.pods().iter().filter(|observed| observed.pod.is_active());
            let statuses = pods.filter_map(|observed| observed.pod.status(&speaker.status.name));
            let alike = statuses.filter(move |status| status.ready == is_ready);
            alike.filter_map(|status| status.running_since().or_else(|| status.last_exit()?.started))
        };
        starts(false).max().zip(starts(true).min()).is_some_and(|(failing, ready)| failing < ready)
    }
}
