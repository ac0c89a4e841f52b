//! The banners that say how far a page can be trusted.

use health::Time;
use health::view::{ClusterStatus, Loading, Outage, Saved, SavedFrom};
use leptos::prelude::*;

use super::Frame;
use super::parts::age;
use crate::site::Site;

pub fn status(frame: &Frame) -> AnyView {
    let ClusterStatus { simulated, gaps, saved, .. } = &frame.status;
    let standing = Site::read(|site| match site.statuses.as_slice() {
        [] => vec![standing(&frame.status, "the cluster", "banner outage", frame.now)],
        several => {
            // The page as a whole is stale only if every cluster is.
            let class =
                if several.iter().all(|it| it.outage.is_some()) { "banner outage" } else { "banner part-outage" };
            several.iter().map(|status| standing(status, &status.name, class, frame.now)).collect()
        }
    });
    let demo = (*simulated && saved.is_none()).then(|| {
        view! { <p class="banner">"This is the demo. Its pods are simulated, and react to your edits."</p> }
    });
    let gaps = gaps.iter().map(|gap| view! { <p class="banner gap">{gap.message.clone()}</p> }).collect_view();
    view! { <section id="status" aria-label="Cluster status">{demo} {saved.map(|it| origin(it, *simulated))} {standing} {gaps}</section> }.into_any()
}

fn standing(status: &ClusterStatus, subject: &str, outage_class: &'static str, now: Time) -> Option<AnyView> {
    match &status.outage {
        Some(outage) => Some(lost(&status.name, outage, outage_class, now)),
        None => (!status.is_synced()).then(|| progress(subject, &status.loading)),
    }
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

fn lost(name: &str, outage: &Outage, class: &'static str, now: Time) -> AnyView {
    let whose = if Site::read(Site::spans_clusters) { " Its data is " } else { " This data is " };
    let heading = match outage.data_from {
        Some(time) => {
            view! { <strong>{format!("Stale: {name} is out of touch.")}</strong> {whose} {age(time, now)} " old. " }
                .into_any()
        }
        None => view! { <strong>{format!("Cannot read {name}.")}</strong> " " }.into_any(),
    };
    view! {
        <div class=class role="alert">
            <p>{heading} "probescope keeps trying."</p>
            <p class="output">{outage.error.clone()}</p>
        </div>
    }
    .into_any()
}

fn progress(subject: &str, loading: &[Loading]) -> AnyView {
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
    .into_any()
}
