//! What the log says of a start: where the server listens, and whether it was still making progress.

use std::net::IpAddr;

use super::{Log, ProbeFacts};
use crate::clues::Listener;
use crate::model::symptom::Symptom;
use crate::record::logs::LogEnd;

/// A line with one of these words is about a port that often opens long before the server's own.
const SIDE_PORTS: [&str; 10] =
    ["admin", "debug", "dt_socket", "inspector", "jmx", "management", "metrics", "pprof", "profil", "prometheus"];

impl<'a> ProbeFacts<'a> {
    /// Returns the line that names the probe's port, if each such line has a loopback address.
    ///
    /// Many servers print `localhost` though they listen on every address, so only an IP address counts.
    pub(crate) fn loopback_listener(&self) -> Option<&'a Listener> {
        let on_port = || self.output.listeners().iter().filter(|it| it.address.port == self.port.number);
        let ip = |listener: &Listener| listener.address.host.as_deref()?.parse::<IpAddr>().ok();
        let is_only_loopback = on_port().all(|listener| ip(listener).is_some_and(|ip| ip.is_loopback()));
        on_port().next().filter(|_| is_only_loopback && self.port.number.is_some())
    }

    /// Returns the port on which the log says that the server listens, if no line names the probe's port.
    pub(crate) fn listener_elsewhere(&self) -> Option<(u16, &'a Listener)> {
        let (own, listeners) = (self.port.number?, self.output.listeners());
        let container = self.case.subject.container;
        let is_main = |(port, listener): &(u16, &Listener)| {
            let text = listener.text.to_ascii_lowercase();
            !container.is_side_port(*port) && !SIDE_PORTS.iter().any(|word| text.contains(word))
        };
        let others = listeners.iter().filter_map(|listener| Some((listener.address.port?, listener)));
        let names_own = listeners.iter().any(|listener| listener.address.port == Some(own));
        others.filter(is_main).min_by_key(|(port, _)| !container.declares(*port)).filter(|_| !names_own)
    }

    /// Returns whether the probe has never passed, and gets what a server gives while it starts.
    pub(crate) fn may_be_starting(&self) -> bool {
        !self.has_passed && (self.symptom.is_silence() || self.symptom == Symptom::Status(503))
    }

    /// Returns whether the killed life still wrote new lines in its second half.
    pub(crate) fn was_making_progress(&self) -> bool {
        let Log::Read { content, life, .. } = self.output.log else { return false };
        let LogEnd::Killed { at } = life.end else { return false };
        let is_late =
            content.last_news.is_some_and(|news| news > life.started && (news - life.started) * 2 >= at - life.started);
        is_late && self.listener_elsewhere().is_none() && !content.reading.is_stuck && content.reading.faults.is_empty()
    }
}
