//! One workload: its settings beside the live state of its pods.

mod cards;
mod handler;
mod history;
mod pods;
mod receipt;
pub(super) mod timing;
mod verdicts;

use health::assess::rollout::{Progress, Stage};
use health::model::archive::Archive;
use health::text::words;
use health::trend::Range;
use health::view::{Access, Detail};
use health::{Field, Key};
use leptos::prelude::*;

pub use self::receipt::ShownReceipt;
use super::parts::{Tone, badge, command_block, health_look, ready_count, reveal_switch};
use super::{Frame, Page};
use crate::editor::DEFAULT_START;
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadPage {
    pub key: Key,
    /// `None` before it is read, and after it is deleted.
    pub detail: Option<Detail>,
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
        view! { {self.heading()} {self.receipt(frame)} {self.body(frame, None)} }.into_any()
    }

    fn stream(&self) -> Option<String> {
        Some(links::workload_stream(&self.key))
    }

    fn regions(&self, frame: &Frame, shown: Option<&Self>) -> Vec<AnyView> {
        let shown = shown.filter(|shown| shown.view == self.view).and_then(|shown| shown.detail.as_ref());
        vec![self.heading(), self.receipt(frame), self.body(frame, shown)]
    }
}

impl WorkloadPage {
    fn heading(&self) -> AnyView {
        let key = &self.key;
        let origin = self.detail.iter().flat_map(|detail| {
            let controller =
                detail.controlled_by.as_ref().map(|it| format!(" · controlled by {} {}", it.kind, it.name));
            let source = &detail.source;
            let stored_in = (source.name != key.name || source.kind != key.kind.name())
                .then(|| format!(" · stored in {} {}", source.kind, source.name));
            stored_in
                .into_iter()
                .chain(controller)
                .chain(detail.managed_by.map(|manager| format!(" · managed by {}", manager.name())))
        });
        let standing = self.detail.as_ref().map(|detail| {
            view! {
                <p class="standing">
                    {badge(health_look(detail.health))} <span>{format!("{} ready", ready_count(detail.ready, detail.wanted))}</span>
                </p>
            }
        });
        view! {
            <div id="heading" class="heading">
                <div>
                    <p class="crumbs">
                        <a href=links::namespace(&key.namespace)>{key.namespace.clone()}</a>
                        {format!(" · {}{}", key.kind.title(), origin.collect::<String>())}
                        " · " <a href=links::history(key, Range::default())>"History"</a>
                        {Archive::of(key.kind).map(|_| view! { " · " <a href=links::revisions(key)>"Revisions"</a> })}
                    </p>
                    <h1>{key.name.clone()}</h1>
                </div>
                {reveal_switch()}
                {standing}
            </div>
        }
        .into_any()
    }

    /// The wrapper stays, so that a receipt comes and goes with its workload.
    fn receipt(&self, frame: &Frame) -> AnyView {
        let shown = self.receipt.as_ref().zip(self.detail.as_ref());
        view! { <div id="result">{shown.map(|(shown, detail)| receipt::region(shown, detail, frame))}</div> }.into_any()
    }

    /// The pods and timelines that are as in `shown` are not drawn again: they are most of the page.
    fn body(&self, frame: &Frame, shown: Option<&Detail>) -> AnyView {
        let Some(detail) = &self.detail else {
            let text = if frame.status.is_synced() {
                format!(
                    "There is no {} of this name that you may read. It may have been deleted.",
                    self.key.kind.title()
                )
            } else {
                "It has not been read from the cluster yet.".to_owned()
            };
            return view! { <div id="workload"><p class="empty">{text} " " <a href=links::home()>"See all workloads"</a></p></div> }.into_any();
        };
        let in_motion = matches!(detail.rollout.stage, Stage::Rolling | Stage::Held | Stage::Stalled);
        view! {
            <div id="workload">
                {verdicts::reverted(detail, frame.now)}
                {verdicts::diagnoses(detail, frame.now)}
                {in_motion.then(|| view! { <div id="rollout" class="callout">{progress(&detail.rollout, detail.wanted)}</div> })}
                {access_note(detail)}
                {pods::table(detail, shown, self.view.pod_offset, frame.status.counters.note.clone(), frame.now)}
                {verdicts::findings(detail)}
                {detail.containers.iter().map(|container| cards::container(detail, shown, container, self.view.start_takes)).collect_view()}
                {detail.injected_containers.iter().map(|container| cards::injected(detail, container)).collect_view()}
                {deadline(detail)}
                {frame.status.saved.is_none().then(|| for_repository(detail))}
                {history::timeline(&detail.timeline, frame.now)}
            </div>
        }
        .into_any()
    }
}

fn progress(rollout: &Progress, wanted: u32) -> AnyView {
    let look = match rollout.stage {
        Stage::Complete => (Tone::Good, "Rolled out"),
        Stage::Unready => (Tone::Pending, "Not all ready"),
        Stage::Rolling => (Tone::Pending, "Rolling out"),
        Stage::Held => (Tone::Idle, "Held"),
        Stage::Stalled => (Tone::Bad, "Stalled"),
        Stage::Unknown => (Tone::Unknown, "Unknown"),
    };
    let bar = (wanted > 0 && rollout.stage != Stage::Unknown)
        .then(|| view! { <progress aria-label="Rollout" max=wanted value=rollout.updated_ready></progress> });
    let stuck = rollout
        .stuck
        .as_ref()
        .map(|it| view! { <p>{it.summary.clone()}</p> {command_block(&it.command, &it.command)} });
    view! { <p class="progress">{badge(look)} {bar} <span>{rollout.summary.clone()}</span></p> {stuck} }.into_any()
}

fn access_note(detail: &Detail) -> Option<AnyView> {
    let kind = detail.key.kind;
    let text = match detail.access {
        Access::Edit | Access::ReadOnly => return None,
        Access::Immutable => kind.facts().immutable?.to_owned(),
        Access::Forbidden => format!("You may view this {} but not change it.", kind.title()),
        Access::Unknown => "Editing is off until the cluster can be asked what you may change.".to_owned(),
    };
    Some(view! { <p id="access" class="callout">{text}</p> }.into_any())
}

fn deadline(detail: &Detail) -> Option<AnyView> {
    let seconds = detail.progress_deadline_seconds.as_ref()?.number()?;
    let is_barred = detail.limits.reason(None, Field::ProgressDeadline, None).is_some();
    let edit = (detail.access == Access::Edit && !is_barred).then(|| {
        view! { <a href=links::edit(&detail.key, None, Field::ProgressDeadline, None) aria-label="Edit the progress deadline">"Edit"</a> }
    });
    let text = format!("A rollout is reported as failed after {} without progress. ", words::seconds(seconds));
    Some(view! { <p id="deadline" class="aside">{text} {edit}</p> }.into_any())
}

fn for_repository(detail: &Detail) -> AnyView {
    let recent = (!detail.edited.is_empty())
        .then(|| view! { <a href=links::patch_of_edit(&detail.key, links::RECENT_EDITS)>"the patch for recent edits"</a> ", or " });
    view! {
        <p id="for-repository" class="aside">
            "For the repository: " {recent} <a href=links::patch_of_settings(&detail.key)>"all these settings as a patch"</a> "."
        </p>
    }
    .into_any()
}
