//! Stores values in cookies that the browser can neither read nor change. Each value holds its own expiry time.

use std::io::Read;
use std::time::Duration;

use anyhow::{Result, ensure};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, HeaderValue};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use cookie::{Cookie, CookieJar, Key, SameSite};
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use health::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::public_url::{CALLBACK, PublicUrl};
use crate::http::headers::cookies;

const MIN_SECRET_LENGTH: usize = 32;
/// A browser keeps at most 4,096 bytes for the name and value of one cookie.
const PART_SIZE: usize = 3_700;
/// Many proxies refuse a request with more than 16 kB of headers.
const SESSION_PARTS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Slot<'a> {
    Session,
    /// A sign-in in progress. It is named by its `state`, so that each tab has its own.
    Attempt(&'a str),
}

pub(crate) struct Cookies {
    key: Key,
    base_path: String,
    secure: bool,
}

impl Cookies {
    /// Derives the key. Two installations with the same secret accept each other's cookies only if `audience` is the
    /// same too.
    pub(crate) fn new(secret: &str, audience: &str, public_url: &PublicUrl) -> Result<Self> {
        ensure!(
            secret.len() >= MIN_SECRET_LENGTH,
            "the cookie key needs at least {MIN_SECRET_LENGTH} characters; make one with `openssl rand -base64 32`"
        );
        Ok(Self {
            key: Key::derive_from(format!("{secret}\0{audience}\0{}", public_url.callback()).as_bytes()),
            base_path: public_url.base_path().to_owned(),
            secure: public_url.callback().scheme() == "https",
        })
    }

    /// Returns the headers that store the value, or `None` if it is too large.
    pub(crate) fn write(&self, slot: Slot, value: &impl Serialize, now: Time, lifetime: Duration) -> Option<HeaderMap> {
        let seconds = i64::try_from(lifetime.as_secs()).ok()?;
        let sealed = self.seal(slot, &serde_json::to_vec(&(now.0.checked_add(seconds)?, value)).ok()?)?;
        let parts: Vec<&str> = sealed.as_bytes().chunks(PART_SIZE).flat_map(str::from_utf8).collect();
        (parts.len() <= slot.parts()).then(|| self.set(slot, &parts, seconds))
    }

    pub(crate) fn clear(&self, slot: Slot) -> HeaderMap {
        self.set(slot, &[], 0)
    }

    /// Returns the value and its remaining lifetime.
    pub(crate) fn read<T: DeserializeOwned>(
        &self,
        headers: &HeaderMap,
        slot: Slot,
        now: Time,
    ) -> Option<(T, Duration)> {
        let (expires, value): (i64, T) =
            serde_json::from_slice(&self.unseal(slot, self.sealed(headers, slot))?).ok()?;
        let left = u64::try_from(expires.checked_sub(now.0)?).ok().filter(|left| *left > 0)?;
        Some((value, Duration::from_secs(left)))
    }

    /// Returns the encrypted value, as the browser holds it.
    pub(crate) fn sealed(&self, headers: &HeaderMap, slot: Slot) -> String {
        let part = |name: String| cookies(headers).find(|cookie| cookie.name() == name)?.value_raw();
        (0..slot.parts()).map_while(|index| part(self.name(slot, index))).collect()
    }

    /// Encrypts a value together with the slot's name, so that it cannot be used in another slot.
    fn seal(&self, slot: Slot, json: &[u8]) -> Option<String> {
        let name = self.name(slot, 0);
        let mut packed = Vec::new();
        let mut jar = CookieJar::new();
        DeflateEncoder::new(json, Compression::best()).read_to_end(&mut packed).ok()?;
        jar.private_mut(&self.key).add((name.clone(), BASE64.encode(packed)));
        Some(jar.get(&name)?.value().to_owned())
    }

    fn unseal(&self, slot: Slot, sealed: String) -> Option<Vec<u8>> {
        let opened = CookieJar::new().private(&self.key).decrypt(Cookie::new(self.name(slot, 0), sealed))?;
        let mut json = Vec::new();
        DeflateDecoder::new(&BASE64.decode(opened.value()).ok()?[..]).read_to_end(&mut json).ok()?;
        Some(json)
    }

    /// Returns the headers that set `parts`. They also remove the unused parts, which an earlier value may have filled.
    fn set(&self, slot: Slot, parts: &[&str], seconds: i64) -> HeaderMap {
        let header = |index: usize| {
            let (value, seconds) = parts.get(index).map_or(("", 0), |part| (*part, seconds));
            let cookie = Cookie::build((self.name(slot, index), value))
                .path(self.path(slot))
                .max_age(cookie::time::Duration::seconds(seconds))
                .http_only(true)
                .same_site(SameSite::Lax)
                .secure(self.secure);
            Some((SET_COOKIE, HeaderValue::try_from(cookie.to_string()).ok()?))
        };
        (0..slot.parts()).filter_map(header).collect()
    }

