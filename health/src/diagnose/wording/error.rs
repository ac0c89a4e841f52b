//! Words for an error that the program has reported, and for a log that has none.

use super::trail;
use crate::clues::{ClueKind, Peer};
use crate::diagnose::facts::{Log, Output, Quote};
use crate::redact;
use crate::text::words;

const NAME_LIMIT: usize = 80;
const LINE_LIMIT: usize = 160;

/// Puts a part of a log into code type.
pub(super) fn quoted(text: &str) -> String {
    words::code(&words::shorten_middle(&redact::text(text), NAME_LIMIT))
}

impl Quote {
    pub(super) fn address(&self) -> Option<String> {
        let address = self.fault.address.as_ref()?;
        Some(match (&address.host, address.port) {
            (Some(host), Some(port)) if host.contains(':') => quoted(&format!("[{host}]:{port}")),
            (Some(host), Some(port)) => quoted(&format!("{host}:{port}")),
            (Some(host), None) => quoted(host),
            (None, port) => format!("port {}", port?),
        })
    }

    pub(super) fn port(&self) -> Option<u16> {
        self.fault.address.as_ref()?.port
    }

    /// Returns a noun for the other side, such as "the database".
    fn peer(&self) -> String {
        match self.fault.peer {
            Some(Peer::Database) => "the database".to_owned(),
            Some(Peer::Cache) => "the cache".to_owned(),
            Some(Peer::Broker) => "the broker".to_owned(),
            Some(Peer::Kubernetes) => "the Kubernetes API".to_owned(),
            None => self.host().map_or("another service".to_owned(), quoted),
        }
    }

    /// Returns a clause that says what the error means, or `None` if it is of no known kind.
    fn meaning(&self) -> Option<String> {
        let fault = &self.fault;
        let [path, account, name] = [&fault.path, &fault.account, &fault.name].map(|part| part.as_deref().map(quoted));
        let place = || self.host().and(self.address()).unwrap_or_else(|| self.peer());
        let text = fault.text.to_ascii_lowercase();
        let or = |clause: Option<String>, plain: &str| clause.unwrap_or_else(|| plain.to_owned());
        Some(match fault.kind {
            ClueKind::Refused => format!("the connection to {} is refused", place()),
            ClueKind::Dns => or(
                self.host().map(|host| format!("the name {} does not resolve", quoted(host))),
                "a host name does not resolve",
            ),
            ClueKind::Timeout => format!("{} does not answer in time", place()),
            ClueKind::Login => {
                let peer = if fault.peer.is_none() && self.host().is_none() { "the server" } else { &self.peer() };
                let secret = if text.contains("password") || account.is_some() { "password" } else { "credentials" };
                format!("{peer} rejects the {secret}{}", account.map(|user| format!(" of {user}")).unwrap_or_default())
            }
            ClueKind::Forbidden => "RBAC denies a request to the Kubernetes API".to_owned(),
            ClueKind::Tls => {
                or(self.host().map(|_| format!("TLS to {} fails", place())), "a TLS certificate is not accepted")
            }
            ClueKind::PortTaken => {
                or(self.port().map(|port| format!("port {port} is already in use")), "its port is already in use")
            }
            ClueKind::Permission if let Some(port) = self.port() => format!("permission is denied on port {port}"),
            ClueKind::Permission if self.is_about_read_only_disk() => {
                or(path.map(|path| format!("{path} is on a read-only file system")), "a file system is read-only")
            }
            ClueKind::Permission => {
                or(path.map(|path| format!("permission is denied on {path}")), "a permission is denied")
            }
            ClueKind::DiskFull => or(path.map(|path| format!("the disk that holds {path} is full")), "a disk is full"),
            ClueKind::Config => {
                or(name.map(|name| format!("the setting {name} is missing or wrong")), "a setting is missing or wrong")
            }
            ClueKind::Missing if self.is_for_other_cpu() => "a program cannot run on the node's CPU".to_owned(),
            ClueKind::Missing => {
                or(name.or(path).map(|name| format!("{name} is missing")), "a module, library or program is missing")
            }
            ClueKind::Heap => "the program's runtime is out of memory".to_owned(),
            ClueKind::Lock => format!("a {} is held", self.lock()),
            ClueKind::Overloaded => format!("{} has no free connection", self.peer()),
            ClueKind::Listening | ClueKind::Other => return None,
        })
    }

