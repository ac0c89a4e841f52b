//! Pages, rendered to text on the server. Each takes a finished model, so rendering waits for nothing.

mod activity;
mod badge;
mod banners;
mod clues;
mod conflict;
mod credentials;
mod diagnosis;
mod diff;
mod edit;
mod erased;
mod fleet;
mod investigation;
mod logs;
mod notice;
mod parts;
mod recommendation;
mod report;
mod repository;
mod review;
mod select;
mod shell;
mod sign_in;
mod try_probe;
mod values;
mod withdrawal;
mod workload;

use std::sync::Arc;
use std::time::Duration;

use health::Time;
use health::view::ClusterStatus;
use hydration_context::SsrSharedContext;
use leptos::prelude::*;

pub use self::activity::ActivityPage;
use self::banners::StatusBanners;
pub use self::conflict::{ConflictPage, KEEP_THEIRS_INPUT};
pub use self::edit::EditPage;
use self::erased::Erase;
pub use self::fleet::FleetPage;
pub use self::investigation::{InvestigationPage, InvestigationPiece, InvestigationStage};
pub use self::logs::LogsPage;
pub use self::notice::NoticePage;
pub use self::recommendation::RecommendationPage;
pub use self::report::{PACKED_FIELD, ReportPage, render_export};
pub use self::repository::ProposalPage;
pub use self::review::ReviewPage;
use self::shell::{Document, Navigation};
pub use self::sign_in::{NextStep, SignInPage};
pub use self::try_probe::{TrialPage, TrialPanel};
pub use self::withdrawal::Withdrawal;
pub use self::workload::{ShownReceipt, Tab, TabContent, TrendState, WorkloadPage};
use crate::site::Site;

/// What every page shows around its content.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub status: ClusterStatus,
    pub read_only: bool,
    /// Whether the binary holds the wasm, without which pages are not kept current.
    pub live: bool,
    pub assets_version: &'static str,
    pub now: Time,
    /// The rights with which a page of one moment was made, for its stream to check.
    pub grounds: Option<String>,
}

pub trait Page {
    /// A live page is redrawn no more often than this.
    const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

    fn title(&self) -> String;

    fn content(&self, frame: &Frame) -> AnyView;

    /// The URL of the stream of changes to [`Page::regions`]. A page that is never updated has none.
    fn stream(&self) -> Option<String> {
        None
    }

    /// Whether the browser may keep a copy for its Back button. A page that holds a credential never allows that.
    fn may_stay_in_history(&self) -> bool {
        false
    }

    /// For the result of a POST, the address that Back opens if the browser has no copy of the page.
    fn address(&self) -> Option<String> {
        None
    }

    /// The parts of the content that change, each one element with an id. The browser has `shown` already.
    fn regions(&self, _frame: &Frame, _shown: Option<&Self>) -> Vec<AnyView> {
        Vec::new()
    }
}

pub fn render(site: &Site, frame: &Frame, page: &impl Page) -> String {
    in_scope(site, || {
        let content = page.content(frame);
        let fallback = page.address().map(|address| (address, page.may_stay_in_history()));
        let document = view! {
            <Document frame title=page.title() stream=page.stream() fallback>
                {content}
            </Document>
        };
        format!("<!DOCTYPE html>{}", document.to_html())
    })
}

/// Renders a page in two parts, so that more content can be sent between them.
pub fn render_open(site: &Site, frame: &Frame, page: &impl Page) -> (String, String) {
    let mut opening = render(site, frame, page);
    let closing = opening.split_off(opening.rfind("</main>").unwrap_or(opening.len()));
    (opening, closing)
}

pub fn render_regions<P: Page>(site: &Site, frame: &Frame, page: &P, shown: Option<&P>) -> Vec<String> {
    in_scope(site, || {
        [view! { <StatusBanners frame /> }.erased(), view! { <Navigation frame /> }.erased()]
            .into_iter()
            .chain(page.regions(frame, shown))
            .map(RenderHtml::to_html)
            .collect()
    })
}

/// All reactive state is made and freed within this call, so a dropped request leaks none.
pub fn in_scope<T>(site: &Site, render: impl FnOnce() -> T) -> T {
    let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
    let rendered = owner.with(|| {
        provide_context(site.clone());
        render()
    });
    owner.cleanup();
    owner.unset();
    rendered
}
