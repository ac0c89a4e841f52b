//! Checks the rights of a signed-in person, and impersonates them.

use axum::http::{HeaderName, HeaderValue, Request};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::Client;
use kube::client::Body;

use super::connection::Session;
use super::request::Call;
use crate::cluster::{ClusterError, Person};

const USER: &str = "impersonate-user";
const GROUP: &str = "impersonate-group";
/// The API server adds every authenticated user to this group, including an impersonated user.
const AUTHENTICATED: &str = "system:authenticated";

/// Asks RBAC about the person. This needs no right to impersonate, so a read-only installation can omit that right.
pub(crate) async fn may(
    client: &Client,
    person: &Person,
    attributes: ResourceAttributes,
) -> Result<bool, ClusterError> {
    let is_read = matches!(attributes.verb.as_deref(), Some("get" | "list"))
        && matches!(attributes.subresource.as_deref(), None | Some("" | "log"));
    let groups = if is_read { person.identity.groups() } else { &person.acting_groups };
    let spec = SubjectAccessReviewSpec {
        user: Some(person.identity.user().to_owned()),
        groups: Some(groups.iter().cloned().chain([AUTHENTICATED.to_owned()]).collect()),
        resource_attributes: Some(attributes),
        ..Default::default()
    };
    let question = SubjectAccessReview { spec, ..Default::default() };
    let call = Call::post("/apis/authorization.k8s.io/v1/subjectaccessreviews".to_owned(), &question);
    // If the review itself is refused, that must not be shown as a refusal of the person.
    let reply = call.send(client).await.map_err(|error| ClusterError::NoAnswer(error.to_string()))?;
    Ok(reply.json::<SubjectAccessReview>()?.status.is_some_and(|status| status.allowed))
}

/// Returns a client that impersonates the person in every request, including WebSockets. It shares the session's
/// connections.
pub(crate) fn impersonating(session: Session, person: &Person) -> Result<Client, ClusterError> {
    let own = &session.config.auth_info;
    if own.impersonate.is_some() || own.impersonate_groups.is_some() {
        // kube would add the kubeconfig's impersonated groups to the person's groups.
        return Err(ClusterError::refused(403, "probescope cannot act as you: its kubeconfig impersonates someone"));
    }
    let groups = person.acting_groups.iter().map(|group| (GROUP, group.as_str()));
    let headers = [(USER, person.identity.user())].into_iter().chain(groups).map(|(name, text)| {
        let value = HeaderValue::from_bytes(text.as_bytes());
        Ok((
            HeaderName::from_static(name),
            value.map_err(|_| ClusterError::refused(403, "your name cannot be sent to the cluster"))?,
        ))
    });
    Ok(with_headers(session.client, headers.collect::<Result<_, ClusterError>>()?))
}

pub(super) fn with_headers(client: Client, headers: Vec<(HeaderName, HeaderValue)>) -> Client {
    let service = tower::service_fn(move |mut request: Request<Body>| {
        for (name, value) in &headers {
            request.headers_mut().append(name, value.clone());
        }
        let client = client.clone();
        async move { client.send(request).await }
    });
    Client::new(service, "")
}

/// Asks the API server who the client is.
pub(super) async fn own_name(client: &Client) -> Result<String, ClusterError> {
    let path = "/apis/authentication.k8s.io/v1/selfsubjectreviews".to_owned();
    let answer: SelfSubjectReview = Call::post(path, &SelfSubjectReview::default()).send(client).await?.json()?;
    let name = answer.status.and_then(|status| status.user_info?.username);
    name.ok_or_else(|| ClusterError::NoAnswer("the API server named no user".to_owned()))
}

/// Rewrites an impersonation error. The API server names probescope's own account, which the person does not know.
pub(crate) fn explain(error: ClusterError) -> ClusterError {
    match &error {
        ClusterError::Refused { code: 403, message, .. } if message.contains("cannot impersonate") => {
            let refused = message.split(" is forbidden").next().unwrap_or_default();
            let text =
                format!("probescope is not allowed to act as you ({refused}). Use kubectl, or ask its installer");
            ClusterError::refused(403, text)
        }
        _ => error,
    }
}
