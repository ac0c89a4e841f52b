//! The tabs of a workload's page, and what each of them shows.

use health::model::archive::Archive;
use health::prometheus_history::Range;
use health::text::words;
use health::view::revision::Revision;
use health::view::{Access, Detail};
use health::{Field, Key, Kind, Seconds};
use leptos::prelude::*;

use super::container::{ContainerSection, InjectedContainerSection, ProbeOverview};
use super::findings::FindingsSection;
use super::history_tab::{TrendSection, TrendState};
use super::lives::LivesSection;
use super::pods::PodTable;
use super::revisions::RevisionList;
use super::timeline::TimelineSection;
use super::timing::TimingSection;
use crate::links;
use crate::pages::Frame;
use crate::pages::erased::Erase;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Tab {
    Overview,
    Settings,
    Timing,
    History,
    Revisions,
}

/// The open tab, with what it needs besides the workload's details.
#[derive(Clone, Debug, PartialEq)]
pub enum TabContent {
    Overview {
        pod_offset: u32,
    },
    Settings,
    Timing {
        /// The seconds that the "what if" slider stands at.
        start_takes: Seconds,
    },
    History {
        range: Range,
        trend: TrendState,
    },
    /// The revisions with the newest first, or the reason why they cannot be read.
    Revisions(Result<Vec<Revision>, String>),
}

impl Tab {
    pub const ALL: [Tab; 5] = [Tab::Overview, Tab::Settings, Tab::Timing, Tab::History, Tab::Revisions];

    /// Returns what follows the workload's own address.
    pub const fn path(self) -> &'static str {
        match self {
            Tab::Overview => "",
            Tab::Settings => "/settings",
            Tab::Timing => "/timing",
            Tab::History => "/history",
            Tab::Revisions => "/revisions",
        }
    }

    pub(super) const fn title(self) -> &'static str {
        match self {
            Tab::Overview => "Overview",
            Tab::Settings => "Settings",
            Tab::Timing => "Timing",
            Tab::History => "History",
            Tab::Revisions => "Revisions",
        }
    }
}

impl TabContent {
    pub(super) const fn tab(&self) -> Tab {
        match self {
            TabContent::Overview { .. } => Tab::Overview,
            TabContent::Settings => Tab::Settings,
            TabContent::Timing { .. } => Tab::Timing,
            TabContent::History { .. } => Tab::History,
            TabContent::Revisions(_) => Tab::Revisions,
        }
    }
}

#[component]
pub(super) fn TabBar<'a>(key: &'a Key, open: Tab) -> impl IntoView + use<> {
    let has = |tab: &Tab| *tab != Tab::Revisions || *tab == open || Archive::of(key.kind).is_some();
    let link = |tab: Tab| {
        view! {
            <a href=links::tab(key, tab.path()) aria-current=(tab == open).then_some("page")>
                {tab.title()}
            </a>
        }
    };
    view! {
        <nav id="tabs" class="tabs" aria-label="Workload">
            {Tab::ALL.into_iter().filter(has).map(link).collect_view()}
        </nav>
    }
    .erased()
}

/// The pods and timelines that are as in `shown` are not rendered again, because they are most of the page.
#[component]
pub(super) fn TabBody<'a>(
    content: &'a TabContent,
    detail: &'a Detail,
    shown: Option<&'a Detail>,
    frame: &'a Frame,
) -> impl IntoView + use<> {
    let now = frame.now;
    let containers = detail.containers.iter();
    match content {
        TabContent::Overview { pod_offset } => view! {
            <PodTable detail shown offset=*pod_offset counters_note=frame.status.counters.note.clone() now />
            <LivesSection pods=&detail.lives now />
            <FindingsSection detail has_live_pods=frame.status.saved.is_none() />
            {containers.map(|container| view! { <ProbeOverview detail container /> }).collect_view()}
            <WholeWorkloadLinks detail />
        }
        .erased(),
        TabContent::Settings => {
            let injected = detail.injected_containers.iter();
            let has_repository = frame.status.saved.is_none() && detail.key.kind != Kind::Controller;
            view! {
                <WholeWorkloadLinks detail />
                {containers.map(|container| view! { <ContainerSection detail container /> }).collect_view()}
                {injected.map(|container| view! { <InjectedContainerSection detail container /> }).collect_view()}
                <ProgressDeadline detail />
                {has_repository.then(|| view! { <RepositoryLinks detail /> })}
            }
            .erased()
        }
        &TabContent::Timing { start_takes } => containers
            .map(|container| view! { <TimingSection detail shown container start_takes has_live_pods=frame.status.saved.is_none() /> })
            .collect_view()
            .erased(),
        TabContent::History { range, trend } => view! {
            <TrendSection key=&detail.key range=*range state=trend now />
            <TimelineSection moments=&detail.timeline now />
        }
        .erased(),
        TabContent::Revisions(revisions) => view! { <RevisionList key=&detail.key revisions now /> }.erased(),
    }
}

#[component]
fn WholeWorkloadLinks<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let key = &detail.key;
    let edit = (detail.access == Access::Edit).then(|| {
        view! {
            <a class="button" href=links::sheet(key)>
                "Edit all settings"
            </a>
        }
    });
    key.kind.facts().immutable.is_none().then(|| {
        view! {
            <div id="all-settings" class="actions">
                <a class="button" href=links::recommendation(key, &[]) rel="nofollow">
                    "Recommend settings"
                </a>
                {edit}
            </div>
        }
        .erased()
    })
}

#[component]
fn ProgressDeadline<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let seconds = detail.progress_deadline_seconds.as_ref()?.seconds()?;
    let is_unsupported = detail.limits.reason(None, Field::ProgressDeadline, None).is_some();
    let edit = (detail.access == Access::Edit && !is_unsupported).then(|| {
        view! {
            <a
                href=links::edit(&detail.key, None, Field::ProgressDeadline, None)
                aria-label="Edit the progress deadline"
            >
                "Edit"
            </a>
        }
    });
    let text = format!("A rollout is reported as failed after {} without progress. ", words::seconds(seconds));
    Some(view! {
        <p id="deadline" class="aside">
            {text}
            {edit}
        </p>
    })
}

#[component]
fn RepositoryLinks<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let recent = (!detail.edited.is_empty()).then(|| {
        view! {
            <a href=links::patch_of_edit(&detail.key, links::RECENT_EDITS)>"the patch for recent edits"</a>
            ", or "
        }
    });
    view! {
        <p id="for-repository" class="aside">
            "For the repository: "
            {recent}
            <a href=links::patch_of_settings(&detail.key)>"all these settings as a patch"</a>
            "."
        </p>
    }
}
