//! Gives each request its [`Caller`], or rejects it. This module cannot read a cluster, so it cannot reveal one to an
//! unknown caller.

mod names;
pub(crate) mod oidc;
mod owner_token;
mod proxy;
mod refusal;
#[cfg(target_os = "linux")]
mod same_user;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use app::links;
use app::pages::{NextStep, SignInPage, in_scope};
use app::site::Site;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::REFRESH;
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};

pub(crate) use self::names::Prefixes;
use self::oidc::Oidc;
pub(crate) use self::owner_token::OwnerToken;
pub(crate) use self::proxy::Proxy;
pub(super) use self::refusal::present;
use super::error::Failure;
use super::extract::Pairs;
use super::{assets, headers};
use crate::identity::{BearerToken, Caller, Identity, SignOuts};
use crate::service::TokenReviewer;

/// A proxy's session and a bearer token are checked only when a request starts, so a stream must reconnect this often.
const STREAM_LIFETIME: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
pub(crate) struct SignIn {
    pub(crate) method: Method,
    /// Where the browser goes after signing out, to end the proxy's or the provider's session.
    pub(crate) sign_out_url: Option<String>,
    pub(crate) guard: Guard,
}

/// Keeps the other users of the machine out of a dashboard that has no sign-in.
#[derive(Clone, Default)]
pub(crate) enum Guard {
    #[default]
    None,
    /// Only this process's OS user may connect to the listener with this address.
    #[cfg(target_os = "linux")]
    SameUser(std::net::SocketAddr),
    Token(Arc<OwnerToken>),
}

#[derive(Clone, Default)]
pub(crate) enum Method {
    /// Every visitor is [`Caller::Anyone`].
    #[default]
    None,
    Proxy(Proxy),
    Oidc(Arc<Oidc>),
}

impl SignIn {
    pub(super) fn public_host(&self) -> Option<String> {
        self.oidc()?.public_url.callback().host_str().map(str::to_owned)
    }

    fn oidc(&self) -> Option<&Arc<Oidc>> {
        match &self.method {
            Method::Oidc(oidc) => Some(oidc),
            _ => None,
        }
    }
}

pub(super) struct Gate {
    sign_in: SignIn,
    site: Site,
    sign_out: Option<String>,
    sign_outs: SignOuts,
    hasher: RandomState,
    tokens: TokenReviewer,
}

impl Gate {
    pub(crate) fn new(sign_in: SignIn, base_path: &str, tokens: TokenReviewer) -> Arc<Self> {
        let site = Site { base_path: base_path.to_owned(), ..Site::default() };
        let can_sign_out = sign_in.sign_out_url.is_some() || sign_in.oidc().is_some();
        let sign_out = can_sign_out.then(|| in_scope(&site, links::sign_out));
        Arc::new(Self { sign_in, site, sign_out, sign_outs: SignOuts::default(), hasher: RandomState::new(), tokens })
    }

    /// Identifies the caller. The error says why the caller is unknown.
    fn identify(&self, request: &Request) -> Result<Caller, String> {
        let (identity, until) = match &self.sign_in.method {
            Method::None => return Ok(Caller::Anyone),
            Method::Proxy(proxy) => proxy.identify(request).map_err(|error| error.to_string())?,
            Method::Oidc(oidc) => oidc.identify(request.headers()).ok_or("There is no session, or it has ended.")?,
        };
        let session = self.sign_outs.session(self.session_id(&identity, request), until);
        Ok(Caller::Person { identity: Arc::new(identity), session, sign_out: self.sign_out.clone(), only_in: None })
    }

    /// Identifies a script by its Kubernetes bearer token.
    async fn identify_script(&self, token: BearerToken, cluster: Option<&str>) -> Result<Caller, Failure> {
        let refused = || Failure::new(StatusCode::UNAUTHORIZED, "The cluster does not accept this bearer token.");
        let (cluster, identity) = self.tokens.identify(token, cluster).await?.ok_or_else(refused)?;
        let session = self.sign_outs.session(self.hasher.hash_one(&identity), Instant::now() + STREAM_LIFETIME);
        Ok(Caller::Person { identity, session, sign_out: None, only_in: Some(cluster) })
    }

