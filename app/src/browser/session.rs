//! Asks whether the user is still signed in, since an `EventSource` does not say why it failed.

use leptos::prelude::window;
use wasm_bindgen::JsCast;
use web_sys::{AbortSignal, RequestInit, RequestRedirect, Response, ResponseType};

const TIMEOUT_MILLIS: u32 = 5_000;

pub(super) enum Session {
    Valid,
    Ended,
    /// Nothing answered, or only a gateway did.
    Unknown,
}

pub(super) fn check(url: &str, then: impl FnOnce(Session) + 'static) {
    let options = RequestInit::new();
    options.set_redirect(RequestRedirect::Manual);
    // Checks that hang would use up the browser's few connections to this host.
    options.set_signal(Some(&AbortSignal::timeout_with_u32(TIMEOUT_MILLIS)));
    let reply = window().fetch_with_str_and_init(url, &options);
    leptos::task::spawn_local(async move {
        then(match reply.await.ok().and_then(|value| value.dyn_into::<Response>().ok()) {
            Some(reply) if reply.status() == 204 => Session::Valid,
            // A sign-in proxy may also answer with its own page, or send the browser to the provider.
            Some(reply) if matches!(reply.status(), 401 | 403) || reply.type_() == ResponseType::Opaqueredirect => {
                Session::Ended
            }
            _ => Session::Unknown,
        });
    });
}
