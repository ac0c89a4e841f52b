//! What a container's program has said of its trouble: in its log, its termination message, a hook or a probe.

use crate::clues::{self, Address, ClueKind, Ending, Fault, Listener};
use crate::diagnose::clue::{Clue, ClueSource};
use crate::model::event::is_about_stopped_container;
use crate::model::output::Complaint;
use crate::model::pod::{ContainerStatus, Exit};
use crate::model::spec::ContainerSpec;
use crate::record::directory::{Hop, Host};
use crate::record::logs::{LogContent, LogEnd, LoggedLife, WantedLog};
use crate::record::readings::{Read, Readable, Wanted};
use crate::{Evidence, Pod, Time, redact};

const MAX_CLUES: usize = 2;

/// A container of a pod. It may be an init container, of which a template holds nothing.
#[derive(Clone, Copy)]
pub(crate) struct Speaker<'a> {
    pub(crate) evidence: &'a Evidence<'a>,
    pub(crate) pod: &'a Pod,
    pub(crate) status: &'a ContainerStatus,
}

/// An error that the program has reported.
#[derive(Clone, Debug)]
pub(crate) struct Quote {
    pub(crate) source: ClueSource,
    pub(crate) pod: String,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Log<'a> {
    /// It has not had its turn, or the caller may not read it.
    #[default]
    Unread,
    Unreadable(&'a str),
    Read {
        content: &'a LogContent,
        life: &'a LoggedLife,
        source: ClueSource,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Output<'a> {
    pub(crate) speaker: Option<Speaker<'a>>,
    pub(crate) log: Log<'a>,
    /// The most telling comes first.
    pub(crate) quotes: Vec<Quote>,
    /// Where the address in the first quote leads.
    pub(crate) trail: Vec<Hop>,
    pub(crate) spec: Option<&'a ContainerSpec>,
    pub(crate) wanted: Vec<Wanted>,
}

impl<'a> Speaker<'a> {
    pub(crate) fn life(&self, started: Time, end: LogEnd) -> LoggedLife {
        let (pod, container) = (self.pod.name.clone(), self.status.name.clone());
        LoggedLife { pod, container, revision: self.pod.revision.clone(), started, end }
    }

    pub(crate) fn running_log(&self, end: LogEnd, errors_from: Option<Time>) -> Option<WantedLog> {
        Some(WantedLog { life: self.life(self.status.running_since()?, end), is_previous: false, errors_from })
    }

    /// `end` gives the end of the life from its exit, and the time of that exit.
    pub(crate) fn last_log(&self, end: impl Fn(&Exit, Time) -> LogEnd, errors_from: Option<Time>) -> Option<WantedLog> {
        let exit = self.status.last_exit()?;
        let life = self.life(exit.started?, end(exit, exit.finished?));
        Some(WantedLog { life, is_previous: self.status.final_exit().is_none(), errors_from })
    }

    pub(crate) fn quote(&self, source: ClueSource, fault: Option<Fault>) -> Option<Quote> {
        Some(Quote { source, pod: self.pod.name.clone(), fault: fault? })
    }

    pub(crate) fn termination_message(&self) -> Option<Quote> {
        let said = self.status.last_words.as_ref().filter(|_| self.evidence.may_read_logs)?;
        let of_log = clues::read(&said.text, Ending::Exited).faults.into_iter().next();
        let fault = of_log.or_else(|| clues::read_output(&said.text).filter(|_| !said.may_be_log));
        self.quote(ClueSource::TerminationMessage, fault)
    }

    pub(crate) fn hook_output(&self) -> Option<Quote> {
        // If the container was gone before the hook could run, the hook is not at fault.
        let output = self
            .status
            .hook_output
            .as_ref()
            .filter(|output| !(output.starts_with("rpc error") && is_about_stopped_container(output)))?;
        self.quote(ClueSource::Hook, clues::read_output(output))
    }

    /// Gathers the program's words. `own` are those that need no request. `since` and `changed_at` are as in [`Wanted`].
    pub(crate) fn output(self, own: Vec<Quote>, log: Option<WantedLog>, since: Time, changed_at: Time) -> Output<'a> {
        let mut output = Output { speaker: Some(self), quotes: own, ..Output::default() };
        let want = |what: Readable| Wanted { what, since, changed_at };
        // A node that has stopped reporting gives no log either.
        let Some(log) = log.filter(|_| !self.pod.stale) else { return output.ranked(None) };
        let source = if log.is_previous { ClueSource::PreviousLog } else { ClueSource::Log };
        let of_spec = want(Readable::Spec(log.life.clone()));
        let wanted = want(Readable::Log(log));
        output.log = match self.evidence.reading_of(&wanted) {
            Some(Read { result: Err(why), .. }) => Log::Unreadable(why),
            Some(read) => {
                read.log().map_or(Log::Unread, |content| Log::Read { content, life: read.what.life(), source })
            }
            None => Log::Unread,
        };
        output.wanted.push(wanted);
        if let Log::Read { content, life, source } = output.log {
            let quote = |fault: &Fault| Quote { source, pod: life.pod.clone(), fault: fault.clone() };
            output.quotes.extend(content.reading.faults.iter().map(quote));
        }
        output.ranked(Some(of_spec))
    }
}

impl Quote {
    /// Returns whether it can be the reason for a failure. Otherwise it is only shown.
    fn is_reason(&self) -> bool {
        let Fault { kind, text, address, .. } = &self.fault;
        let is_loading = address.is_none() && Complaint::read(text) == Some(Complaint::Loading);
        match (self.source, kind) {
            (ClueSource::Hook | ClueSource::TerminationMessage, _) => true,
            // These say that the check fails, which is known. Other hypotheses say why.
            (ClueSource::ProbeOutput, ClueKind::Refused | ClueKind::Timeout) => self.names_other_host(),
            (ClueSource::ProbeOutput, ClueKind::Missing | ClueKind::Config) => false,
            (ClueSource::ProbeOutput | ClueSource::Response, kind) => *kind != ClueKind::Other,
            (_, ClueKind::Other) => !is_loading,
            _ => true,
        }
    }

