//! What an investigation is told about a failing probe, and what it finds out.

use super::symptom::Symptom;
use crate::Field;
use crate::model::amendment::Amendment;

/// What an investigation found out about one failing probe.
#[derive(Clone, Debug, PartialEq)]
pub struct Discovery {
    pub(crate) verdict: Verdict,
    pub(crate) fix: Option<Fix>,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) enum Verdict {
    /// The checks show nothing that the diagnosis does not say.
    NothingNew,
    Passes,
    /// The port is open on the loopback address. Unless `is_refused_outside`, only the kubelet has tried the other.
    LoopbackOnly {
        is_refused_outside: bool,
    },
    Unreachable,
    /// The probe's port is closed. `others` were tried too, and `open` are those of them that answered.
    Closed {
        others: Vec<u16>,
        open: Vec<u16>,
        /// Whether the pod's own address refused the connection. If not, only the loopback address did.
        is_refused_outside: bool,
    },
    /// The server gave no answer in this many seconds.
    Hangs(i64),
    /// The server redirects the check, and the new address answers with this status, which fails.
    FailsAfterRedirect(u16),
    /// The server answers with a status that fails. `down` holds the parts that its body names as down.
    Fails {
        status: u16,
        down: Vec<String>,
    },
    /// With these changes the server understands the check, and reports a fault.
    FailsElsewhere {
        amendments: Vec<Amendment>,
        status: Option<u16>,
        down: Vec<String>,
    },
    /// The port is open, but it does not speak the probe's protocol.
    OtherProtocol,
    Mistaken(Mistake),
}

/// What is wrong with the probe itself. A changed probe has passed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Mistake {
    /// `status` is what the probe's own port answered, if it answered in HTTP.
    Port {
        is_closed: bool,
        status: Option<u16>,
    },
    Path,
    Scheme,
    Header {
        status: u16,
    },
    Redirect,
    Protocol,
    Timeout {
        took_ms: u32,
    },
}

/// The changes that passed, for each probe that needs them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fix {
    pub(crate) amendments: Vec<(Field, Vec<Amendment>)>,
    /// Whether each changed probe passed exactly as the kubelet would send it.
    pub(crate) verified: bool,
    /// The probes that fail too, and for which nothing passed.
    pub(crate) left: Vec<Field>,
    /// Whether the server stopped during the checks. Nothing is then known of the probes in `left`.
    pub(crate) is_cut_short: bool,
}

/// What the kubelet has seen of a failing probe.
#[derive(Clone, Debug)]
pub(crate) struct Suspicion {
    pub(crate) symptom: Symptom,
    pub(crate) has_passed: bool,
    /// Whether another probe passes over the network, which shows that the kubelet can reach the pod.
    pub(crate) is_reached: bool,
    /// Whether the probe's port belongs to another container of the pod.
    pub(crate) asks_neighbour: bool,
    /// The probes that restart the container for a check that may need another service.
    pub(crate) dependent: Vec<Field>,
}

impl Discovery {
    pub fn passes(&self) -> bool {
        matches!(self.verdict, Verdict::Passes)
    }

    pub(crate) fn of(verdict: Verdict) -> Discovery {
        Discovery { verdict, fix: None }
    }

    /// Returns whether nothing listened, in which case a later look at the same life may find more.
    pub fn found_nothing_open(&self) -> bool {
        matches!(&self.verdict, Verdict::Closed { open, .. } if open.is_empty())
    }

    /// Returns whether the probe's port was closed, and another port then answered.
    pub(crate) fn found_only_other_ports_open(&self) -> bool {
        match &self.verdict {
            Verdict::Closed { open, .. } => !open.is_empty(),
            verdict => matches!(verdict, Verdict::Mistaken(Mistake::Port { is_closed: true, .. })),
        }
    }

    /// Returns whether the server stopped before every probe was checked, so that another life may give a better fix.
    pub fn is_cut_short(&self) -> bool {
        self.fix.as_ref().is_some_and(|fix| fix.is_cut_short)
    }

    pub fn has_whole_fix(&self) -> bool {
        self.fix.as_ref().is_some_and(|fix| fix.verified && fix.left.is_empty())
    }

    /// Returns whether the result rests on requests that failed. It is void if the container was stopping meanwhile.
    pub fn rests_on_failures(&self) -> bool {
        matches!(
            self.verdict,
            Verdict::Closed { .. }
                | Verdict::OtherProtocol
                | Verdict::FailsAfterRedirect(_)
                | Verdict::Fails { status: ..500, .. }
        )
    }
}