    fn name(&self, slot: Slot, index: usize) -> String {
        // No other host can set a `__Host-` cookie, but a browser accepts that prefix only with the path `/`.
        let guard = match (self.secure, self.path(slot) == "/") {
            (true, true) => "__Host-",
            (true, false) => "__Secure-",
            (false, _) => "",
        };
        match slot {
            Slot::Session => format!("{guard}probescope{}-session-{index}", self.base_path.replace('/', "-")),
            Slot::Attempt(state) => format!("{guard}probescope-attempt-{state}"),
        }
    }

    fn path(&self, slot: Slot) -> String {
        match slot {
            Slot::Session if self.base_path.is_empty() => "/".to_owned(),
            Slot::Session => self.base_path.clone(),
            Slot::Attempt(_) => format!("{}{CALLBACK}", self.base_path),
        }
    }
}

impl Slot<'_> {
    fn parts(self) -> usize {
        match self {
            Slot::Session => SESSION_PARTS,
            Slot::Attempt(_) => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{DefaultHasher, Hash, Hasher};

    use axum::http::header::COOKIE;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3_600);

    fn cookies(audience: &str, url: &str, base_path: &str) -> Cookies {
        let public_url = PublicUrl::new(format!("{url}{base_path}{CALLBACK}").parse().unwrap(), base_path).unwrap();
        Cookies::new(&"k".repeat(32), audience, &public_url).unwrap()
    }

    /// Returns the headers that a browser sends back, with one header for each cookie as over HTTP/2.
    fn echoed(set: &HeaderMap) -> HeaderMap {
        let pairs = set.values().map(|line| line.to_str().unwrap().split(';').next().unwrap());
        pairs.map(|pair| (COOKIE, pair.parse().unwrap())).collect()
    }

    fn random_groups(count: u64) -> Vec<String> {
        let hash = |seed: (u64, u8)| {
            let mut hasher = DefaultHasher::new();
            seed.hash(&mut hasher);
            hasher.finish()
        };
        (0..count).map(|index| format!("{:016x}-{:016x}", hash((index, 0)), hash((index, 1)))).collect()
    }

    #[test]
    fn a_value_ends_on_time_even_if_the_browser_keeps_it() {
        let cookies = cookies("a", "http://localhost", "");
        let mut sent = echoed(&cookies.write(Slot::Session, &"ana", Time(0), HOUR).unwrap());
        sent.append(COOKIE, HeaderValue::from_bytes(b"other=\xff; odd").unwrap());
        let at = |now| cookies.read::<String>(&sent, Slot::Session, Time(now));
        assert_eq!(at(3_599), Some(("ana".to_owned(), Duration::from_secs(1))));
        assert_eq!((at(3_600), at(3_601)), (None, None));
    }

    #[test]
    fn a_value_is_good_only_in_its_own_slot_and_installation() {
        let own = cookies("a", "http://localhost", "");
        let sent = echoed(&own.write(Slot::Attempt("one"), &1, Time(0), HOUR).unwrap());
        let read = |cookies: &Cookies, sent, state| cookies.read::<u8>(sent, Slot::Attempt(state), Time(0)).is_some();
        let renamed = sent[COOKIE].to_str().unwrap().replacen("-one=", "-two=", 1);
        let renamed = HeaderMap::from_iter([(COOKIE, renamed.parse().unwrap())]);
        assert!(read(&own, &sent, "one") && !read(&own, &renamed, "two"));
        assert!(!read(&cookies("b", "http://localhost", ""), &sent, "one"));
        assert!(!read(&cookies("a", "http://other.example", ""), &sent, "one"));
    }

    #[test]
    fn hundreds_of_random_groups_are_split_over_cookies_that_a_browser_keeps() {
        let cookies = cookies("a", "https://ops.example", "/probes");
        let set = cookies.write(Slot::Session, &random_groups(300), Time(0), HOUR).unwrap();
        assert!(set.values().all(|line| line.len() < 4_096));
        assert_eq!(cookies.read(&echoed(&set), Slot::Session, Time(0)), Some((random_groups(300), HOUR)));
        assert_eq!(cookies.write(Slot::Session, &random_groups(500), Time(0), HOUR), None);
    }

    #[test]
    fn on_https_a_cookie_is_secure_and_bound_to_the_host_where_it_can_be() {
        let first = |base| cookies("a", "https://ops.example", base).clear(Slot::Session)[SET_COOKIE].clone();
        assert_eq!(first(""), "__Host-probescope-session-0=; HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=0");
        assert_eq!(first("/p"), "__Secure-probescope-p-session-0=; HttpOnly; SameSite=Lax; Secure; Path=/p; Max-Age=0");
    }
}
