//! What the server, the browser code and the `Live` island share about a page's event stream.

use std::time::Duration;

use health::Time;

/// The name of the event that a stream sends while nothing changes.
pub const HEARTBEAT_EVENT: &str = "heartbeat";
/// How often a quiet stream sends [`HEARTBEAT_EVENT`].
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[cfg_attr(not(feature = "hydrate"), expect(dead_code, reason = "only a browser opens the stream"))]
pub(crate) enum Connection {
    /// A browser without JavaScript stays in this state.
    NotStarted,
    Open,
    Lost {
        since: Time,
    },
    SignedOut,
}
