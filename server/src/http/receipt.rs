//! Carries a receipt through the redirect that follows Apply.
//!
//! The URL holds only the receipt's id. The replica that applied the edit remembers the receipt, and other replicas
//! read it from a cookie.

use std::convert::Infallible;
use std::io::Read;
use std::sync::Arc;

use app::links;
use app::pages::in_scope;
use axum::extract::FromRequestParts;
use axum::http::header::SET_COOKIE;
use axum::http::request::Parts;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use health::Key;
use health::gitops::Applied;
use health::view::receipt::Receipt;
use serde::{Deserialize, Serialize};

use super::context::RequestContext;
use super::headers::cookies;
use crate::service;

const COOKIE_NAME: &str = "probescope-receipt";
const COOKIE_LIFETIME: Duration = Duration::hours(1);
/// A proxy limits the headers of a reply, often to 4 kB.
const MAX_COOKIE_SIZE: usize = 2_500;
const MAX_JSON_SIZE: u64 = 256 << 10;
/// A user can go back to a form from which they have applied this many edits.
const MAX_EARLIER: usize = 8;

/// What a request's cookie says of the edits that its browser has applied to one workload.
pub(crate) struct CarriedReceipt(Option<Carried>);

#[derive(Deserialize, Serialize)]
struct Carried {
    /// The last receipt. Its credentials are hidden.
    last: Receipt,
    /// The ids of the receipts before it, oldest first.
    earlier: Vec<String>,
}

impl CarriedReceipt {
    pub(crate) fn find(&self, context: &RequestContext, key: &Key, id: &str) -> Option<Arc<Receipt>> {
        let carried =
            || self.of(key).filter(|carried| carried.last.id == id).map(|carried| Arc::new(carried.last.clone()));
        service::reviewed::receipt(&context.authorized, key, id).or_else(carried)
    }

    /// Returns the edits, oldest first, with their credentials hidden.
    pub(super) fn own_edits(&self, context: &RequestContext, key: &Key) -> Vec<Applied> {
        let receipts = self.ids(key).filter_map(|id| self.find(context, key, id));
        receipts.flat_map(|receipt| receipt.redacted().edits).collect()
    }

    fn of(&self, key: &Key) -> Option<&Carried> {
        self.0.as_ref().filter(|carried| carried.last.key == *key)
    }

    fn ids(&self, key: &Key) -> impl Iterator<Item = &String> {
        self.of(key).into_iter().flat_map(|carried| carried.earlier.iter().take(MAX_EARLIER).chain([&carried.last.id]))
    }
}

impl<S: Sync> FromRequestParts<S> for CarriedReceipt {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let cookie = cookies(&parts.headers).find(|cookie| cookie.name() == COOKIE_NAME);
        Ok(Self(cookie.and_then(|cookie| decode(cookie.value()))))
    }
}

/// Redirects to the workload's page, so that a reload or Back does not send the form again.
pub(crate) fn redirect(context: &RequestContext, receipt: &Receipt, carried: &CarriedReceipt) -> Response {
    let url = in_scope(&context.site(), || links::receipt(&receipt.key, &receipt.id));
    let path = url.split('?').next().unwrap_or_default().to_owned();
    let mut earlier: Vec<String> = carried.ids(&receipt.key).filter(|id| **id != receipt.id).cloned().collect();
    earlier.drain(..earlier.len().saturating_sub(MAX_EARLIER));
    let cookie = encode(&Carried { last: receipt.redacted(), earlier }).map(|value| {
        let cookie = Cookie::build((COOKIE_NAME, value)).path(path).max_age(COOKIE_LIFETIME);
        (SET_COOKIE, cookie.http_only(true).same_site(SameSite::Lax).to_string())
    });
    (AppendHeaders(cookie), Redirect::to(&url)).into_response()
}

fn encode(carried: &Carried) -> Option<String> {
    let mut packed = Vec::new();
    DeflateEncoder::new(&serde_json::to_vec(carried).ok()?[..], Compression::default())
        .read_to_end(&mut packed)
        .ok()?;
    Some(BASE64.encode(packed)).filter(|value| value.len() <= MAX_COOKIE_SIZE)
}

fn decode(value: &str) -> Option<Carried> {
    serde_json::from_reader(DeflateDecoder::new(&BASE64.decode(value).ok()?[..]).take(MAX_JSON_SIZE)).ok()
}
