//! Serves Activity, as a page and in the JSON API.

use app::pages::ActivityPage;
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use health::view::activity::{Activity, ActivityQuery};

use super::App;
use super::context::{RequestContext, RequestScope};
use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, Pairs};
use super::stream::follow;
use crate::service::{self, Focus};

/// List the incidents, rollouts and changes of health settings of the last day.
#[utoipa::path(get, path = "/api/v1/activity",
    params(
        InCluster,
        ("namespace" = Option<String>, Query),
        ("since" = Option<String>, Query, description = "A duration such as `30m`, or a time such as `2026-01-31T03:10:00Z`"),
        ("until" = Option<String>, Query, description = "The same. The default is now"),
    ),
    responses(
        (status = OK, description = "What the caller may see, newest first", body = Activity),
        (status = BAD_REQUEST, description = "A parameter is wrong", body = ErrorBody),
    ))]
pub(crate) async fn get_activity(
    State(app): State<App>,
    pairs: Pairs,
    parts: Parts,
) -> Result<Json<Activity>, Failure> {
    let (scope, query) = read_request(&app, &pairs, &parts)?;
    Ok(Json(service::activity::read(&scope.authorize().await.clusters, &query)))
}

pub(crate) async fn page(State(app): State<App>, pairs: Pairs, parts: Parts) -> Result<Response, Failure> {
    let (scope, query) = read_request(&app, &pairs, &parts)?;
    let context = scope.authorize().await;
    Ok(context.show(StatusCode::OK, &load(&context, query)))
}

pub(crate) async fn stream(State(app): State<App>, pairs: Pairs, parts: Parts) -> Result<Response, Failure> {
    let (scope, query) = read_request(&app, &pairs, &parts)?;
    Ok(follow(scope, move |context| std::future::ready(load(&context, query.clone()))))
}

fn read_request(app: &App, pairs: &Pairs, parts: &Parts) -> Result<(RequestScope, ActivityQuery), Failure> {
    let query = ActivityQuery::parse(pairs.iter())?;
    Ok((RequestScope::of(parts, app, Focus::Activity { namespace: query.namespace.clone(), is_redraw: false })?, query))
}

fn load(context: &RequestContext, query: ActivityQuery) -> ActivityPage {
    ActivityPage {
        activity: service::activity::read(&context.clusters, &query),
        namespaces: context.clusters.namespaces(),
        query,
    }
}
