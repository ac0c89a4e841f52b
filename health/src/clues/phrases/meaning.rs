//! What a phrase can mean.

use crate::clues::reading::{ClueKind, Peer};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(in crate::clues) enum Meaning {
    Class(Class),
    Sign(Sign),
    Label(Label),
    Peer(Peer),
}

/// A row of the table of kinds. Of two classes, the lesser is nearer to the cause.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(in crate::clues) struct Class {
    pub(super) row: u8,
    pub(in crate::clues) kind: ClueKind,
    /// A sure phrase reports a failure by itself. Any other only sorts what is known to be one.
    pub(in crate::clues) is_sure: bool,
}

/// What a line says about the course of the program.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(in crate::clues) enum Sign {
    /// These words only look like another phrase, as in `0 errors`.
    Nothing,
    Failure,
    /// The program gives up.
    Fatal,
    /// Something has failed, for a reason that another line gives.
    Consequence,
    /// The program carries on, or the mistake is a client's.
    Tolerated,
    /// The process lives on, but what it should serve has not started.
    Lasting,
    /// The line is about a health check.
    Health,
    /// The reason follows on the next line.
    Heading,
    /// The program tries again.
    Retry,
    /// The program waits for something else.
    Waiting,
    /// Something is absent or bad. Beside the name of a variable, that is a fault of the configuration.
    Unset,
    /// A step has succeeded, so the errors before it are over.
    Success,
    Listening,
    /// The line is about opening a port, whether or not that has succeeded.
    Binding,
    /// The line is about another program, so its address is a peer's.
    Client,
    StopSignal,
    /// The whole program begins to stop.
    Shutdown,
    /// A part of the program stops. That is no progress.
    Cleanup,
    /// The line speaks to the reader, and reports nothing.
    Advice,
}

/// What stands next to a phrase.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(in crate::clues) enum Label {
    HostAfter,
    /// The next word is a host only if it is quoted, or does not look like English.
    MaybeHostAfter,
    HostBefore,
    PortAfter,
    AccountAfter,
    NameAfter,
    NameBefore,
    PathAfter,
    PrefixAfter,
}
