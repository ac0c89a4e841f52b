//! Implements `--auth proxy`. A proxy in front has signed the user in, and names them in headers.

use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use axum::extract::{ConnectInfo, Request};
use ipnet::IpNet;

use super::{Prefixes, STREAM_LIFETIME};
use crate::identity::{Identity, IdentityError};

#[derive(Clone, Debug)]
pub(crate) struct Proxy {
    pub(crate) trusted: Vec<IpNet>,
    pub(crate) prefixes: Prefixes,
}

#[derive(Debug, Eq, PartialEq, thiserror::Error)]
pub(crate) enum ProxyError {
    #[error("This request did not come through the sign-in proxy: {0} is not among the --trusted-proxy addresses.")]
    Untrusted(IpAddr),
    #[error("The address that this request came from is unknown.")]
    NoPeer,
    #[error("The sign-in proxy named no user in X-Forwarded-User.")]
    NoUser,
    #[error("X-Forwarded-User is given more than once. The proxy must replace that header, not add to it.")]
    SeveralUsers,
    #[error("X-Forwarded-User and X-Forwarded-Groups must be UTF-8.")]
    NotText,
    #[error(transparent)]
    Identity(#[from] IdentityError),
}

impl Proxy {
    pub(crate) fn identify(&self, request: &Request) -> Result<(Identity, Instant), ProxyError> {
        let ConnectInfo(peer) = request.extensions().get::<ConnectInfo<SocketAddr>>().ok_or(ProxyError::NoPeer)?;
        // A listener on [::] sees an IPv4 peer as ::ffff:a.b.c.d.
        let peer = peer.ip().to_canonical();
        if !self.trusted.iter().any(|network| network.contains(&peer)) {
            return Err(ProxyError::Untrusted(peer));
        }
        let groups = values(request, "x-forwarded-groups")?.into_iter().flat_map(|list| list.split(','));
        match values(request, "x-forwarded-user")?[..] {
            [] => Err(ProxyError::NoUser),
            [user] => Ok((self.prefixes.identity(user, groups)?, Instant::now() + STREAM_LIFETIME)),
            _ => Err(ProxyError::SeveralUsers),
        }
    }
}

fn values<'a>(request: &'a Request, name: &str) -> Result<Vec<&'a str>, ProxyError> {
    let values = request.headers().get_all(name).iter();
    values.map(|value| str::from_utf8(value.as_bytes()).map_err(|_| ProxyError::NotText)).collect()
}

#[cfg(test)]
mod tests {
    use axum::body::Body;

    use super::*;

    const USER: &str = "X-Forwarded-User";
    const GROUPS: &str = "X-Forwarded-Groups";

    fn identify(peer: &str, headers: &[(&str, &[u8])]) -> Result<Identity, ProxyError> {
        let trusted = vec!["10.0.0.0/24".parse().unwrap(), "::1/128".parse().unwrap()];
        let request = Request::builder().extension(ConnectInfo(SocketAddr::new(peer.parse().unwrap(), 1)));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let proxy = Proxy { trusted, prefixes: Prefixes::default() };
        proxy.identify(&request.body(Body::empty()).unwrap()).map(|(identity, _)| identity)
    }

    #[test]
    fn only_the_peer_address_decides_whether_headers_are_believed() {
        let headers: &[(&str, &[u8])] = &[(USER, b"ana"), ("X-Forwarded-For", b"10.0.0.1")];
        for peer in ["10.0.0.255", "::ffff:10.0.0.7", "::1"] {
            assert_eq!(identify(peer, headers).unwrap().user(), "ana");
        }
        for peer in ["10.0.1.0", "::ffff:10.0.1.0", "127.0.0.1", "::10.0.0.7"] {
            assert!(matches!(identify(peer, headers), Err(ProxyError::Untrusted(_))), "{peer}");
        }
    }

    #[test]
    fn groups_may_be_listed_and_repeated_and_names_may_be_in_any_script() {
        let headers = [(USER, "zoë".as_bytes()), (GROUPS, b"sre, dev,,system:masters"), (GROUPS, "運用".as_bytes())];
        assert_eq!(identify("::1", &headers), Ok(Identity::new("zoë", ["dev", "sre", "運用"]).unwrap()));
    }

    #[test]
    fn a_user_that_is_missing_repeated_or_unreadable_is_refused() {
        assert_eq!(identify("::1", &[(GROUPS, b"dev")]), Err(ProxyError::NoUser));
        assert_eq!(identify("::1", &[(USER, b"ana"), (USER, b"ana")]), Err(ProxyError::SeveralUsers));
        assert_eq!(identify("::1", &[(USER, b"zo\xeb")]), Err(ProxyError::NotText));
        assert_eq!(identify("::1", &[(USER, b"ana"), (GROUPS, b"\xff")]), Err(ProxyError::NotText));
    }
}