    pub(crate) fn lock(&self) -> &'static str {
        let text = self.fault.text.to_ascii_lowercase();
        if ["migrat", "changelog", "change log"].iter().any(|word| text.contains(word)) {
            "migration lock"
        } else {
            "lock"
        }
    }

    pub(super) fn is_about_read_only_disk(&self) -> bool {
        let text = self.fault.text.to_ascii_lowercase();
        text.contains("read-only") || text.contains("erofs")
    }

    pub(super) fn is_for_other_cpu(&self) -> bool {
        let text = self.fault.text.to_ascii_lowercase();
        ["exec format error", "illegal instruction", "wrong elf class"].iter().any(|phrase| text.contains(phrase))
    }
}

impl Output<'_> {
    /// Returns a clause for a title, which says what the error means.
    pub(crate) fn meaning(&self) -> Option<String> {
        trail::title(self).or_else(|| self.error()?.meaning())
    }

    /// Returns the error's own words, short enough for a title.
    pub(crate) fn gist(&self) -> Option<String> {
        let line = self.error()?.fault.text.lines().next_back()?;
        let mut part = line;
        while let Some((_, rest)) = part.split_once(' ').filter(|_| part.chars().nth(NAME_LIMIT).is_some()) {
            part = rest;
        }
        Some(quoted(&format!("{}{part}", if part.len() < line.len() { "…" } else { "" })))
    }

    /// Returns a clause that can follow "Most likely," or "Either".
    pub(crate) fn reason(&self) -> Option<String> {
        let source = self.error()?.source;
        Some(format!("the error in the {} is the reason", if source.is_log() { "log" } else { source.label() }))
    }

    /// Returns the sentences that speak for the error.
    pub(crate) fn grounds(&self) -> String {
        let repeats = self.error().filter(|error| error.source.is_log() && error.fault.repeats > 2);
        let repeats = repeats.map(|error| format!("The log has that error {} times.", error.fault.repeats));
        words::sentences(&[&repeats.unwrap_or_default(), &trail::sentences(self)])
    }

    /// Says that the log was read, if it tells nothing. The last line helps where the question is how far a start got.
    pub(crate) fn silence(&self, quotes_last_line: bool) -> String {
        let Some(reading) = self.content().map(|content| &content.reading).filter(|_| self.error().is_none()) else {
            return String::new();
        };
        let Some(line) = &reading.last_line else { return "probescope read the log, and it is empty.".to_owned() };
        let line = words::code(&words::shorten_middle(&redact::text(line), LINE_LIMIT));
        let last = match () {
            () if reading.is_stuck => format!("It keeps repeating {line}."),
            () if quotes_last_line => format!("Its last line is {line}."),
            () => String::new(),
        };
        words::sentences(&["probescope read the log, and found no error that explains this.", &last])
    }

    /// Returns `advice`, which sends the user to the log, unless the log was read.
    pub(crate) fn unless_log_is_read<'a>(&self, advice: &'a str) -> &'a str {
        if self.content().is_some() || self.error().is_some() { "" } else { advice }
    }

    pub(crate) fn evidence_line(&self) -> Option<String> {
        match self.log {
            Log::Unread => None,
            Log::Unreadable(why) => Some(format!("The log could not be read. {why}.")),
            Log::Read { life, .. } => Some(format!(
                "The log of {} in {} was read, for the start at {}.",
                life.container, life.pod, life.started
            )),
        }
    }
}
