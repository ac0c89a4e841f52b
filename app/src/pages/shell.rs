//! The document around every page, and the banners that say how far it can be trusted.

use health::view::{ClusterStatus, Loading, Outage, Saved, SavedFrom};
use leptos::prelude::*;

use super::Frame;
use super::parts::age;
use crate::links;
use crate::live::Live;

const SHORTCUTS: [(&str, &str); 5] =
    [("/", "Search"), ("j", "Next row"), ("k", "Previous row"), ("Enter", "Open the row"), ("?", "This help")];

pub fn document(frame: &Frame, title: String, stream: String, content: AnyView) -> AnyView {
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

fn header(frame: &Frame, stream: String) -> AnyView {
    let (now, still) = (frame.now, frame.status.saved.is_some());
    view! {
        <header class="bar">
            <a class="brand" href=links::home()>"probescope"</a>
            <span class="cluster"><span class="unseen">"Cluster "</span>{frame.status.name.clone()}</span>
            <nav aria-label="Main"><a href=links::home()>"Workloads"</a><a href=links::report(&Default::default())>"Report"</a></nav>
            {frame.read_only.then(|| view! { <span class="tag">"read-only"</span> })}
            {frame.live.then(|| view! { <Live stream=stream now=now still=still /> })}
        </header>
    }
    .into_any()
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

pub fn status(frame: &Frame) -> AnyView {
    let ClusterStatus { simulated, outage, loading, gaps, saved, .. } = &frame.status;
    let demo = (*simulated && saved.is_none()).then(|| {
        view! { <p class="banner">"This is the demo. Its pods are simulated, and react to your edits."</p> }
    });
    let gaps = gaps.iter().map(|gap| view! { <p class="banner gap">{gap.message.clone()}</p> }).collect_view();
    let first_sync = (outage.is_none() && !loading.is_empty()).then(|| progress(loading));
    view! { <section id="status" aria-label="Cluster status">{demo} {saved.map(|it| origin(it, *simulated))} {outage.as_ref().map(|it| lost(frame, it))} {first_sync} {gaps}</section> }.into_any()
}

fn origin(Saved { from, time }: Saved, simulated: bool) -> AnyView {
    let text = match from {
        SavedFrom::Snapshot if simulated => format!("This is a snapshot of the simulated demo, taken at {time}."),
        SavedFrom::Snapshot => format!("This is a snapshot, taken at {time}. All states and ages are as of then."),
        SavedFrom::Dump => {
            format!("This is a dump. All states and ages are as of {time}, the latest time that it records.")
        }
        SavedFrom::Manifests => "These are manifests. They say what is configured, and not what is running.".to_owned(),
    };
    view! { <p class="banner">{text}</p> }.into_any()
}

fn lost(frame: &Frame, outage: &Outage) -> AnyView {
    let name = &frame.status.name;
    let heading = match outage.data_from {
        Some(time) => view! { <strong>{format!("Stale: {name} is out of touch.")}</strong> " This data is " {age(time, frame.now)} " old. " }.into_any(),
        None => view! { <strong>{format!("Cannot read {name}.")}</strong> " " }.into_any(),
    };
    view! {
        <div class="banner outage" role="alert">
            <p>{heading} "probescope keeps trying."</p>
            <p class="output">{outage.error.clone()}</p>
        </div>
    }
    .into_any()
}

fn progress(loading: &[Loading]) -> AnyView {
    let line = |list: &Loading| match list.total {
        Some(total) => format!("{} {} of {total}", list.resource, list.loaded),
        None if list.loaded > 0 => format!("{} {}", list.resource, list.loaded),
        None => list.resource.clone(),
    };
    let total: u64 = loading.iter().filter_map(|list| list.total).sum();
    let loaded: u64 = loading.iter().filter(|list| list.total.is_some()).map(|list| list.loaded).sum();
    view! {
        <p class="banner loading">
            <progress aria-label="First sync" max=total.max(1) value=(total > 0).then_some(loaded)></progress>
            {format!("Reading the cluster: {}", loading.iter().map(line).collect::<Vec<_>>().join(", "))}
        </p>
    }
    .into_any()
}
