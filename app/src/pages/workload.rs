//! One workload: first what is wrong with it, then one of its tabs.

mod card;
mod container;
mod diagnoses;
mod findings;
mod handler;
mod history_tab;
mod lives;
mod pods;
mod receipt;
mod revisions;
mod rollout;
mod services;
mod stops;
mod tabs;
mod timeline;
pub(super) mod timing;

use std::sync::Arc;

use health::status::rollout::Stage;
use health::view::{Access, Detail};
use health::{Key, Time};
use leptos::prelude::*;

use self::diagnoses::{Diagnoses, RevertedEdits};
pub use self::history_tab::TrendState;
use self::receipt::ReceiptCallout;
pub use self::receipt::ShownReceipt;
use self::rollout::RolloutProgress;
use self::services::ServiceDoubts;
pub use self::tabs::{Tab, TabContent};
use self::tabs::{TabBar, TabBody};
use super::badge::HealthBadge;
use super::clues::Dependents;
use super::credentials::RevealSwitch;
use super::erased::Erase;
use super::parts::{Age, ready_count};
use super::{Frame, Page};
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadPage {
    pub key: Key,
    /// This is `None` before the workload is read, and after it is deleted.
    pub detail: Option<Arc<Detail>>,
    pub content: TabContent,
    pub receipt: Option<ShownReceipt>,
}

impl Page for WorkloadPage {
    fn title(&self) -> String {
        let Key { namespace, name, .. } = &self.key;
        match self.content.tab() {
            Tab::Overview => format!("{namespace}/{name}"),
            tab => format!("{} of {namespace}/{name}", tab.title()),
        }
    }

    fn content(&self, frame: &Frame) -> AnyView {
        view! {
            <Heading page=self now=frame.now />
            <ReceiptRegion page=self frame />
            <WorkloadBody page=self frame shown=None />
        }
        .erased()
    }

    fn stream(&self) -> Option<String> {
        Some(links::tab_stream(&self.key, self.content.tab().path()))
    }

    fn regions(&self, frame: &Frame, shown: Option<&Self>) -> Vec<AnyView> {
        let shown = shown.filter(|shown| shown.content == self.content).and_then(|shown| shown.detail.as_deref());
        vec![
            view! { <Heading page=self now=frame.now /> }.erased(),
            view! { <ReceiptRegion page=self frame /> }.erased(),
            view! { <WorkloadBody page=self frame shown /> }.erased(),
        ]
    }
}

#[component]
fn Heading<'a>(page: &'a WorkloadPage, now: Time) -> impl IntoView + use<> {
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
            .chain(services::names(detail))
            .chain(detail.file.as_ref().map(|file| format!(" · from {file}")))
    });
    let status = page.detail.as_ref().map(|detail| {
        view! {
            <p class="standing">
                <span>
                    <HealthBadge health=detail.health />
                    {detail
                        .since
                        .map(|at| {
                            view! {
                                " for "
                                <Age at now />
                            }
                        })}
                </span>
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
                </p>
                <h1>{key.name.clone()}</h1>
            </div>
            <RevealSwitch />
            {status}
        </div>
    }
    .erased()
}

/// The wrapper is always in the page, so that a live update can add or remove the receipt.
#[component]
fn ReceiptRegion<'a>(page: &'a WorkloadPage, frame: &'a Frame) -> impl IntoView + use<> {
    let shown = page.receipt.as_ref().zip(page.detail.as_deref());
    view! { <div id="result">{shown.map(|(shown, detail)| view! { <ReceiptCallout shown detail frame /> })}</div> }
}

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
        .erased();
    };
    let now = frame.now;
    let on_receipt: &[_] = match &page.receipt {
        Some(ShownReceipt::Known { reverted, .. }) => reverted,
        _ => &[],
    };
    let rollout = matches!(detail.rollout.stage, Stage::Rolling | Stage::Held | Stage::Stalled).then(|| {
        view! {
            <div id="rollout" class="callout">
                <RolloutProgress rollout=&detail.rollout wanted=detail.wanted />
            </div>
        }
    });
    view! {
        <div id="workload">
            <RevertedEdits detail on_receipt now />
            <Diagnoses detail has_live_pods=frame.status.saved.is_none() now />
            <Dependents dependents=&detail.dependents />
            <ServiceDoubts detail has_live_pods=frame.status.saved.is_none() />
            {rollout}
            <AccessNote detail />
            <TabBar key=&page.key open=page.content.tab() />
            <TabBody content=&page.content detail shown frame />
        </div>
    }
    .erased()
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
