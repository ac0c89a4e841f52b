use health::edit::Refusal;

use crate::cluster::ClusterError;

/// Every message is safe to show to the caller.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ServiceError {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Forbidden(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The cluster is not available now. Nothing was written, unless the message says that it may have been.
    #[error("{0}")]
    Unavailable(String),
}

impl ServiceError {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Refusal::Invalid { container: None, field: None, message: message.into() }.into()
    }
}

impl From<ClusterError> for ServiceError {
    fn from(error: ClusterError) -> Self {
        match error.code() {
            Some(403) => ServiceError::Forbidden(format!("The cluster refused: {error}")),
            Some(404) => ServiceError::NotFound(format!("The cluster says: {error}")),
            Some(400 | 413 | 422) => ServiceError::invalid(format!("The cluster refused: {error}")),
            _ => ServiceError::Unavailable(format!("The cluster is not available: {error}")),
        }
    }
}
