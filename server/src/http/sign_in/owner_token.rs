//! Implements `--auth token`. Only whoever has started probescope knows the token, so other users of the machine cannot
//! act with the kubeconfig's rights.

use anyhow::{Result, ensure};
use axum::extract::Request;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, Method};
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use openidconnect::CsrfToken;
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use crate::http::extract::Pairs;
use crate::http::headers::{bearer_token, cookies};

const PARAMETER: &str = "token";
const MIN_LENGTH: usize = 32;
pub(super) const ADVICE: &str = "Open the address that probescope printed when it started. It holds a token. \
                                 A script sends that token in the header \"Authorization: Bearer TOKEN\".";

pub(crate) struct OwnerToken {
    secret: String,
    /// The token for the browser that probescope opens. Other users can read the arguments of that command, so this
    /// token works only once.
    ticket: Mutex<Option<String>>,
    /// A browser sends a cookie to every port of a host, so the name tells the dashboards of one machine apart.
    cookie_name: String,
}

impl OwnerToken {
    pub(crate) fn new(chosen: Option<String>, port: u16) -> Result<Self> {
        let secret = chosen.unwrap_or_else(random);
        ensure!(
            secret.len() >= MIN_LENGTH
                && secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)),
            "PROBESCOPE_TOKEN needs at least {MIN_LENGTH} letters and digits; make one with `openssl rand -hex 16`"
        );
        Ok(Self { secret, ticket: Mutex::default(), cookie_name: format!("probescope-token-{port}") })
    }

    pub(crate) fn lasting_address(&self, url: &str) -> String {
        format!("{url}/?{PARAMETER}={}", self.secret)
    }

    pub(crate) fn one_time_address(&self, url: &str) -> String {
        format!("{url}/?{PARAMETER}={}", self.ticket.lock().insert(random()))
    }

    pub(super) fn is_in(&self, headers: &HeaderMap) -> bool {
        bearer_token(headers).is_some_and(|token| are_equal(token, &self.secret))
            || cookies(headers)
                .any(|cookie| cookie.name() == self.cookie_name && are_equal(cookie.value(), &self.secret))
    }

    /// If the address holds a right token, moves it to a cookie. The redirect keeps it out of copied links.
    pub(super) fn exchange(&self, request: &Request, base_path: &str) -> Option<Response> {
        let query = Pairs::of_uri(request.uri());
        let given = query.get(PARAMETER).filter(|_| request.method() == Method::GET)?;
        if !are_equal(given, &self.secret) {
            self.ticket.lock().take_if(|ticket| are_equal(given, ticket))?;
        }
        let cookie =
            Cookie::build((&self.cookie_name, &self.secret)).path("/").http_only(true).same_site(SameSite::Lax);
        // A path that begins with two slashes would name another host.
        let path = format!("{base_path}/{}", request.uri().path().trim_start_matches(['/', '\\']));
        let address = app::links::with_query(path, query.iter().filter(|(name, _)| *name != PARAMETER));
        Some(([(SET_COOKIE, cookie.to_string())], Redirect::to(&address)).into_response())
    }
}

fn random() -> String {
    CsrfToken::new_random_len(32).into_secret()
}

fn are_equal(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

#[cfg(test)]
mod tests {
    use axum::body::Body;
    use axum::http::header::LOCATION;

    use super::*;

    #[test]
    fn the_address_for_the_browser_works_once_and_leads_to_no_other_host() {
        let token = OwnerToken::new(None, 8080).unwrap();
        let open = |address: &str| token.exchange(&Request::get(address).body(Body::empty()).unwrap(), "");
        let address = token.one_time_address("");
        assert!(!address.contains(&token.secret) && open(&address).is_some() && open(&address).is_none());
        assert_eq!(open(&token.lasting_address("//other.test")).unwrap().headers()[LOCATION], "/other.test/");
        assert!(OwnerToken::new(Some("short".to_owned()), 8080).is_err());
    }
}
