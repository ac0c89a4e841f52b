//! Defines the error type of every handler.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use health::edit::{Acknowledgement, Refusal};
use health::view::fleet::QueryError;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::BODY_LIMIT;
use crate::service::ServiceError;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    error: Box<ErrorDetail>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct ErrorBody {
    error: ErrorDetail,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
struct ErrorDetail {
    message: String,
    /// The invalid parameter, or a setting and a path within it, such as `readinessProbe.httpGet.port`.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// The value that the cluster holds now. It is set only on a conflict.
    #[serde(skip_serializing_if = "Option::is_none")]
    stored: Option<Value>,
    /// The risks that the request must add to `acknowledge`, if the edit is to be applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    acknowledge: Vec<Acknowledgement>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            error: Box::new(ErrorDetail {
                message: message.into(),
                field: None,
                stored: None,
                acknowledge: Vec::new(),
            }),
        }
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn too_large() -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, explain(StatusCode::PAYLOAD_TOO_LARGE))
    }

    pub(crate) fn at(mut self, field: impl Into<Option<String>>) -> Self {
        self.error.field = field.into();
        self
    }

    pub(crate) fn message(&self) -> &str {
        &self.error.message
    }

    pub(crate) fn json(self) -> Response {
        (self.status, Json(ErrorBody { error: *self.error })).into_response()
    }
}

pub(crate) fn status_of(error: &ServiceError) -> StatusCode {
    match error {
        ServiceError::NotFound(_) => StatusCode::NOT_FOUND,
        ServiceError::Forbidden(_) => StatusCode::FORBIDDEN,
        ServiceError::Refused(Refusal::Invalid { .. } | Refusal::Unacknowledged(_)) => StatusCode::UNPROCESSABLE_ENTITY,
        ServiceError::Refused(Refusal::Conflict { .. }) => StatusCode::CONFLICT,
        ServiceError::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        let mut failure = Failure::new(status_of(&error), error.to_string());
        match error {
            ServiceError::Refused(Refusal::Invalid { field, .. }) => failure.at(field),
            ServiceError::Refused(Refusal::Conflict { change, stored }) => {
                failure.error.stored = Some(stored);
                failure.at(change.field.key().to_owned())
            }
            ServiceError::Refused(Refusal::Unacknowledged(risks)) => {
                failure.error.acknowledge = risks.iter().map(|risk| risk.acknowledgement).collect();
                failure.at("acknowledge".to_owned())
            }
            _ => failure,
        }
    }
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        Failure::bad_request(error.to_string()).at(error.parameter)
    }
}

/// The body is added later by `error_page::present`, which knows the caller.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

pub(crate) fn explain(status: StatusCode) -> String {
    match status {
        StatusCode::FORBIDDEN => "A write from another site is refused.".to_owned(),
        StatusCode::NOT_FOUND => "There is nothing at this address.".to_owned(),
        StatusCode::METHOD_NOT_ALLOWED => "This address does not take that method.".to_owned(),
        StatusCode::PAYLOAD_TOO_LARGE => format!("A request may hold at most {} MiB.", BODY_LIMIT >> 20),
        StatusCode::INTERNAL_SERVER_ERROR => "probescope failed on this request. Its log says why.".to_owned(),
        _ => "The request cannot be read.".to_owned(),
    }
}
