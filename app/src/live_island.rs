//! The island that keeps a page current. The server renders the regions that change, and this lays them over the page.

use health::Time;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::live::Connection;

/// The URLs at which a signed-in user's page checks and renews the session.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct SessionLinks {
    pub(crate) check: String,
    pub(crate) renew: String,
}

/// How current a page's content is.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) enum Content {
    Live,
    /// The page shows the cluster as it was when it was loaded.
    OneMoment,
    /// The page shows saved files, so its ages do not advance.
    Files,
}

#[island]
pub(crate) fn Live(
    stream: String,
    now: Time,
    content: Content,
    #[prop(optional_no_strip)] session: Option<SessionLinks>,
) -> impl IntoView {
    let connection = RwSignal::new(Connection::NotStarted);
    let (check, renew) = session.map(|links| (links.check, links.renew)).unzip();
    #[cfg(feature = "hydrate")]
    Effect::new(move |_| {
        crate::browser::start(stream.clone(), check.clone(), now, content == Content::Files, connection)
    });
    #[cfg(not(feature = "hydrate"))]
    let _ = (stream, check);
    let as_of = format!("as of {} UTC", now.time_of_day());
    let class = move || match (connection.get(), content) {
        (Connection::NotStarted, _) => "connection",
        (Connection::Open, Content::Live) => "connection open",
        (Connection::Open, Content::OneMoment) => "connection open moment",
        (Connection::Open, Content::Files) => "connection still",
        (Connection::Lost { .. } | Connection::SignedOut, _) => "connection lost",
    };
    let label = move || match (connection.get(), content) {
        (_, Content::OneMoment) => as_of.clone(),
        (Connection::Open, Content::Live) => "live".to_owned(),
        (Connection::Open, Content::Files) => "from files".to_owned(),
        _ => "not live".to_owned(),
    };
    let notice = move || match connection.get() {
        Connection::Lost { since } if content != Content::Live => Some(
            view! {
                <p class="disconnected" role="alert">
                    "probescope is not answering. It was last heard "
                    <time data-at=since.0>"moments"</time>
                    " ago, and this page reconnects by itself."
                </p>
            }
            .into_any(),
        ),
        Connection::Lost { since } => Some(
            view! {
                <p class="disconnected" role="alert">
                    "probescope is not answering. This page was last current "
                    <time data-at=since.0>"moments"</time>
                    " ago, and reconnects by itself."
                </p>
            }
            .into_any(),
        ),
        Connection::SignedOut => Some(
            view! {
                <p class="disconnected" role="alert">
                    "Your session has ended, so this page is no longer current. "
                    <a href=renew.clone() target="_blank">
                        "Sign in in a new tab"
                    </a>
                    ", and it carries on where you left it."
                </p>
            }
            .into_any(),
        ),
        _ => None,
    };
    view! {
        <span class=class>{label}</span>
        {notice}
    }
}
