//! One workload: its settings beside the live state of its pods.

mod card;
mod container;
mod diagnoses;
mod findings;
mod handler;
mod history;
mod lives;
mod pods;
mod receipt;
mod rollout;
mod stops;
pub(super) mod timing;

use std::sync::Arc;

use health::assess::rollout::Stage;
use health::model::archive::Archive;
use health::text::words;
use health::trend::Range;
use health::view::{Access, Detail};
use health::{Field, Key, Kind};
use leptos::prelude::*;

use self::container::{ContainerSection, InjectedContainerSection};
use self::diagnoses::{Diagnoses, RevertedEdits};
use self::findings::FindingsSection;
use self::history::HistorySection;
use self::lives::LivesSection;
use self::pods::PodTable;
use self::receipt::ReceiptCallout;
pub use self::receipt::ShownReceipt;
use self::rollout::RolloutProgress;
use super::badge::HealthBadge;
use super::credentials::RevealSwitch;
use super::parts::ready_count;
use super::{Frame, Page};
use crate::editor::DEFAULT_START;
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadPage {
    pub key: Key,
    /// This is `None` before the workload is read, and after it is deleted.
    pub detail: Option<Arc<Detail>>,
    pub view: WorkloadView,
    pub receipt: Option<ShownReceipt>,
}

/// The page's view state. It lives in the URL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkloadView {
    pub pod_offset: u32,
    /// The seconds that the "what if" slider stands at.
    pub start_takes: i64,
}

impl Default for WorkloadView {
    fn default() -> Self {
        Self { pod_offset: 0, start_takes: DEFAULT_START }
    }
}

impl Page for WorkloadPage {
    fn title(&self) -> String {
        format!("{}/{}", self.key.namespace, self.key.name)
    }

    fn content(&self, frame: &Frame) -> AnyView {
        view! {
            <Heading page=self />
            <ReceiptRegion page=self frame />
            <WorkloadBody page=self frame shown=None />
        }
        .into_any()
    }

    fn stream(&self) -> Option<String> {
        Some(links::workload_stream(&self.key))
    }

    fn regions(&self, frame: &Frame, shown: Option<&Self>) -> Vec<AnyView> {
        let shown = shown.filter(|shown| shown.view == self.view).and_then(|shown| shown.detail.as_deref());
        vec![
            view! { <Heading page=self /> }.into_any(),
            view! { <ReceiptRegion page=self frame /> }.into_any(),
            view! { <WorkloadBody page=self frame shown /> }.into_any(),
        ]
    }
}

#[component]
fn Heading<'a>(page: &'a WorkloadPage) -> impl IntoView + use<> {
    let key = &page.key;
    let origin = page.detail.iter().flat_map(|detail| {
        let controller =
            detail.controlled_by.as_ref().map(|owner| format!(" · controlled by {} {}", owner.kind, owner.name));
        let source = &detail.source;
        let stored_in = (source.name != key.name || source.kind != key.kind.name())
            .then(|| format!(" · stored in {} {}", source.kind, source.name));
        let manager = detail.managed_by.map(|manager| format!(" · managed by {}", manager.name()));
        stored_in
            .into_iter()
            .chain(controller)
            .chain(manager)
            .chain(detail.file.as_ref().map(|file| format!(" · from {file}")))
    });
    let status = page.detail.as_ref().map(|detail| {
        view! {
            <p class="standing">
                <HealthBadge health=detail.health />
                <span>{format!("{} ready", ready_count(detail.ready, detail.wanted))}</span>
            </p>
        }
    });
    view! {
        <div id="heading" class="heading">
            <div>
                <p class="crumbs">
                    <a href=links::namespace(&key.namespace)>{key.namespace.clone()}</a>
                    {format!(" · {}{}", key.kind.title(), origin.collect::<String>())}
                    " · "
                    <a href=links::history(key, Range::default())>"History"</a>
                    {Archive::of(key.kind)
                        .map(|_| {
                            view! {
                                " · "
                                <a href=links::revisions(key)>"Revisions"</a>
                            }
                        })}
                </p>
                <h1>{key.name.clone()}</h1>
            </div>
            <RevealSwitch />
            {status}
        </div>
    }
    .into_any()
}

/// The wrapper is always in the page, so that a live update can add or remove the receipt.
#[component]
fn ReceiptRegion<'a>(page: &'a WorkloadPage, frame: &'a Frame) -> impl IntoView + use<> {
    let shown = page.receipt.as_ref().zip(page.detail.as_deref());
    view! { <div id="result">{shown.map(|(shown, detail)| view! { <ReceiptCallout shown detail frame /> })}</div> }
}

/// The pods and timelines that are as in `shown` are not rendered again, because they are most of the page.
#[component]
fn WorkloadBody<'a>(page: &'a WorkloadPage, frame: &'a Frame, shown: Option<&'a Detail>) -> impl IntoView + use<> {
    let Some(detail) = page.detail.as_deref() else {
        let text = if frame.status.is_synced() {
            format!("There is no {} of this name that you may read. It may have been deleted.", page.key.kind.title())
        } else {
            "It has not been read from the cluster yet.".to_owned()
        };
        return view! {
            <div id="workload">
                <p class="empty">{text} " " <a href=links::home()>"See all workloads"</a></p>
            </div>
        }
        .into_any();
    };
    let now = frame.now;
    let on_receipt: &[_] = match &page.receipt {
        Some(ShownReceipt::Known { reverted, .. }) => reverted,
        _ => &[],
    };
    let WorkloadView { pod_offset, start_takes } = page.view;
    let rollout = matches!(detail.rollout.stage, Stage::Rolling | Stage::Held | Stage::Stalled).then(|| {
        view! {
            <div id="rollout" class="callout">
                <RolloutProgress rollout=&detail.rollout wanted=detail.wanted />
            </div>
        }
    });
    let containers =
        detail.containers.iter().map(|container| view! { <ContainerSection detail shown container start_takes /> });
    let injected =
        detail.injected_containers.iter().map(|container| view! { <InjectedContainerSection detail container /> });
    view! {
        <div id="workload">
            <RevertedEdits detail on_receipt now />
            <Diagnoses detail has_live_pods=frame.status.saved.is_none() now />
            {rollout}
            <AccessNote detail />
            <PodTable detail shown offset=pod_offset counters_note=frame.status.counters.note.clone() now />
            <LivesSection pods=&detail.lives now />
            <FindingsSection detail />
            {containers.collect_view()}
            {injected.collect_view()}
            <ProgressDeadline detail />
            {(frame.status.saved.is_none() && detail.key.kind != Kind::Controller)
                .then(|| view! { <RepositoryLinks detail /> })}
            <HistorySection moments=&detail.timeline now />
        </div>
    }
    .into_any()
}

#[component]
fn AccessNote<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let kind = detail.key.kind;
    let text = match detail.access {
        Access::Edit | Access::ReadOnly => return None,
        Access::Immutable => kind.facts().immutable?.to_owned(),
        Access::Forbidden => format!("You may view this {} but not change it.", kind.title()),
        Access::Unknown => "Editing is off until the cluster can be asked what you may change.".to_owned(),
    };
    Some(view! {
        <p id="access" class="callout">
            {text}
        </p>
    })
}

#[component]
fn ProgressDeadline<'a>(detail: &'a Detail) -> impl IntoView + use<> {
    let seconds = detail.progress_deadline_seconds.as_ref()?.number()?;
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
