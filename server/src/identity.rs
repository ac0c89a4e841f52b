//! Describes who sent a request. Sign-in gives each request a [`Caller`], and the service limits the request to that
//! caller's rights.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::de::DeserializeOwned;
use tokio::sync::broadcast;

/// Kubernetes reserves names with this prefix for its own components, such as `system:masters`.
const RESERVED: &str = "system:";
pub(crate) const NAME_LIMIT: usize = 1_024;
pub(crate) const GROUP_LIMIT: usize = 1_000;
const SIGN_OUT_QUEUE: usize = 64;

/// A person or a script, as RBAC knows them. Only an identity with a token holds a `system:` name, and such an identity
/// is never impersonated.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Identity {
    user: String,
    groups: Vec<String>,
    token: Option<BearerToken>,
}

/// A token that the API server accepts. It never appears in `Debug` output.
#[derive(Clone, Eq, Hash, PartialEq)]
pub struct BearerToken(pub(crate) String);

impl fmt::Debug for BearerToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("BearerToken")
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Caller {
    /// Nobody signs in, and every visitor acts with the kubeconfig's rights.
    Anyone,
    Person {
        identity: Arc<Identity>,
        session: Session,
        /// The URL to which a sign-out is posted, if there is one.
        sign_out: Option<String>,
        /// The only cluster in which this identity holds. The same name can belong to someone else in another cluster.
        only_in: Option<String>,
    },
}

/// One sign-in of one browser.
#[derive(Clone, Debug)]
pub(crate) struct Session {
    id: u64,
    until: Instant,
    sign_outs: SignOuts,
}

/// Tells this process's event streams which sessions have signed out.
#[derive(Clone, Debug)]
pub(crate) struct SignOuts(broadcast::Sender<u64>);

impl Default for SignOuts {
    fn default() -> Self {
        Self(broadcast::Sender::new(SIGN_OUT_QUEUE))
    }
}

impl SignOuts {
    pub(crate) fn session(&self, id: u64, until: Instant) -> Session {
        Session { id, until, sign_outs: self.clone() }
    }
}

impl Session {
    pub(crate) fn sign_out(&self) {
        _ = self.sign_outs.0.send(self.id);
    }

    /// Completes when the session expires or signs out. An event stream then ends, so the browser must authenticate
    /// again.
    pub(crate) fn ended(&self) -> impl Future<Output = ()> + use<> {
        let Session { id, until, .. } = *self;
        let mut sign_outs = self.sign_outs.0.subscribe();
        // A stream that fell behind may have missed its own sign-out, so it ends too.
        let signed_out = async move { while sign_outs.recv().await.is_ok_and(|other| other != id) {} };
        async move { _ = tokio::time::timeout_at(until.into(), signed_out).await }
    }
}

#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub(crate) enum IdentityError {
    #[error("The sign-in names no user.")]
    NoUser,
    #[error("A user whose name starts with system: cannot sign in.")]
    Reserved,
    #[error("A user or group name may hold at most {NAME_LIMIT} bytes, and no control characters.")]
    Malformed,
    #[error("A user may be in at most {GROUP_LIMIT} groups.")]
    TooManyGroups,
}

impl Identity {
    /// Creates an identity from names that already have their prefixes. Empty or reserved groups are left out.
    pub(crate) fn new<'a>(user: &str, groups: impl IntoIterator<Item = &'a str>) -> Result<Self, IdentityError> {
        let user = user.trim();
        let groups = groups.into_iter().map(str::trim).filter(|group| !group.is_empty() && !is_reserved(group));
        let mut groups: Vec<String> = groups.map(str::to_owned).collect();
        groups.sort();
        groups.dedup();
        let is_malformed = |name: &str| name.len() > NAME_LIMIT || name.contains(char::is_control);
        if user.is_empty() {
            Err(IdentityError::NoUser)
        } else if is_reserved(user) {
            Err(IdentityError::Reserved)
        } else if groups.len() > GROUP_LIMIT {
            Err(IdentityError::TooManyGroups)
        } else if is_malformed(user) || groups.iter().any(|group| is_malformed(group)) {
            Err(IdentityError::Malformed)
        } else {
            Ok(Self { user: user.to_owned(), groups, token: None })
        }
    }

    /// Creates the identity that the API server has found for `token`.
    pub(crate) fn of_token(token: BearerToken, user: String, groups: Vec<String>) -> Self {
        Self { user, groups, token: Some(token) }
    }

    pub(crate) fn with_token(self, token: Option<BearerToken>) -> Self {
        Self { token, ..self }
    }

    /// Returns the token with which requests are sent in this identity's name. Without one, it is impersonated.
    pub(crate) fn token(&self) -> Option<&BearerToken> {
        self.token.as_ref()
    }

    pub(crate) fn user(&self) -> &str {
        &self.user
    }

    pub(crate) fn groups(&self) -> &[String] {
        &self.groups
    }
}

fn is_reserved(name: &str) -> bool {
    name.get(..RESERVED.len()).is_some_and(|start| start.eq_ignore_ascii_case(RESERVED))
}

/// Reads the claims of a JWT. It does not check the signature.
pub(crate) fn jwt_claims<T: DeserializeOwned>(token: &str) -> anyhow::Result<T> {
    let payload = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap_or_default())?;
    Ok(serde_json::from_slice(&payload)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_user_is_refused_however_it_is_spaced() {
        for user in ["system:admin", " system:serviceaccount:a:b", "\tSystem:node:x"] {
            assert_eq!(Identity::new(user, []), Err(IdentityError::Reserved));
        }
    }

    #[test]
    fn system_groups_are_left_out_and_the_rest_are_kept_once() {
        let identity = Identity::new("ana", ["sre", " system:masters", "", "dev ", "sre"]).unwrap();
        assert_eq!(identity.groups(), ["dev", "sre"]);
    }

    #[test]
    fn a_name_that_could_not_stand_in_a_header_is_refused() {
        assert_eq!(Identity::new("ana", ["dev\r\nImpersonate-Group: x"]), Err(IdentityError::Malformed));
        assert_eq!(Identity::new(&"a".repeat(NAME_LIMIT + 1), []), Err(IdentityError::Malformed));
        assert_eq!(Identity::new(" ", []), Err(IdentityError::NoUser));
    }
}
