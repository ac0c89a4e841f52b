//! The banners that say how far a page can be trusted.

use health::Time;
use health::view::{ClusterStatus, Loading, Outage, Saved, SavedFrom};
use leptos::prelude::*;

use super::Frame;
use super::erased::Erase;
use super::parts::Age;
use crate::site::Site;

/// If more clusters than this are lost, they share one banner.
const MAX_OUTAGE_BANNERS: usize = 2;

#[component]
pub(super) fn StatusBanners<'a>(frame: &'a Frame) -> impl IntoView + use<> {
    let ClusterStatus { simulated, gaps, saved, .. } = &frame.status;
    let now = frame.now;
    let sync_banners = Site::read(|site| match site.statuses.as_slice() {
        [] => view! { <SyncBanner status=&frame.status subject="the cluster" outage_class="banner outage" now /> }
            .erased(),
        several => {
            // The page as a whole is stale only if every cluster is.
            let all_stale = several.iter().all(|status| status.outage.is_some());
            let outage_class = if all_stale { "banner outage" } else { "banner part-outage" };
            let lost: Vec<_> = several.iter().filter(|status| status.outage.is_some()).collect();
            let are_many = lost.len() > MAX_OUTAGE_BANNERS;
            let apart = several.iter().filter(|status| !are_many || status.outage.is_none());
            let apart = apart.map(|status| view! { <SyncBanner status subject=&status.name outage_class now /> });
            let together =
                are_many.then(|| view! { <OutagesBanner lost=&lost total=several.len() class=outage_class now /> });
            (together, apart.collect_view()).erased()
        }
    });
    let source = saved.map(|saved| view! { <SavedBanner saved simulated=*simulated /> });
    let demo = (*simulated && saved.is_none()).then(|| {
        view! { <p class="banner">"This is the demo. Its pods are simulated, and react to your edits."</p> }
    });
    let gaps = gaps.iter().map(|gap| view! { <p class="banner gap">{gap.message.clone()}</p> }).collect_view();
    view! {
        <section id="status" aria-label="Cluster status">
            {demo}
            {source}
            {sync_banners}
            {gaps}
        </section>
    }
    .erased()
}

#[component]
fn SyncBanner<'a>(
    status: &'a ClusterStatus,
    subject: &'a str,
    outage_class: &'static str,
    now: Time,
) -> impl IntoView + use<> {
    match &status.outage {
        Some(outage) => Some(view! { <OutageBanner name=&status.name outage class=outage_class now /> }.erased()),
        None => (!status.is_synced()).then(|| view! { <LoadingBanner subject loading=&status.loading /> }.erased()),
    }
}

#[component]
fn SavedBanner(saved: Saved, simulated: bool) -> impl IntoView {
    let Saved { from, time } = saved;
    let text = match from {
        SavedFrom::Snapshot if simulated => format!("This is a snapshot of the simulated demo, taken at {time}."),
        SavedFrom::Snapshot => format!("This is a snapshot, taken at {time}. All states and ages are as of then."),
        SavedFrom::Dump => {
            format!("This is a dump. All states and ages are as of {time}, the latest time that it records.")
        }
        SavedFrom::Manifests => "These are manifests. They say what is configured, and not what is running.".to_owned(),
    };
    view! { <p class="banner">{text}</p> }
}

#[component]
fn OutageBanner<'a>(name: &'a str, outage: &'a Outage, class: &'static str, now: Time) -> impl IntoView + use<> {
    let whose = if Site::read(Site::spans_clusters) { " Its data is " } else { " This data is " };
    let heading = match outage.data_from {
        Some(time) => view! {
            <strong>{format!("Stale: {name} is out of touch.")}</strong>
            {whose}
            <Age at=time now />
            " old. "
        }
        .erased(),
        None => view! {
            <strong>{format!("Cannot read {name}.")}</strong>
            " "
        }
        .erased(),
    };
    view! {
        <div class=class role="alert">
            <p>{heading} "probescope keeps trying."</p>
            <p class="output">{outage.error.clone()}</p>
        </div>
    }
}

#[component]
fn OutagesBanner<'a>(
    lost: &'a [&'a ClusterStatus],
    total: usize,
    class: &'static str,
    now: Time,
) -> impl IntoView + use<> {
    let line = |status: &&ClusterStatus| {
        let outage = status.outage.as_ref()?;
        let age = outage.data_from.map(|time| {
            view! {
                ", last read "
                <Age at=time now />
                " ago"
            }
        });
        Some(view! {
            <p>
                <b>{status.name.clone()}</b>
                {age}
                ": "
                <samp>{outage.error.clone()}</samp>
            </p>
        })
    };
    view! {
        <div class=class role="alert">
            <p>
                <strong>{format!("Cannot read {} of {total} clusters.", lost.len())}</strong>
                " Their data is stale or missing. probescope keeps trying."
            </p>
            <details>
                <summary>"Show each cluster"</summary>
                {lost.iter().map(line).collect_view()}
            </details>
        </div>
    }
}

#[component]
fn LoadingBanner<'a>(subject: &'a str, loading: &'a [Loading]) -> impl IntoView + use<> {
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
            {format!("Reading {subject}: {}", loading.iter().map(line).collect::<Vec<_>>().join(", "))}
        </p>
    }
}
