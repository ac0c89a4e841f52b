//! The checks of one look at one life of a container, and whether another look could tell more.

use super::Suspect;
use crate::Field;
use crate::model::symptom::Symptom;
use crate::record::checks::{Check, Checks, Origin, ProbeInvestigation};

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub(super) field: Field,
    pub(super) checks: Vec<Check>,
}

impl Look {
    fn checks(&self) -> Checks<'_> {
        Checks::new(&self.checks, self.field)
    }

    fn symptom(&self) -> Option<Symptom> {
        self.checks().saved()?.symptom
    }

    fn has_found_other_check(&self) -> bool {
        self.checks().correction().is_some() || self.checks().fault_elsewhere().is_some()
    }

    /// Returns whether nothing listened, in which case a later look at the same life may find more.
    pub fn found_nothing_open(&self) -> bool {
        self.symptom() == Some(Symptom::Refused) && !self.found_only_other_ports_open()
    }

    pub(super) fn found_only_other_ports_open(&self) -> bool {
        self.symptom() == Some(Symptom::Refused) && self.checks().open_ports().next().is_some()
    }

    /// Returns whether the server stopped before every probe was checked, so that another life may give a better fix.
    pub fn is_cut_short(&self) -> bool {
        self.checks().is_cut_short()
    }

    pub fn has_whole_fix(&self) -> bool {
        let corrections = self.checks().corrections();
        let is_verified = !corrections.is_empty() && corrections.iter().all(|passed| passed.is_verified);
        is_verified && self.checks().still_failing().is_empty()
    }

    /// Returns whether the result rests on requests that failed. It is void if the container was stopping meanwhile.
    pub fn rests_on_failures(&self) -> bool {
        let has_searched =
            matches!(self.symptom(), Some(Symptom::Refused | Symptom::OtherProtocol | Symptom::Status(..500)));
        has_searched && !self.has_found_other_check()
    }

    /// Returns the checks as they are kept with the workload.
    pub fn keep(self, suspect: &Suspect, origin: Origin) -> ProbeInvestigation {
        ProbeInvestigation {
            origin,
            container: suspect.probe.container.clone(),
            kind: suspect.probe.kind,
            reported: suspect.probe.symptom,
            was_outdated: suspect.is_outdated,
            checks: self.checks,
        }
    }
}
