//! Keeps one event stream open for each visible tab.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use health::Time;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, EventSource, HtmlFormElement, MessageEvent, UrlSearchParams};

use super::session::{self, Session};
use super::{ServerClock, form_pairs, morph, tick_ages};
use crate::links;
use crate::live::{Connection, HEARTBEAT_EVENT, HEARTBEAT_INTERVAL};

const CHECK_INTERVAL: Duration = Duration::from_secs(2);
const SESSION_CHECK_INTERVAL: Duration = Duration::from_secs(5);
const INPUT_DEBOUNCE: Duration = Duration::from_millis(60);
/// A connection can die without closing, and two missed heartbeats are then the only sign.
const IDLE_TIMEOUT_SECONDS: i64 = 2 * HEARTBEAT_INTERVAL.as_secs() as i64 + 3;
/// How long a new connection may take to bring its first message.
const CONNECT_TIMEOUT_SECONDS: i64 = 10;

struct Stream {
    path: String,
    /// The URL that says whether a signed-in user's session is still valid.
    session_check: Option<String>,
    clock: ServerClock,
    connection: RwSignal<Connection>,
    source: RefCell<Option<EventSource>>,
    /// The number of errors since the last message.
    errors: Cell<u32>,
    last_message_at: Cell<Time>,
    /// The local time by which something must come. That clock, unlike a timer, runs on while a laptop sleeps.
    deadline: Cell<i64>,
    on_message: Closure<dyn Fn(MessageEvent)>,
    on_error: Closure<dyn Fn(Event)>,
}

pub(super) fn follow(
    path: String,
    session_check: Option<String>,
    clock: ServerClock,
    connection: RwSignal<Connection>,
) {
    let stream = Rc::new_cyclic(|stream: &Weak<Stream>| {
        let for_message = stream.clone();
        let for_error = stream.clone();
        Stream {
            path,
            session_check,
            clock,
            connection,
            source: RefCell::new(None),
            errors: Cell::new(0),
            last_message_at: Cell::new(clock.now()),
            deadline: Cell::new(0),
            on_message: Closure::new(move |event| {
                _ = for_message.upgrade().inspect(|stream| stream.handle_message(&event))
            }),
            on_error: Closure::new(move |_| _ = for_error.upgrade().inspect(Stream::handle_error)),
        }
    });
    stream.reopen();

    // A browser allows six connections to a host, so a hidden tab gives its own back.
    let on_visibility = stream.clone();
    window_event_listener_untyped("visibilitychange", move |_| on_visibility.reopen());
    let on_leave = stream.clone();
    window_event_listener_untyped("beforeunload", move |_| on_leave.close());
    let on_filter = stream.clone();
    let pending = Cell::new(None);
    window_event_listener(ev::input, move |event| {
        if put_filters_in_url(&event).is_some() {
            let stream = on_filter.clone();
            let handle = set_timeout_with_handle(move || stream.reopen(), INPUT_DEBOUNCE).ok();
            pending.replace(handle).inspect(TimeoutHandle::clear);
        }
    });
    let signed_in = stream.clone();
    set_interval(move || signed_in.check_session(), SESSION_CHECK_INTERVAL);
    set_interval(move || stream.check_alive(), CHECK_INTERVAL);
}

impl Stream {
    /// A heartbeat is a message with no regions.
    fn handle_message(&self, event: &MessageEvent) {
        self.errors.set(0);
        let regions: Vec<String> =
            event.data().as_string().and_then(|data| serde_json::from_str(&data).ok()).unwrap_or_default();
        if let Err(error) = regions.iter().try_for_each(|html| morph::region(html)) {
            leptos::logging::error!("a live update failed: {error:?}");
        }
        tick_ages(self.clock);
        self.last_message_at.set(self.clock.now());
        self.deadline.set(ServerClock::local_seconds() + IDLE_TIMEOUT_SECONDS);
        self.connection.set(Connection::Open);
    }

    fn handle_error(self: &Rc<Self>) {
        let Some(url) = &self.session_check else { return self.mark_lost(self.clock.now()) };
        let error_count = self.errors.get() + 1;
        self.errors.set(error_count);
        if error_count > 1 && self.connection.get_untracked() != Connection::SignedOut {
            self.mark_lost(self.clock.now());
        }
        let stream = self.clone();
        session::check(url, move |session| match session {
            // The stream has come back since this was asked.
            _ if stream.errors.get() == 0 => {}
            Session::Ended => stream.connection.set(Connection::SignedOut),
            // A signed-in user's stream ends now and then by design.
            Session::Valid if error_count == 1 => {}
            Session::Valid | Session::Unknown => stream.mark_lost(stream.clock.now()),
        });
    }

    fn mark_lost(&self, since: Time) {
        if !matches!(self.connection.get_untracked(), Connection::Lost { .. }) {
            self.connection.set(Connection::Lost { since });
        }
    }

    /// EventSource retries a broken connection by itself, but not a silent one, or an error page from a proxy.
    fn check_alive(&self) {
        let is_closed = self.source.borrow().as_ref().is_none_or(|source| source.ready_state() == EventSource::CLOSED);
        let is_silent = !is_closed && ServerClock::local_seconds() > self.deadline.get();
        if is_silent {
            self.mark_lost(self.last_message_at.get());
        }
        if is_closed || is_silent {
            self.reopen();
        }
    }

    /// A sign-out at another replica, or at the proxy, does not end this stream.
    fn check_session(self: &Rc<Self>) {
        let is_open = self.connection.get_untracked() == Connection::Open && !document().hidden();
        let Some(url) = self.session_check.as_ref().filter(|_| is_open) else { return };
        let stream = self.clone();
        session::check(url, move |session| {
            if matches!(session, Session::Ended) {
                stream.close();
                stream.connection.set(Connection::SignedOut);
            }
        });
    }

    fn close(&self) {
        if let Some(source) = self.source.take() {
            source.close();
        }
    }

    fn reopen(&self) {
        self.close();
        let url = format!("{}{}", self.path, location().search().unwrap_or_default());
        if !document().hidden()
            && let Ok(source) = EventSource::new(&url)
        {
            let on_message = self.on_message.as_ref().unchecked_ref();
            source.set_onmessage(Some(on_message));
            _ = source.add_event_listener_with_callback(HEARTBEAT_EVENT, on_message);
            source.set_onerror(Some(self.on_error.as_ref().unchecked_ref()));
            self.deadline.set(ServerClock::local_seconds() + CONNECT_TIMEOUT_SECONDS);
            self.source.replace(Some(source));
        }
    }
}

/// Filters and sliders act as they are moved: the URL changes, and the stream for it brings the new content.
fn put_filters_in_url(event: &Event) -> Option<()> {
    let form = event.target()?.dyn_into::<Element>().ok()?.closest("form[data-live]").ok()??;
    let pairs = form_pairs(form.dyn_ref::<HtmlFormElement>()?).into_iter().filter(|(_, value)| !value.is_empty());
    // A receipt stays on the page, so its stream must go on naming it.
    let receipt = UrlSearchParams::new_with_str(&location().search().ok()?).ok()?.get(links::RECEIPT);
    let url =
        links::with_query(location().pathname().ok()?, pairs.chain(receipt.map(|id| (links::RECEIPT.to_owned(), id))));
    window().history().ok()?.replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&url)).ok()
}
