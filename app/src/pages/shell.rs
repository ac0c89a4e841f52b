//! The document around every page.

use health::view::fleet::Query;
use leptos::prelude::*;

use super::Frame;
use super::banners::status;
use crate::links;
use crate::live::{Content, Live, SessionLinks};
use crate::site::{Site, Visitor};

const SHORTCUTS: [(&str, &str); 5] =
    [("/", "Search"), ("j", "Next row"), ("k", "Previous row"), ("Enter", "Open the row"), ("?", "This help")];

pub fn document(frame: &Frame, title: String, stream: Option<String>, content: AnyView) -> AnyView {
    let asset = |name: &str| links::asset(frame.assets_version, name);
    let script = frame.live.then(|| view! { <script type="module" src=asset("boot.js")></script> });
    let head = view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{format!("{title} · {} · probescope", frame.status.name)}</title>
        <link rel="icon" href=asset("logo.svg") />
        <link rel="stylesheet" href=asset("style.css") />
        {script}
    }
    .into_any();
    view! {
        <html lang="en">
            <head>{head}</head>
            <body>{header(frame, stream)} {status(frame)} <main>{content}</main> {footer(frame)}</body>
        </html>
    }
    .into_any()
}

fn header(frame: &Frame, stream: Option<String>) -> AnyView {
    let now = frame.now;
    let content = match (frame.status.saved, &stream) {
        (Some(_), _) => Content::Files,
        (None, Some(_)) => Content::Live,
        (None, None) => Content::OneMoment,
    };
    // The banners are kept current on every page.
    let stream = stream.unwrap_or_else(links::status_stream);
    view! {
        <header class="bar">
            <a class="brand" href=links::fleet_of(None, &Query::default())>"probescope"</a>
            {whereabouts(frame)}
            {frame.read_only.then(|| view! { <span class="tag">"read-only"</span> })}
            {frame.live.then(|| view! { <Live stream=stream now=now content=content session=SessionLinks::of_visitor() /> })}
            {Site::read(|site| site.visitor.as_ref().map(visitor))}
        </header>
    }
    .into_any()
}

/// A region, since the fleet's filter on clusters changes it.
pub fn whereabouts(frame: &Frame) -> AnyView {
    let name = frame.status.name.clone();
    let cluster = Site::read(|site| match site.clusters.as_slice() {
        [] => view! { <span class="cluster"><span class="unseen">"Cluster "</span>{name.clone()}</span> }.into_any(),
        _ => switcher(site),
    });
    view! {
        <div id="whereabouts">
            {cluster}
            <nav aria-label="Main"><a href=links::home()>"Workloads"</a><a href=links::report(&Query::default())>"Report"</a></nav>
        </div>
    }
    .into_any()
}

fn switcher(site: &Site) -> AnyView {
    let label = |cluster: Option<&str>| cluster.unwrap_or("All clusters").to_owned();
    let choices = [None].into_iter().chain(site.clusters.iter().map(|name| Some(name.as_str()))).map(|cluster| {
        let is_current = cluster == site.cluster.as_deref();
        view! { <a href=links::fleet_of(cluster, &Query::default()) aria-current=is_current.then_some("true")>{label(cluster)}</a> }
    });
    view! {
        <details class="switcher">
            <summary class="cluster"><span class="unseen">"Cluster "</span>{label(site.cluster.as_deref())}</summary>
            <div>{choices.collect_view()}</div>
        </details>
    }
    .into_any()
}

fn visitor(Visitor { name, sign_out }: &Visitor) -> AnyView {
    let sign_out = sign_out
        .clone()
        .map(|url| view! { <form method="post" action=url><button class="quiet">"Sign out"</button></form> });
    view! { <div class="visitor"><span class="unseen">"Signed in as "</span><span>{name.clone()}</span>{sign_out}</div> }.into_any()
}

fn footer(frame: &Frame) -> AnyView {
    let shortcuts = SHORTCUTS.map(|(key, action)| view! { <dt><kbd>{key}</kbd></dt><dd>{action}</dd> });
    let without_wasm = (!frame.live).then(|| {
        view! {
            <span>
                "Live updates are off, because this build has no wasm. To get them, run "
                <code>"rustup target add wasm32-unknown-unknown"</code> " and build again, or use " <code>"./dev run"</code> "."
            </span>
        }
    });
    view! {
        <footer>
            <span>{concat!("probescope ", env!("CARGO_PKG_VERSION"))}</span>
            <a href=links::openapi()>"API"</a>
            <button id="help-button" class="quiet needs-script" popovertarget="help">"Keys"</button>
            {without_wasm}
            <div id="help" popover="auto"><h2>"Keys"</h2><dl>{shortcuts}</dl></div>
        </footer>
    }
    .into_any()
}
