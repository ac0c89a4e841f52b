//! The island that keeps a page current. The server renders the regions that change, and this lays them over the page.

use health::Time;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::links;
use crate::site::Site;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Connection {
    /// Also what a browser without JavaScript shows for good.
    NotStarted,
    Open,
    Lost {
        since: Time,
    },
    SignedOut,
}

/// Where a signed-in user's page asks whether the session lasts, and where it is renewed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SessionLinks {
    pub check: String,
    pub renew: String,
}

impl SessionLinks {
    pub fn of_visitor() -> Option<Self> {
        Site::read(|site| site.visitor.is_some()).then(|| Self { check: links::session(), renew: links::signed_in() })
    }
}

/// On a page that is `still`, time does not pass.
#[island]
pub fn Live(
    stream: String,
    now: Time,
    still: bool,
    #[prop(optional_no_strip)] session: Option<SessionLinks>,
) -> impl IntoView {
    let connection = RwSignal::new(Connection::NotStarted);
    let (check, renew) = session.map(|links| (links.check, links.renew)).unzip();
    #[cfg(feature = "hydrate")]
    Effect::new(move |_| crate::browser::start(stream.clone(), check.clone(), now, still, connection));
    #[cfg(not(feature = "hydrate"))]
    let _ = (stream, check, now);
    let look = move || match connection.get() {
        Connection::NotStarted => ("connection", "not live"),
        Connection::Open if still => ("connection still", "from files"),
        Connection::Open => ("connection open", "live"),
        Connection::Lost { .. } | Connection::SignedOut => ("connection lost", "not live"),
    };
    let notice = move || match connection.get() {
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
                    <a href=renew.clone() target="_blank">"Sign in in a new tab"</a>
                    ", and it carries on where you left it."
                </p>
            }
            .into_any(),
        ),
        _ => None,
    };
    view! {
        <span class=move || look().0>{move || look().1}</span>
        {notice}
    }
}
