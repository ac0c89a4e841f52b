//! Turns a complaint into a fault: its quotation, and what can be looked up for its kind.

use super::complaint::Complaint;
use super::lookup;
use super::phrases::Sign;
use super::quote::quote;
use super::reading::{ClueKind, Fault, Peer};

pub(super) fn describe(complaint: &Complaint, repeats: u32, is_fatal: bool) -> Fault {
    use ClueKind::*;
    let Complaint { record, line, .. } = *complaint;
    let (address, peer) = (lookup::address(record, line), lookup::peer(record, line));
    // A script that waits for a peer has tried it, though it does not say how that failed.
    let awaits_peer = line.has(Sign::Waiting) && (address.is_some() || peer.is_some());
    let kind = match complaint.kind {
        Login | Other if peer == Some(Peer::Kubernetes) && line.text.contains("Forbidden") => Forbidden,
        Other if awaits_peer => Refused,
        Timeout if awaits_peer && complaint.is_wait => Refused,
        kind => kind,
    };
    let has_peer = matches!(kind, Refused | Dns | Timeout | Login | Forbidden | Tls | Overloaded | Other);
    let is_about_port = kind == PortTaken || (kind == Permission && line.has(Sign::Binding) && address.is_some());
    let is_own_certificate = kind == Tls && address.is_none();
    let has_path = (matches!(kind, Permission | DiskFull | Lock | Config) && !is_about_port) || is_own_certificate;
    Fault {
        kind,
        text: quote(record, line),
        address: address.filter(|_| has_peer || is_about_port),
        peer: peer.filter(|_| has_peer || kind == Lock),
        path: has_path.then(|| lookup::path(record, line)).flatten(),
        account: matches!(kind, Login | Forbidden).then(|| lookup::account(record, line)).flatten(),
        name: matches!(kind, Config | Missing).then(|| lookup::name(record, line, kind)).flatten(),
        repeats,
        is_fatal,
    }
}
