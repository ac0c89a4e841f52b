//! What the reader finds in a log.

use serde::Serialize;

/// What a program says of itself.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ClueKind {
    /// A connection was refused.
    Refused,
    /// A name does not resolve.
    Dns,
    /// Another service did not answer.
    Timeout,
    /// Its password or token was rejected.
    Login,
    /// Kubernetes' RBAC denies it.
    Forbidden,
    /// A certificate is bad.
    Tls,
    /// Its port is in use.
    PortTaken,
    /// It listens on this address or under this prefix.
    Listening,
    /// A file may not be used, or is on a read-only disk.
    Permission,
    /// A disk is full.
    DiskFull,
    /// A variable, flag or setting is missing or bad.
    Config,
    /// A module, library or program is absent, or for another CPU.
    Missing,
    /// Its runtime is out of memory.
    Heap,
    /// A lock is held.
    Lock,
    /// Another service has no free connection.
    Overloaded,
    /// It failed, for a reason of no known kind.
    Other,
}

/// How the life that wrote a log has ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Ending {
    /// It exited by itself.
    Exited,
    /// It runs, and a probe fails.
    Running,
    /// It got the stop signal, or was killed.
    Stopped,
}

/// At least one of the two parts is known.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Address {
    /// A name or an IP address. An IPv6 address has no brackets.
    pub host: Option<String>,
    pub port: Option<u16>,
}

/// What the words of an error show the other side to be.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Peer {
    Database,
    Cache,
    Broker,
    Kubernetes,
}

/// An error that tells why a program fails.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Fault {
    pub kind: ClueKind,
    /// The one or two lines that tell, cut around the telling words. Of JSON or logfmt, it is the main fields.
    pub text: String,
    /// The peer that failed, or the port that is taken. A name is preferred to an IP address.
    pub address: Option<Address>,
    pub peer: Option<Peer>,
    /// The file or folder that is denied, full, locked or badly written.
    pub path: Option<String>,
    /// The rejected user, or the denied service account.
    pub account: Option<String>,
    /// The missing or bad variable, flag, module, library or program.
    pub name: Option<String>,
    /// How often this same error stands in the log.
    pub repeats: u32,
    /// Whether the program gives up with it.
    pub is_fatal: bool,
}

/// A line in which the program says where it listens.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Listener {
    pub text: String,
    pub address: Address,
    /// The context path or route prefix, such as `/api`.
    pub prefix: Option<String>,
}

/// All that a log tells.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Reading {
    /// At most two, the most telling first. A sound log has none.
    pub faults: Vec<Fault>,
    /// At most four, and never the address of a peer.
    pub listeners: Vec<Listener>,
    /// The line that shows that a stop signal arrived, or that a shutdown began.
    pub stop_signal: Option<String>,
    /// The last record, shortened.
    pub last_line: Option<String>,
    /// Whether the log ends by repeating one error or one wait, with no progress between.
    pub is_stuck: bool,
}
