//! The document around every page.

use health::view::activity::ActivityQuery;
use health::view::fleet::Query;
use leptos::prelude::*;

use super::Frame;
use super::banners::StatusBanners;
use super::erased::{Erase, ErasedChildren};
use crate::links;
use crate::live_island::{Content, Live, SessionLinks};
use crate::site::{Site, Visitor};

const SHORTCUTS: [(&str, &str); 5] =
    [("/", "Search"), ("j", "Next row"), ("k", "Previous row"), ("Enter", "Open the row"), ("?", "This help")];

#[component]
pub(super) fn Document<'a>(
    frame: &'a Frame,
    title: String,
    stream: Option<String>,
    /// The address for the page's entry in the history, and whether the browser may keep a copy of the page.
    fallback: Option<(String, bool)>,
    children: ErasedChildren,
) -> impl IntoView + use<> {
    let asset = |name: &str| links::asset(frame.assets_version, name);
    let script = frame.live.then(|| view! { <script type="module" src=asset("boot.js")></script> });
    let history = fallback.map(|(address, is_kept)| {
        view! { <script src=asset("history.js") data-address=address data-kept=is_kept.to_string()></script> }
    });
    let head = view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{format!("{title} · {} · probescope", frame.status.name)}</title>
        <link rel="icon" href=asset("logo.svg") />
        <link rel="stylesheet" href=asset("style.css") />
        {history}
        {script}
    }
    .erased();
    view! {
        <html lang="en">
            <head>{head}</head>
            <body>
                <Header frame stream />
                <StatusBanners frame />
                <Main>{children.view()}</Main>
                <Footer frame />
            </body>
        </html>
    }
    .erased()
}

#[component]
pub(super) fn Main(children: ErasedChildren) -> impl IntoView {
    view! { <main id="page">{children.view()}</main> }
}

#[component]
fn Header<'a>(frame: &'a Frame, stream: Option<String>) -> impl IntoView + use<> {
    let now = frame.now;
    let content = match (frame.status.saved, &stream) {
        (Some(_), _) => Content::Files,
        (None, Some(_)) => Content::Live,
        (None, None) => Content::OneMoment,
    };
    // The banners are kept current on every page.
    let stream = stream.unwrap_or_else(|| links::status_stream(frame.grounds.as_deref()));
    view! {
        <header class="bar">
            <a class="brand" href=links::fleet_of(None, &Query::default())>
                "probescope"
            </a>
            <Navigation frame />
            {frame.read_only.then(|| view! { <span class="tag">"read-only"</span> })}
            {frame.live.then(|| view! { <Live stream now content session=session_links() /> })}
            {Site::read(|site| site.visitor.as_ref().map(|visitor| view! { <VisitorMenu visitor /> }))}
        </header>
    }
    .erased()
}

fn session_links() -> Option<SessionLinks> {
    let is_signed_in = Site::read(|site| site.visitor.is_some());
    is_signed_in.then(|| SessionLinks { check: links::session(), renew: links::signed_in() })
}

/// This is a live region, because the fleet's cluster filter changes it.
#[component]
pub(super) fn Navigation<'a>(frame: &'a Frame) -> impl IntoView + use<> {
    let name = frame.status.name.clone();
    let cluster = Site::read(|site| match site.clusters.as_slice() {
        [] => view! {
            <span class="cluster">
                <span class="unseen">"Cluster "</span>
                {name.clone()}
            </span>
        }
        .erased(),
        _ => view! { <ClusterSwitcher site /> }.erased(),
    });
    view! {
        <div id="whereabouts">
            {cluster} <nav aria-label="Main">
                <a href=links::home()>"Workloads"</a>
                <a href=links::activity(&ActivityQuery::default())>"Activity"</a>
                <a href=links::report(&Query::default())>"Report"</a>
            </nav>
        </div>
    }
}

#[component]
fn ClusterSwitcher<'a>(site: &'a Site) -> impl IntoView + use<> {
    let label = |cluster: Option<&str>| cluster.unwrap_or("All clusters").to_owned();
    let choices = [None].into_iter().chain(site.clusters.iter().map(|name| Some(name.as_str()))).map(|cluster| {
        let is_current = cluster == site.cluster.as_deref();
        view! {
            <a href=links::fleet_of(cluster, &Query::default()) aria-current=is_current.then_some("true")>
                {label(cluster)}
            </a>
        }
    });
    view! {
        <details class="switcher">
            <summary class="cluster">
                <span class="unseen">"Cluster "</span>
                {label(site.cluster.as_deref())}
            </summary>
            <div>{choices.collect_view()}</div>
        </details>
    }
}

#[component]
fn VisitorMenu<'a>(visitor: &'a Visitor) -> impl IntoView + use<> {
    let Visitor { name, sign_out } = visitor;
    let sign_out = sign_out.clone().map(|url| {
        view! {
            <form method="post" action=url>
                <button class="quiet">"Sign out"</button>
            </form>
        }
    });
    view! {
        <div class="visitor">
            <span class="unseen">"Signed in as "</span>
            <span>{name.clone()}</span>
            {sign_out}
        </div>
    }
}

#[component]
fn Footer<'a>(frame: &'a Frame) -> impl IntoView + use<> {
    let shortcuts = SHORTCUTS.map(|(key, action)| {
        view! {
            <dt>
                <kbd>{key}</kbd>
            </dt>
            <dd>{action}</dd>
        }
    });
    let without_wasm = (!frame.live).then(|| {
        view! {
            <span>
                "Live updates are off, because this build has no wasm. To get them, run "
                <code>"rustup target add wasm32-unknown-unknown"</code> " and build again, or use "
                <code>"./dev run"</code> "."
            </span>
        }
    });
    view! {
        <footer>
            <span>{concat!("probescope ", env!("CARGO_PKG_VERSION"))}</span>
            <a href=links::openapi()>"API"</a>
            <button id="help-button" class="quiet needs-script" popovertarget="help">
                "Keys"
            </button>
            {without_wasm}
            <div id="help" popover="auto">
                <h2>"Keys"</h2>
                <dl>{shortcuts}</dl>
            </div>
        </footer>
    }
    .erased()
}
