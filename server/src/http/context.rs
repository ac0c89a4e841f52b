//! One request's view of the clusters. A handler has no other way to a service, so it cannot forget who is asking.

use std::sync::Arc;

use app::pages::{Frame, Page};
use app::site::{Site, Visitor};
use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::response::{Html, IntoResponse, Response};

use super::error::Failure;
use super::{App, assets};
use crate::identity::Caller;
use crate::service::{Clusters, Focus, Service};

#[derive(Clone)]
pub struct RequestContext {
    /// The one that the request names, or all. They are limited to the caller's rights.
    pub clusters: Clusters,
    /// The first of `clusters`, and the only one on a route of one workload.
    pub service: Arc<Service>,
    pub(super) scope: RequestScope,
}

/// What a visit is made from, and made from again as rights change under an open page.
#[derive(Clone)]
pub struct RequestScope {
    pub app: App,
    pub caller: Caller,
    pub chosen: Clusters,
    pub focus: Focus,
}

impl RequestScope {
    /// A request meant for another cluster must not land on this one.
    pub fn new(app: &App, caller: Caller, cluster: Option<&str>, focus: Focus) -> Result<Self, Failure> {
        let chosen = cluster.map_or_else(|| Ok(app.clusters.clone()), |name| app.clusters.only(name));
        let chosen = chosen.map_err(|error| Failure::from(error).at("cluster".to_owned()))?;
        Ok(Self { app: app.clone(), caller, chosen, focus })
    }

    pub fn require_one_cluster(&self) -> Result<(), Failure> {
        if !self.chosen.are_several() {
            return Ok(());
        }
        let names = self.chosen.names().join(", ");
        Err(Failure::bad_request(format!("cluster must be one of {names}.")).at("cluster".to_owned()))
    }

    pub async fn authorize(self) -> RequestContext {
        let clusters = self.chosen.for_caller(&self.caller, &self.focus).await;
        RequestContext { service: clusters.first().clone(), clusters, scope: self }
    }
}

impl RequestContext {
    pub fn frame(&self) -> Frame {
        Frame {
            status: self.clusters.status(),
            read_only: self.service.is_read_only(),
            live: assets::has_wasm(),
            assets_version: assets::VERSION,
            now: self.service.now(),
        }
    }

    pub fn site(&self) -> Site {
        let RequestScope { app, caller, .. } = &self.scope;
        let visitor = match caller {
            Caller::Anyone => None,
            Caller::Person { identity, sign_out, .. } => {
                Some(Visitor { name: identity.user().to_owned(), sign_out: sign_out.clone() })
            }
        };
        let (served, shown) = (app.clusters.are_several(), self.clusters.are_several());
        Site {
            base_path: app.base_path.to_string(),
            clusters: if served { app.clusters.names() } else { Vec::new() },
            cluster: (served && !shown).then(|| self.service.name()),
            statuses: if shown { self.clusters.statuses() } else { Vec::new() },
            visitor,
        }
    }

    pub fn show(&self, status: StatusCode, page: &impl Page) -> Response {
        // A browser uses such a copy only for Back and Forward. Without one, it cannot go back to the result of a form.
        let history = page.may_stay_in_history().then_some([(CACHE_CONTROL, "private, no-cache")]);
        (status, history, Html(app::pages::render(&self.site(), &self.frame(), page))).into_response()
    }
}
