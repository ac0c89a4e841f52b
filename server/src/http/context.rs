//! Gives one request its view of the clusters. The backends are private to this file, so a handler cannot skip the
//! caller's rights.

use std::sync::Arc;

use app::pages::{Frame, Page};
use app::site::{Site, Visitor};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, HeaderName};
use axum::response::{Html, IntoResponse, Response};
use tokio_util::sync::CancellationToken;

use super::assets;
use super::error::Failure;
use crate::identity::Caller;
use crate::service::grounds::Grounds;
use crate::service::{Authorized, Backends, Changes, Clusters, Focus, Version};

/// The router's state.
#[derive(Clone)]
pub(crate) struct App {
    backends: Backends,
    /// This token ends the event streams, which would otherwise block a shutdown for ever.
    pub(crate) stopping: CancellationToken,
    pub(crate) base_path: Arc<str>,
}

#[derive(Clone)]
pub(crate) struct RequestContext {
    /// The cluster that the request names, or all clusters. They are limited to the caller's rights.
    pub(crate) clusters: Clusters,
    /// The first of `clusters`. On the routes of one workload, it is the only cluster.
    pub(crate) authorized: Authorized,
    pub(super) scope: RequestScope,
}

/// The inputs of a [`RequestContext`]. An open page builds its context again from them, because rights can change.
#[derive(Clone)]
pub(crate) struct RequestScope {
    pub(crate) app: App,
    pub(crate) caller: Caller,
    chosen: Backends,
    focus: Focus,
}

impl App {
    pub(crate) fn new(backends: Backends, stopping: CancellationToken, base_path: Arc<str>) -> Self {
        Self { backends, stopping, base_path }
    }

    pub(crate) fn has_started(&self) -> bool {
        self.backends.have_started()
    }
}

impl RequestScope {
    /// Creates a scope. An unknown cluster name is an error, so that a request never goes to the wrong cluster.
    pub(crate) fn new(app: &App, caller: Caller, cluster: Option<&str>, focus: Focus) -> Result<Self, Failure> {
        let cluster = match &caller {
            Caller::Person { only_in: Some(name), .. } => Some(name.as_str()),
            _ => cluster,
        };
        let chosen = cluster.map_or_else(|| Ok(app.backends.clone()), |name| app.backends.only(name));
        let chosen = chosen.map_err(|error| Failure::from(error).at("cluster".to_owned()))?;
        Ok(Self { app: app.clone(), caller, chosen, focus })
    }

    pub(crate) fn require_one_cluster(&self) -> Result<(), Failure> {
        if !self.chosen.are_several() {
            return Ok(());
        }
        let names = self.chosen.names().join(", ");
        Err(Failure::bad_request(format!("cluster must be one of {names}.")).at("cluster".to_owned()))
    }

    pub(crate) fn changes(&self) -> Changes {
        self.chosen.changes()
    }

    /// Returns the version of all that a workload's page depends on, except rights. Returns `None` for other pages.
    pub(crate) fn page_version(&self) -> Option<Version> {
        let Focus::Workload(key) = &self.focus else { return None };
        Some(self.chosen.version_of(key))
    }

    /// Notes that the page is open, so that later loads are redraws which nobody waits for.
    pub(crate) fn mark_open(&mut self) {
        if let Focus::FleetPage { is_redraw, .. } | Focus::Activity { is_redraw, .. } = &mut self.focus {
            *is_redraw = true;
        }
    }

    pub(crate) async fn authorize(self) -> RequestContext {
        let clusters = self.chosen.authorize(&self.caller, &self.focus).await;
        RequestContext { authorized: clusters.first().clone(), clusters, scope: self }
    }
}

impl RequestContext {
    pub(crate) fn frame(&self) -> Frame {
        Frame {
            status: self.clusters.status(),
            read_only: self.authorized.is_read_only(),
            live: assets::has_wasm(),
            assets_version: assets::VERSION,
            now: self.authorized.now(),
            grounds: None,
        }
    }

    /// Returns the frame for the first load of `page`. A live page checks the caller's rights at each redraw, and any
    /// other page needs its grounds for that.
    pub(crate) fn frame_for(&self, page: &impl Page) -> Frame {
        let grounds = || Grounds::of(&self.clusters, &self.scope.focus, !page.may_stay_in_history()).encode();
        Frame { grounds: page.stream().is_none().then(grounds).flatten(), ..self.frame() }
    }

    pub(crate) fn site(&self) -> Site {
        let RequestScope { app, caller, .. } = &self.scope;
        let visitor = match caller {
            Caller::Anyone => None,
            Caller::Person { identity, sign_out, .. } => {
                Some(Visitor { name: identity.user().to_owned(), sign_out: sign_out.clone() })
            }
        };
        let served = app.backends.are_several();
        let shown = self.clusters.are_several();
        Site {
            base_path: app.base_path.to_string(),
            clusters: if served { app.backends.names() } else { Vec::new() },
            cluster: (served && !shown).then(|| self.authorized.name()),
            statuses: if shown { self.clusters.statuses() } else { Vec::new() },
            visitor,
        }
    }

    pub(crate) fn show(&self, status: StatusCode, page: &impl Page) -> Response {
        (status, history_header(page), Html(app::pages::render(&self.site(), &self.frame_for(page), page)))
            .into_response()
    }
}

/// A browser uses such a cached copy only for Back and Forward. Without it, Back cannot show the result of a form.
pub(super) fn history_header(page: &impl Page) -> Option<[(HeaderName, &'static str); 1]> {
    page.may_stay_in_history().then_some([(CACHE_CONTROL, "private, no-cache")])
}
