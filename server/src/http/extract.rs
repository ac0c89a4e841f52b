//! Defines the extractors that handlers use to read a request.

use std::convert::Infallible;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use health::view::fleet::{Query, QueryError};
use health::{Field, Key, Kind};
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use super::App;
use super::context::{RequestContext, RequestScope};
use super::error::Failure;
use crate::identity::Caller;
use crate::service::{Focus, Permit, ServiceError};

impl RequestScope {
    pub(crate) fn of(parts: &Parts, app: &App, focus: Focus) -> Result<Self, Failure> {
        let nobody = || Failure::new(StatusCode::UNAUTHORIZED, "The request names nobody.");
        let caller = parts.extensions.get::<Caller>().cloned().ok_or_else(nobody)?;
        RequestScope::new(app, caller, Pairs::of_uri(&parts.uri).get("cluster"), focus)
    }

    pub(crate) fn of_fleet_page(parts: &Parts, app: &App) -> Result<Self, Failure> {
        Self::of(parts, app, Focus::FleetPage { namespace: chosen_namespace(parts), is_redraw: false })
    }
}

fn chosen_namespace(parts: &Parts) -> Option<String> {
    Pairs::of_uri(&parts.uri).fleet_query().ok()?.namespace
}

impl FromRequestParts<App> for RequestContext {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        Ok(RequestScope::of(parts, app, Focus::Fleet { namespace: chosen_namespace(parts) })?.authorize().await)
    }
}

/// The context of a request that must be about exactly one cluster.
pub(crate) struct OneCluster(pub(crate) RequestContext);

impl FromRequestParts<App> for OneCluster {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        let scope = RequestScope::of(parts, app, Focus::Fleet { namespace: chosen_namespace(parts) })?;
        scope.require_one_cluster()?;
        Ok(Self(scope.authorize().await))
    }
}

/// The workload that the path names, unless the caller is forbidden to read it.
pub(crate) struct Target(pub(crate) RequestContext, pub(crate) Key);

impl FromRequestParts<App> for Target {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        let path = Path::<(String, String, String)>::from_request_parts(parts, app).await;
        let Path((namespace, kind, name)) = path.map_err(|error| Failure::bad_request(error.body_text()))?;
        let Some(kind) = Kind::parse(&kind) else {
            let known = Kind::ALL.map(Kind::slug).join(", ");
            return Err(
                Failure::new(StatusCode::NOT_FOUND, format!("The kind must be one of {known}.")).at("kind".to_owned())
            );
        };
        let key = Key { namespace, kind, name };
        let scope = RequestScope::of(parts, app, Focus::Workload(key.clone()))?;
        scope.require_one_cluster()?;
        let context = scope.authorize().await;
        // If rights cannot be checked, the request continues so that a form keeps its draft. The service still shows
        // nothing.
        match context.authorized.check_may_see(&key) {
            Err(refusal @ ServiceError::Forbidden(_)) => Err(refusal.into()),
            _ => Ok(Self(context, key)),
        }
    }
}

/// The workload that the path names, if the caller may edit it. That right is checked before the body is read.
pub(crate) struct Editing(pub(crate) RequestContext, pub(crate) Key, pub(crate) Permit);

impl FromRequestParts<App> for Editing {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        let Target(context, key) = Target::from_request_parts(parts, app).await?;
        let permit = context.authorized.permit(&key).await?;
        Ok(Self(context, key, permit))
    }
}

/// The pairs of a query string or a form, in order and including repeated names.
pub(crate) struct Pairs(Vec<(String, String)>);

impl Pairs {
    pub(crate) fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub(super) fn of_uri(uri: &Uri) -> Self {
        Self::parse(uri.query().unwrap_or_default().as_bytes())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Returns the first value of `name`. An empty value counts as absent.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(known, value)| *known == name && !value.is_empty()).map(|(_, value)| value)
    }

    pub(crate) fn require(&self, name: &str) -> Result<&str, Failure> {
        self.get(name).ok_or_else(|| Failure::bad_request(format!("{name} is required.")).at(name.to_owned()))
    }

    pub(crate) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.iter().filter(move |(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Parses a hidden input of a form.
    pub(crate) fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T, Failure> {
        serde_json::from_str(self.require(name)?)
            .map_err(|_| Failure::bad_request(format!("The form's {name} cannot be read.")))
    }

    /// Parses a flag, which is on if it has no value. An unknown value is an error, so that `dryRun=yes` does not
    /// write.
    pub(crate) fn flag(&self, name: &str) -> Result<bool, Failure> {
        let given = self.iter().find(|(known, _)| known.replace(['-', '_'], "").eq_ignore_ascii_case(name));
        match given.map(|(_, value)| value.to_ascii_lowercase()).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("true" | "1" | "all" | "") => Ok(true),
            Some(_) => Err(Failure::bad_request(format!("{name} must be true or false.")).at(name.to_owned())),
        }
    }

    pub(crate) fn fleet_query(&self) -> Result<Query, QueryError> {
        Query::parse(self.iter())
    }
}

impl<S: Sync> FromRequestParts<S> for Pairs {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of_uri(&parts.uri))
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "it describes what `Target` reads")]
pub(super) struct WorkloadPath {
    namespace: String,
    kind: Kind,
    name: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code, reason = "it describes what `RequestScope` reads")]
pub(super) struct InCluster {
    /// The name of a cluster. If several clusters are served, it is required for one workload, the fixes and the
    /// snapshot.
    cluster: Option<String>,
}

pub(crate) fn parse_field(key: &str) -> Result<Field, Failure> {
    Field::parse(key).ok_or_else(|| Failure::bad_request(format!("There is no setting named {key}.")))
}