    /// Returns the guard's own response, or `None` if the request may pass.
    fn guard(&self, request: &Request) -> Option<Response> {
        match &self.sign_in.guard {
            Guard::None => None,
            #[cfg(target_os = "linux")]
            Guard::SameUser(listener) => {
                same_user::check(request, *listener).err().map(|reason| refusal::forbid(self, request, &reason))
            }
            Guard::Token(token) => token.exchange(request, &self.site.base_path).or_else(|| {
                (!token.is_in(request.headers())).then(|| refusal::forbid(self, request, owner_token::ADVICE))
            }),
        }
    }

    /// Returns the id of a session. With a proxy, all sessions of one user share an id, so a sign-out also ends the
    /// streams of their other browsers, which then reconnect.
    fn session_id(&self, identity: &Identity, request: &Request) -> u64 {
        self.hasher.hash_one((identity.user(), self.sign_in.oidc().map(|oidc| oidc.sealed_session(request.headers()))))
    }

    fn link(&self, text: &'static str, url: impl FnOnce() -> String) -> NextStep {
        NextStep::Link { text, url: in_scope(&self.site, url) }
    }

    fn show(&self, status: StatusCode, title: &str, message: &str, next_step: NextStep) -> Response {
        let page = SignInPage { title: title.to_owned(), message: message.to_owned(), next_step };
        (status, Html(page.render(&self.site, assets::VERSION))).into_response()
    }
}

pub(super) async fn admit(State(gate): State<Arc<Gate>>, mut request: Request, next: Next) -> Response {
    if let Some(response) = gate.guard(&request) {
        return response;
    }
    let caller = match gate.identify(&request) {
        Ok(caller) => caller,
        Err(reason) => {
            let Some(token) = headers::bearer_token(request.headers()).map(|token| BearerToken(token.to_owned()))
            else {
                return refusal::turn_away(&gate, request, &reason).await;
            };
            let query = Pairs::of_uri(request.uri());
            match gate.identify_script(token, query.get("cluster")).await {
                Ok(caller) => caller,
                Err(failure) if refusal::is_api(&request) => return failure.json(),
                // A gateway may add a token of its own to a browser's request, and that user must still get to sign in.
                Err(_) => return refusal::turn_away(&gate, request, &reason).await,
            }
        }
    };
    request.extensions_mut().insert(caller);
    next.run(request).await
}

pub(super) fn routes<S: Clone + Send + Sync + 'static>(gate: &Arc<Gate>) -> Router<S> {
    if matches!(gate.sign_in.method, Method::None) {
        return Router::new();
    }
    Router::new()
        .route("/auth/session", get(StatusCode::NO_CONTENT))
        .route("/auth/signed-in", get(signed_in))
        .route_layer(middleware::from_fn_with_state(gate.clone(), admit))
        .route("/auth/sign-out", post(sign_out))
        .route("/auth/signed-out", get(signed_out))
        .merge(gate.sign_in.oidc().map(|client| oidc::routes(gate.clone(), client.clone())).unwrap_or_default())
        .with_state(gate.clone())
}

/// Confirms a sign-in. This page needs a session, so opening it starts the configured sign-in.
async fn signed_in(State(gate): State<Arc<Gate>>) -> Response {
    let message = "Close this tab, and carry on in the one that you came from.";
    gate.show(StatusCode::OK, "You are signed in", message, gate.link("See all workloads", links::home))
}

async fn sign_out(State(gate): State<Arc<Gate>>, request: Request) -> Response {
    if let Ok(Caller::Person { session, .. }) = gate.identify(&request) {
        session.sign_out();
    }
    let cleared = gate.sign_in.oidc().map(|oidc| oidc.end_session());
    let Some(url) = &gate.sign_in.sign_out_url else {
        return (cleared, Redirect::to(&in_scope(&gate.site, links::signed_out))).into_response();
    };
    let page = gate.show(StatusCode::OK, "Signing out", "One step is left.", gate.link("Continue", || url.clone()));
    (cleared, leave_for(url, page)).into_response()
}

async fn signed_out(State(gate): State<Arc<Gate>>) -> Response {
    let message = "You may still be signed in at your identity provider. On a shared computer, sign out there too.";
    gate.show(StatusCode::OK, "You are signed out", message, gate.link("Sign in again", links::home))
}

/// Sends the browser to `url` with a `Refresh` header. The content security policy would block a redirect that takes a
/// form to another site.
fn leave_for(url: &str, page: Response) -> Response {
    ([(REFRESH, format!("0; url={url}"))], page).into_response()
}
