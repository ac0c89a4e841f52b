//! The island that keeps a page current. The server renders the regions that change, and this lays them over the page.

use health::Time;
use leptos::prelude::*;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Connection {
    /// Also what a browser without JavaScript shows for good.
    NotStarted,
    Open,
    Lost {
        since: Time,
    },
}

/// On a page that is `still`, time does not pass.
#[island]
pub fn Live(stream: String, now: Time, still: bool) -> impl IntoView {
    let connection = RwSignal::new(Connection::NotStarted);
    #[cfg(feature = "hydrate")]
    Effect::new(move |_| crate::browser::start(stream.clone(), now, still, connection));
    #[cfg(not(feature = "hydrate"))]
    let _ = (stream, now);
    let look = move || match connection.get() {
        Connection::NotStarted => ("connection", "not live"),
        Connection::Open if still => ("connection still", "from files"),
        Connection::Open => ("connection open", "live"),
        Connection::Lost { .. } => ("connection lost", "not live"),
    };
    let notice = move || match connection.get() {
        Connection::Lost { since } => Some(view! {
            <p class="disconnected" role="alert">
                "probescope is not answering. This page was last current "
                <time data-at=since.0>"moments"</time>
                " ago, and reconnects by itself."
            </p>
        }),
        _ => None,
    };
    view! {
        <span class=move || look().0>{move || look().1}</span>
        {notice}
    }
}