    /// Returns whether it is one line of no known kind, after which the program went on.
    pub(super) fn is_passing(&self) -> bool {
        self.source.is_log() && self.fault.kind == ClueKind::Other && !self.fault.is_fatal && self.fault.repeats < 2
    }

    fn names_other_host(&self) -> bool {
        self.host().is_some_and(|host| Host::read(host, "") != Host::Loopback)
    }

    pub(crate) fn host(&self) -> Option<&str> {
        self.fault.address.as_ref()?.host.as_deref()
    }

    /// Returns whether the program could not get what it needs from another service.
    pub(crate) fn is_about_peer(&self) -> bool {
        use ClueKind::{Dns, Login, Other, Overloaded, Refused, Timeout, Tls};
        match self.fault.kind {
            Refused | Dns | Timeout | Login | Overloaded => true,
            Tls | Other => self.names_other_host(),
            _ => false,
        }
    }

    /// Returns the address to look up.
    pub(crate) fn peer_address(&self) -> Option<&Address> {
        self.fault.address.as_ref().filter(|_| self.is_about_peer() && self.names_other_host())
    }

    fn needs_spec(&self) -> bool {
        use ClueKind::{Config, DiskFull, Forbidden, Heap, Login, Permission};
        matches!(self.fault.kind, Config | DiskFull | Forbidden | Heap | Login | Permission)
    }
}

impl<'a> Output<'a> {
    fn ranked(mut self, spec: Option<Wanted>) -> Self {
        self.quotes.sort_by_key(|quote| {
            (!quote.is_reason(), quote.source != ClueSource::Hook && quote.fault.kind == ClueKind::Other)
        });
        // A termination message or a probe's output often repeats a line of the log.
        self.quotes.dedup_by(|later, first| {
            let (later, first) = (&later.fault, &first.fault);
            first.text.contains(&later.text) || later.text.contains(&first.text)
        });
        self.quotes.truncate(MAX_CLUES);
        let Some((speaker, error)) = self.speaker.zip(self.error()) else { return self };
        let evidence = speaker.evidence;
        let lookup = evidence.directory.as_ref().zip(error.peer_address());
        let trail = lookup.map(|(directory, address)| directory.follow(&evidence.workload.key, address));
        let spec = spec.filter(|_| error.needs_spec());
        self.trail = trail.unwrap_or_default();
        self.spec = spec.as_ref().and_then(|wanted| evidence.reading_of(wanted)?.spec());
        self.wanted.extend(spec);
        self
    }

    /// Returns the error that explains the trouble.
    pub(crate) fn error(&self) -> Option<&Quote> {
        self.quotes.first().filter(|quote| quote.is_reason())
    }

    /// Drops the errors of the log, and keeps what the program has said to the check itself.
    pub(crate) fn keep_only_answers(&mut self) {
        self.quotes.retain(|quote| !quote.source.is_log() && !quote.is_reason());
        self.trail.clear();
    }

    pub(crate) fn content(&self) -> Option<&'a LogContent> {
        match self.log {
            Log::Read { content, .. } => Some(content),
            Log::Unread | Log::Unreadable(_) => None,
        }
    }

    pub(crate) fn listeners(&self) -> &'a [Listener] {
        self.content().map_or(&[], |content| &content.reading.listeners)
    }

    pub(crate) fn clues(&self) -> Vec<Clue> {
        let clue = |quote: &Quote| self.clue(quote.source, quote.fault.kind, &quote.fault.text, &quote.pod);
        self.quotes.iter().map(clue).collect()
    }

    pub(crate) fn clue_of_log(&self, kind: ClueKind, text: &str) -> Option<Clue> {
        let Log::Read { life, source, .. } = self.log else { return None };
        Some(self.clue(source, kind, text, &life.pod))
    }

    /// The reader decodes JSON, which can uncover a credential. So the text is redacted once more.
    fn clue(&self, source: ClueSource, kind: ClueKind, text: &str, pod: &str) -> Clue {
        let container = self.speaker.map(|speaker| speaker.status.name.clone()).unwrap_or_default();
        Clue { source, kind, text: redact::text(text), pod: pod.to_owned(), container }
    }
}
