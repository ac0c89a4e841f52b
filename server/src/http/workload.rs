//! Serves the tabs of a workload's page. Each has its own address, and an event stream below that.

use std::sync::Arc;
use std::time::Duration;

use app::editor::DEFAULT_START;
use app::links;
use app::pages::{ShownReceipt, Tab, TabContent, WorkloadPage};
use axum::extract::MatchedPath;
use axum::http::StatusCode;
use axum::response::Response;
use health::prometheus_history::Range;
use health::view::receipt::Receipt;
use health::{Key, Seconds};

use super::context::RequestContext;
use super::error::{Failure, status_of};
use super::extract::{Pairs, Target};
use super::prometheus_history;
use super::receipt::CarriedReceipt;
use super::stream::follow;
use crate::service::revisions::Followed;
use crate::service::{self, ServiceError, clues};

/// How long one load of a page waits for what is slow.
#[derive(Clone, Copy)]
struct Patience {
    prometheus: Duration,
    log: Duration,
}

impl Patience {
    /// A fast Prometheus answers within this time, so a page without JavaScript needs no reload.
    const FIRST_LOAD: Self = Self { prometheus: Duration::from_millis(250), log: clues::PAGE_PATIENCE };
    /// An open page shows a change of its pods at once. A later redraw brings the rest.
    const REDRAW: Self = Self { prometheus: Duration::ZERO, log: Duration::ZERO };
}

/// What the address asks for.
#[derive(Clone)]
struct PageRequest {
    key: Key,
    tab: Tab,
    pod_offset: u32,
    start_takes: Seconds,
    range: Range,
    /// The receipt that the address names, or `Some(None)` if it is no longer known.
    receipt: Option<Option<Arc<Receipt>>>,
    revisions: Arc<Followed>,
}

/// A missing workload still gets a live page, which updates when the workload appears.
pub(crate) async fn page(
    route: MatchedPath,
    Target(context, key): Target,
    query: Pairs,
    carried: CarriedReceipt,
) -> Result<Response, Failure> {
    let request = PageRequest::read(&context, key, tab_of(&route), &query, carried)?;
    let (page, error) = request.load(&context, Patience::FIRST_LOAD).await;
    let status = match context.authorized.check_may_see(&page.key) {
        Err(unchecked) => status_of(&unchecked),
        Ok(()) if page.detail.is_none() && context.authorized.status().is_synced() => StatusCode::NOT_FOUND,
        Ok(()) => error.as_ref().map_or(StatusCode::OK, status_of),
    };
    Ok(context.show(status, &page))
}

pub(crate) async fn stream(
    route: MatchedPath,
    Target(context, key): Target,
    query: Pairs,
    carried: CarriedReceipt,
) -> Result<Response, Failure> {
    let request = PageRequest::read(&context, key, tab_of(&route), &query, carried)?;
    Ok(follow(context.scope, move |context| {
        let request = request.clone();
        async move { request.load(&context, Patience::REDRAW).await.0 }
    }))
}

fn tab_of(route: &MatchedPath) -> Tab {
    let page = route.as_str().trim_end_matches("/live");
    // The path of Overview is empty, so it is tried last.
    Tab::ALL.into_iter().rfind(|tab| page.ends_with(tab.path())).unwrap_or(Tab::Overview)
}

impl PageRequest {
    fn read(
        context: &RequestContext,
        key: Key,
        tab: Tab,
        query: &Pairs,
        carried: CarriedReceipt,
    ) -> Result<Self, Failure> {
        let wrong = |_| Failure::bad_request("start must be a whole number of seconds.").at("start".to_owned());
        let start_takes = query.get("start").map(str::parse::<u16>).transpose().map_err(wrong)?;
        Ok(Self {
            // Only Timing has the slider that `start` sets.
            tab: if tab == Tab::Overview && start_takes.is_some() { Tab::Timing } else { tab },
            pod_offset: query.fleet_query()?.offset,
            start_takes: start_takes.map_or(DEFAULT_START, |seconds| Seconds(seconds.into())),
            range: prometheus_history::range(query)?,
            receipt: query.get(links::RECEIPT).map(|id| carried.find(context, &key, id)),
            revisions: Arc::default(),
            key,
        })
    }

    /// Also returns the error that kept the tab from loading, if there was one.
    async fn load(self, context: &RequestContext, patience: Patience) -> (WorkloadPage, Option<ServiceError>) {
        let authorized = &context.authorized;
        let (content, error) = match self.tab {
            Tab::Overview => (TabContent::Overview { pod_offset: self.pod_offset }, None),
            Tab::Settings => (TabContent::Settings, None),
            Tab::Timing => (TabContent::Timing { start_takes: self.start_takes }, None),
            Tab::History => {
                let kept =
                    service::prometheus_history::load(authorized, &self.key, self.range, patience.prometheus).await;
                (TabContent::History { range: self.range, trend: prometheus_history::state_of(&kept) }, kept.err())
            }
            Tab::Revisions => {
                let listed = self.revisions.list(authorized, &self.key).await;
                (TabContent::Revisions(listed.clone().map_err(|error| error.to_string())), listed.err())
            }
        };
        let detail = authorized.workload_within(&self.key, patience.log).await.ok();
        let receipt = self.receipt.zip(detail.as_ref()).map(|(receipt, detail)| match receipt {
            Some(receipt) => ShownReceipt::Known {
                reverted: service::reviewed::reverted_since(authorized, &receipt),
                receipt: if detail.access.sees_credentials() { receipt } else { Arc::new(receipt.redacted()) },
            },
            None => ShownReceipt::Forgotten,
        });
        (WorkloadPage { key: self.key, detail, content, receipt }, error)
    }
}
